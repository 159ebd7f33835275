import numpy as np
import pytest

from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.sam2.settings import RetrackSettings
from tests.sam2.clips import CPU, SMALL, iou, two_balls

pytestmark = pytest.mark.sam2


def retracked(masks, pictures, objects=5, cuts=()):
    from deva_ftio.core.label_map import LabelMap
    from deva_ftio.stages.retrack import retrack

    tracks = Tracks(map(LabelMap.from_array, masks), range(masks.max() + 1))
    settings = RetrackSettings(image_size=SMALL, objects=objects)
    return np.array(retrack(tracks, pictures, settings, CPU, cuts=cuts))


def test_objects_are_tracked_both_ways_from_their_largest_masks():
    pictures, truth = two_balls(5)
    masks = np.zeros_like(truth)
    masks[1][truth[1] == 1], masks[3][truth[3] == 2] = 1, 3  # label 2 is unused
    masks[4, :4, :4] = 1
    frames = retracked(masks, pictures)
    assert min(map(iou, frames == 1, truth == 1)) > 0.85
    assert min(map(iou, frames == 3, truth == 2)) > 0.85
    assert np.array_equal(frames[1] == 1, masks[1] == 1)
    assert not frames[4, :4, :4].any()


def test_the_rest_keep_their_masks_where_no_better_object_lies():
    pictures, truth = two_balls(2)
    masks = truth.copy()
    masks[1][truth[1] == 1] = 3
    frames = retracked(masks, pictures, objects=1)
    assert np.array_equal(frames == 2, truth == 2)
    assert iou(frames[1] == 1, truth[1] == 1) > 0.85


def test_the_smaller_shows_where_two_overlap():
    pictures, truth = two_balls(2)
    truth[truth == 2] = 0
    masks = truth.copy()
    masks[1] *= 2
    masks[1, 50:] = 0  # a second, slightly smaller track of the same ball
    frames = retracked(masks, pictures)
    assert iou(frames[1] == 2, truth[1] == 1) > 0.85


def test_nothing_is_tracked_across_a_cut():
    pictures, truth = two_balls(4)
    masks = truth * (np.arange(4) == 1)[:, None, None]
    assert retracked(masks, pictures, cuts=[2]).any((1, 2)).tolist() == [True, True, False, False]


@pytest.mark.parametrize("masks", [np.zeros((3, 8, 8), np.uint8), np.ones((1, 1, 1), np.uint8)])
def test_no_objects_and_one_pixel(masks):
    assert np.array_equal(retracked(masks, np.zeros((*masks.shape, 3), np.uint8)), masks)
