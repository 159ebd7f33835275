from dataclasses import replace

import cv2
import numpy as np
import pytest

from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.doubt import doubts_in
from deva_ftio.stages.outcome import EditedObject, Finding, Outcome

STRETCH = range(40, 46)


def two_walkers():
    masks = np.zeros((60, 40, 100), np.uint8)
    for frame, labels in enumerate(masks):
        labels[5:15, 5 + frame : 15 + frame], labels[25:35, 5 + frame : 15 + frame] = 1, 2
    return masks


def outcome_of(masks, confidences=None, **fields):
    tracks = Tracks.from_frames(masks)
    tracks = tracks.with_info({2: ObjectInfo(frame_confidences=confidences or {})})
    return Outcome(tracks, tracks, (1, 2), (1, 2), **fields)


def with_rows_lost(top, frames=STRETCH):
    masks = two_walkers()
    masks[frames, top:] = 0
    return outcome_of(masks)


def test_clean_tracks_raise_no_doubt():
    assert doubts_in(outcome_of(two_walkers())) == []


@pytest.mark.parametrize(
    ("outcome", "reason"),
    [
        (with_rows_lost(25), "no mask"),
        (with_rows_lost(30), "changes abruptly"),
        (outcome_of(two_walkers(), dict.fromkeys(STRETCH, 0.4)), "unsure"),
        (outcome_of(two_walkers(), findings=(Finding(2, 43, 42, "leak"),)), "flagged"),
    ],
    ids=range(4),
)
def test_the_first_doubt_is_the_planted_mistake(outcome, reason):
    first, *others = doubts_in(outcome)
    assert (first.id, first.frame in STRETCH, reason in first.reason) == (2, True, True)
    assert all(other.score < first.score / 2 for other in others)


def test_a_long_mistake_comes_before_a_short_one():
    doubts = doubts_in(with_rows_lost(25, [10, *STRETCH]))
    assert (doubts[0].frame in STRETCH, doubts[1].frame) == (True, 10)


def test_an_object_that_ends_at_a_cut_or_at_the_edge_is_not_lost():
    outcome = with_rows_lost(25, range(30, 60))
    assert doubts_in(outcome)[0].score > 0.3
    assert doubts_in(outcome, cuts=(30,)) == []
    leaving = outcome_of(two_walkers()[:, :, :40])
    assert all(doubt.score < 0.2 for doubt in doubts_in(leaving))


def test_a_frame_that_the_user_has_marked_is_not_offered_again():
    outcome = with_rows_lost(30)
    frame = doubts_in(outcome)[0].frame
    marked = replace(outcome, edited={2: EditedObject(60, 6000, frozenset([frame]))})
    assert frame not in [doubt.frame for doubt in doubts_in(marked)]


def test_a_blurred_frame_gives_way_to_a_sharp_neighbour():
    outcome = with_rows_lost(25)
    pictures = np.random.default_rng(0).integers(0, 256, (60, 40, 100, 3), np.uint8)
    frame = doubts_in(outcome)[0].frame
    assert doubts_in(outcome, pictures=pictures)[0].frame == frame
    pictures[frame] = cv2.GaussianBlur(pictures[frame], (0, 0), 4)
    assert abs(doubts_in(outcome, pictures=pictures)[0].frame - frame) == 1
