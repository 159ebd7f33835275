"""No tensor is on the wrong device when the backbone is on a GPU."""

import pytest

pytest.importorskip("timm")

import torch

from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.api import rank_frames
from deva_ftio.guidance.drawings import Drawing
from deva_ftio.guidance.model_file import Model
from deva_ftio.guidance.one_shot.parent import sample_cells
from deva_ftio.guidance.one_shot.segmenter import OneShotSegmenter
from deva_ftio.guidance.segmenting import segment_one_shot
from deva_ftio.guidance.settings import OneShotSettings, RankingSettings
from deva_ftio.networks.backbone import backbone_on
from deva_ftio.networks.hardware import Hardware
from tests.guidance.clips import moving_disc
from tests.meta_device import LikeAGpu

pytestmark = pytest.mark.guide

META = Hardware("meta")
PICTURES, MASKS = moving_disc(1)


@pytest.fixture(autouse=True)
def gpu():
    _ = backbone_on(META).network
    with LikeAGpu() as mode:
        yield
    assert torch.ops.aten.convolution.default in mode.operations


def test_ranking():
    guidance = rank_frames(PICTURES, RankingSettings("bn0", k=2), masks=MASKS, hardware=META)
    assert guidance.ranking == guidance.together == (0,)


@pytest.mark.parametrize("tuning", ["head", "full"])
def test_segmenting(tuning):
    backbone, settings = backbone_on(META), OneShotSettings(tuning, size=64, steps=1)
    segmenter = OneShotSegmenter(backbone, Model.load().parent.to(backbone.device), settings)
    drawing = Drawing(Tracks.from_frames(MASKS), (0,))
    assert segment_one_shot(PICTURES, drawing, segmenter).shape == MASKS[0].shape


def test_sampling_for_the_parent_network():
    assert sample_cells(backbone_on(META), PICTURES[0], MASKS[0] > 0, 64).is_meta
