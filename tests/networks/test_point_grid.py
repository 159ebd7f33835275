import numpy as np
import pytest

from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.settings import DetectorSettings
from tests.sam2.clips import CPU, iou, two_balls

pytestmark = pytest.mark.sam2


def detector_on(hardware):
    from deva_ftio.sources.deva.point_grid import Detector

    return Detector(DetectorSettings(image_size=256, prompts=24), hardware)


def test_each_object_is_one_segment_and_a_blank_picture_has_none():
    (picture,), (mask,) = two_balls(1)
    segments = detector_on(CPU).detect(picture)
    for ball in (mask == 1, mask == 2):
        assert iou(segments == np.bincount(segments[ball]).argmax(), ball) > 0.85
    assert not detector_on(CPU).detect(picture // 64).any()


def test_no_tensor_from_the_cpu_reaches_a_gpu():
    from tests.meta_device import LikeAGpu

    (picture,), (mask,) = two_balls(1)
    detector = detector_on(Hardware("meta"))
    with LikeAGpu():
        assert detector.detect(picture).shape == mask.shape
