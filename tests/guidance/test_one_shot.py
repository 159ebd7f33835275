import numpy as np
import pytest

pytest.importorskip("timm")

import torch

from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.drawings import Drawing
from deva_ftio.guidance.model_file import Model
from deva_ftio.guidance.one_shot.head import cell_coverage, class_balanced
from deva_ftio.guidance.one_shot.segmenter import OneShotSegmenter
from deva_ftio.guidance.segmenting import segment_one_shot, segment_with_sam2
from deva_ftio.guidance.settings import OneShotSettings
from deva_ftio.networks.backbone import backbone_on
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.settings import TrackerSettings
from tests.guidance.clips import iou, moving_disc, two_discs
from tests.support import sample_video

pytestmark = pytest.mark.guide


def segmenter(device="cpu", size=128, **settings):
    backbone = backbone_on(Hardware(device))
    parent = Model.load().parent.to(backbone.device)
    return OneShotSegmenter(backbone, parent, OneShotSettings(size=size, **settings))


def drawn(masks, index):
    return Drawing(Tracks.from_frames([masks[index]]), (index,))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("tuning", ["head", "full"])
def test_one_drawn_frame_segments_the_others(device, tuning):
    pictures, masks = moving_disc(3)
    result = segment_one_shot(pictures, drawn(masks, 1), segmenter(device, tuning=tuning, steps=2))
    assert np.array_equal(result[1], masks[1])
    assert min(iou(result[index] > 0, masks[index] > 0) for index in (0, 2)) > 0.8


def test_each_frame_is_segmented_alone():
    pictures, masks = moving_disc(3)
    forwards = segment_one_shot(pictures, drawn(masks, 1), segmenter())
    backwards = segment_one_shot(pictures[::-1], drawn(masks, 1), segmenter())
    assert np.array_equal(np.asarray(forwards), np.asarray(backwards)[::-1])


def test_full_tuning_fits_the_frame_better_and_leaves_the_parent_as_it_was():
    pictures, masks = moving_disc(1)

    def misfit(one_shot):
        (logits,) = next(one_shot.logits(pictures, [{0: masks[0] > 0}]))
        targets, weights = (
            one.numpy() for one in class_balanced(cell_coverage(masks[0] > 0, logits))
        )
        return (weights * (np.logaddexp(0, logits) - targets * logits)).sum()

    head = segmenter()
    before = misfit(head)
    full = OneShotSegmenter(head.backbone, head.parent, OneShotSettings("full", size=128, steps=1))
    assert misfit(full) < before
    assert misfit(head) == before


def test_balancing_lifts_the_rarer_class():
    targets, weights = class_balanced(torch.tensor([1.0] + [0.0] * 16))
    assert targets.tolist() == [1] + [0] * 16
    assert (weights[0] / weights[1]).item() == pytest.approx(4)


@pytest.mark.sample
def test_a_rider_is_told_from_the_horse():
    video = sample_video("horsejump-high")
    truth = video.read_truth().tracks
    drawing = Drawing(truth.with_maps([truth.maps[20]]), (0,))
    result = segment_one_shot([video.frames[20], video.frames[26]], drawing, segmenter(size=480))
    assert min(iou(result[1] == label, truth[26] == label) for label in (1, 2)) > 0.5


def with_one_shot(pictures, drawing, cuts=()):
    return segment_one_shot(pictures, drawing, segmenter(), cuts=cuts)


def with_sam2(pictures, drawing, cuts=()):
    return segment_with_sam2(pictures, drawing, TrackerSettings(image_size=256), cuts=cuts)


either_segmenter = pytest.mark.parametrize(
    "segment", [with_one_shot, pytest.param(with_sam2, marks=pytest.mark.sam2)]
)


@either_segmenter
def test_an_object_is_unknown_where_it_is_not_drawn(segment):
    pictures, masks = two_discs(3)
    drawings = [masks[0] * (masks[0] == 1), 0 * masks[1], masks[2] * (masks[2] == 2)]
    result = np.asarray(segment(pictures, Drawing(Tracks.from_frames(drawings), (0, 1, 2))))
    assert np.array_equal(result[0] == 1, masks[0] == 1)
    assert np.array_equal(result[2] == 2, masks[2] == 2)
    for found, truth in zip(result, masks, strict=True):
        assert min(iou(found == label, truth == label) for label in (1, 2)) > 0.7


@either_segmenter
def test_an_object_stays_in_the_shots_where_it_is_drawn(segment):
    pictures, masks = two_discs(5)
    drawings = [masks[1] * (masks[1] == 1), masks[3] * (masks[3] == 2)]
    result = segment(pictures, Drawing(Tracks.from_frames(drawings), (1, 3)), cuts=(2, 4))
    assert [runs.regions.labels.tolist() for runs in result.maps] == [[1], [1], [2], [2], []]


@either_segmenter
def test_masks_have_the_size_of_the_drawing_when_frames_are_scaled_down(segment):
    pictures, masks = moving_disc(2)
    masks = masks.repeat(2, 1).repeat(2, 2)
    result = segment(pictures, drawn(masks, 1))
    assert np.array_equal(result[1], masks[1])
    assert iou(result[0] > 0, masks[0] > 0) > 0.8
