from dataclasses import replace

import numpy as np
import pytest

from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.networks.sam2.settings import RetrackSettings
from tests.sam2.clips import CPU, SMALL, iou, two_balls

pytestmark = pytest.mark.sam2


def retracked(masks, pictures, cuts=()):
    from deva_ftio.core.label_map import LabelMap
    from deva_ftio.stages.retrack import retrack

    tracks = Tracks(map(LabelMap.from_array, masks), range(masks.max() + 1))
    settings = RetrackSettings(image_size=SMALL)
    return np.array(retrack(tracks, pictures, settings, CPU, cuts=cuts))


def test_gaps_and_leaks_are_repaired_from_the_soundest_mask_and_not_the_largest():
    pictures, truth = two_balls(5)
    masks = np.zeros_like(truth)
    masks[2][truth[2] == 1], masks[4][truth[4] == 2] = 1, 3  # label 2 is unused
    masks[0, :, :30] = masks[0, :12] = 1
    frames = retracked(masks, pictures)
    assert min(map(iou, frames == 1, truth == 1)) > 0.8
    assert min(map(iou, frames == 3, truth == 2)) > 0.8
    assert np.array_equal(frames[2] == 1, masks[2] == 1)


def test_good_tracks_come_out_as_they_went_in_with_their_info():
    from deva_ftio.stages.retrack import retrack

    pictures, truth = two_balls(4)
    tracks = Tracks.from_frames(truth).with_info({2: ObjectInfo("ball")})
    result = retrack(tracks, pictures, RetrackSettings(image_size=SMALL), CPU)
    assert np.array_equal(result, tracks)
    assert result.info == tracks.info


@pytest.mark.parametrize(
    ("has_old", "confidence", "is_taken"),
    [(True, 0.65, True), (True, 0.5, False), (False, 0.65, False), (False, 0.9, True)],
)
def test_a_new_mask_needs_more_confidence_where_there_was_none(has_old, confidence, is_taken):
    from deva_ftio.stages.retrack import fused

    old, new = np.zeros((2, 20, 20), np.uint8)
    old[:8, :8], old[16:], new[4:18, 4:16] = has_old, 7, 1
    segment = replace(Segment.from_mask(new > 0), confidence=confidence)
    frame = fused(old, {1: segment})
    assert np.array_equal(frame == 1, (new if is_taken else old) == 1)
    assert (frame[18:] == 7).all()


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_track_that_jumps_to_its_neighbour_changes_nothing(is_elsewhere):
    from deva_ftio.stages.retrack import fused

    old = np.zeros((20, 20), np.uint8)
    old[:10, :10], old[14:, 14:] = 1, 2 * is_elsewhere
    jumped = old == 1
    jumped[4 if is_elsewhere else 9 :] = False
    assert np.array_equal(
        fused(old, {1: Segment.from_mask(old == 1), 2: Segment.from_mask(jumped)}), old
    )


def test_the_smaller_shows_where_two_overlap():
    from deva_ftio.stages.retrack import fused

    mount, rider = np.zeros((2, 20, 20), bool)
    mount[2:18, 2:18], rider[2:8, 6:12] = True, True
    frame = fused(
        mount.astype(np.uint8), {1: Segment.from_mask(mount), 2: Segment.from_mask(rider)}
    )
    assert np.array_equal(frame, mount.astype(int) + rider)


def test_nothing_is_tracked_across_a_cut():
    pictures, truth = two_balls(4)
    masks = truth * (np.arange(4) == 1)[:, None, None]
    assert retracked(masks, pictures, cuts=[2]).any((1, 2)).tolist() == [True, True, False, False]


@pytest.mark.parametrize("masks", [np.zeros((3, 8, 8), np.uint8), np.ones((1, 1, 1), np.uint8)])
def test_no_objects_and_one_pixel(masks):
    assert np.array_equal(retracked(masks, np.zeros((*masks.shape, 3), np.uint8)), masks)
