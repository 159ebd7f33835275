"""The flow tracker, with the truth in place of SAM."""

from itertools import count

import numpy as np
import pytest

from deva_ftio.sources.sam2.by_flow import track_by_flow
from deva_ftio.sources.sam2.roster import Roster
from tests.sam2.clips import iou
from tests.support import moving_box


def track(pictures, masks, keys, patience=1, first_label=1):
    detections = iter(masks[list(keys)])
    roster = Roster(count(first_label), patience)
    maps = track_by_flow(pictures, keys, lambda _: next(detections), roster)
    return np.array([runs.to_array() for runs in maps])


@pytest.mark.parametrize("keys", [(0, 5, 10), (0, 4, 8, 10), (0, 10), range(11)])
def test_every_frame_gets_the_object_in_its_place(keys):
    pictures, masks = moving_box(11)
    frames = track(pictures, masks, keys)
    assert min(map(iou, frames == 1, masks == 1)) > 0.85
    assert frames.shape == masks.shape


def test_large_frames_move_by_the_whole_flow():
    pictures, masks = (one.repeat(4, 1).repeat(4, 2) for one in moving_box(9))
    assert iou(track(pictures, masks, (0, 8))[4] == 1, masks[4] == 1) > 0.88


def test_a_frame_takes_its_masks_from_the_nearer_key_frame():
    pictures, masks = moving_box(6)
    masks[0] = 0
    assert track(pictures, masks, (0, 5)).any((1, 2)).tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize(("patience", "labels"), [(1, [1, 1, 1]), (0, [1, 0, 2])])
def test_patience_bridges_a_missed_detection(patience, labels):
    pictures, masks = moving_box(7)
    masks[3] = 0
    assert track(pictures, masks, (0, 3, 6), patience)[::3].max((1, 2)).tolist() == labels


def test_labels_may_outgrow_16_bits():
    pictures, masks = moving_box(4)
    assert set(track(pictures, masks, (0, 3), first_label=70_000).max((1, 2))) == {70_000}


def test_frames_come_out_as_the_video_is_read():
    pictures, masks = moving_box(20)
    unread = iter(pictures)
    maps = track_by_flow(unread, range(0, 20, 3), lambda _: masks[0], Roster(count(1), 1))
    next(maps), next(maps)
    assert len(list(unread)) == 16
