"""`add` and `fix`, with a stand-in for SAM 2 whose answers are known."""

from functools import partial

import numpy as np
import pytest

from deva_ftio import apply_edits, score
from deva_ftio.core.edits import Marks
from deva_ftio.core.errors import FtioError
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.edits.geometry import Geometry
from deva_ftio.stages.edits.propagation import propagate
from deva_ftio.stages.edits.replay import Replay
from tests.edits.scenes import (
    FRAMES,
    P1,
    P2,
    P3,
    PROPOSALS,
    SHAPE,
    StillSegment,
    StillTracker,
    edited,
    masks_of,
    rectangle,
    replay_of,
    selected,
)
from tests.support import moving_box

AUTOMATIC = P1 + 2 * P2 + 3 * P3


def tracked(*items, replay=None, tracker=None):
    return edited(*items, replay=replay, propagate=partial(propagate, tracker or StillTracker()))


def add(*box, frame=3):
    return {"add": {"frame": frame, "box": box}}


def fix(name, frame, masks):
    return {"fix": {"object": name, "frame": frame, "mask": masks[frame]}}


def frames_of(masks):
    return np.flatnonzero(masks.any(axis=(1, 2))).tolist()


def test_an_added_object_is_tracked_both_ways_but_not_across_a_cut():
    item = {"add": {"frame": 5, "box": [50, 0, 60, 9], "class": "kite"}}
    outcome = tracked(item, replay=replay_of(cuts=(2, 9)))
    assert np.array_equal(outcome.tracks, AUTOMATIC + 4 * rectangle(50, 0, 60, 9, slice(2, 9)))
    assert outcome.tracks.info_of(4).class_name == "kite"
    assert outcome.tracks.info_of(4).frame_confidences[7] == 0.9


def test_dropping_an_added_object_shows_again_what_it_hid():
    assert not masks_of(tracked(add(35, 20, 60, 40)), "p3").any()
    assert np.array_equal(tracked(add(35, 20, 60, 40), {"drop": "a1"}).tracks, AUTOMATIC)


@pytest.mark.parametrize("order", [1, -1])
def test_a_box_around_the_mount_leaves_the_added_rider_whole(order):
    outcome = tracked(*[add(45, 0, 50, 5), add(40, 0, 60, 20)][::order])
    rider, mount = (masks_of(outcome, name) for name in ("a1", "a2")[::order])
    assert np.array_equal(rider, rectangle(45, 0, 50, 5))
    assert np.array_equal(mount, rectangle(40, 0, 60, 20) & ~rider)


def test_a_drawing_is_exact_on_its_frame_and_elsewhere_yields_to_what_it_only_grazed():
    drawn = rectangle(49, 20, 60, 40)
    outcome = tracked({"add": {"frame": 3, "mask": drawn[3]}})
    expected = drawn & ~P3
    expected[3] = drawn[3]
    assert np.array_equal(masks_of(outcome, "a1"), expected)


def test_a_fix_changes_only_the_stretch_that_was_wrong_and_stops_tracking_there():
    masks = np.array(AUTOMATIC)
    masks[1:4, 10:20, :20] = 4  # a fragment that the method keeps
    masks[9, 10:20, :20] = 0  # another mistake, far from the fix
    masks[:, 0, 0] = 0  # the tracker's masks differ from the old ones everywhere
    proposals, tracker = Tracks.from_frames(masks), StillTracker()
    replay = replay_of(selected(proposals, 4), proposals)
    outcome = tracked(fix("p1", 2, P1), replay=replay, tracker=tracker)
    masks[1:4] = AUTOMATIC[1:4]
    assert np.array_equal(outcome.tracks, masks)
    assert max(tracker.tracked) < 9


def test_a_fix_follows_its_own_mistake_and_keeps_the_rest_of_the_old_mask():
    masks = np.array(AUTOMATIC)
    masks[:, 0, 0] = 0
    masks[2:9, 15:20, :20] = 0  # the mistake
    masks[7:9, 25:35, :10] = 1  # perhaps a limb that the tracker misses
    masks[5:7, :5, :20] = 0  # perhaps the tracker's leak, far from the mistake
    proposals = Tracks.from_frames(masks)
    outcome = tracked(fix("p1", 3, P1), replay=replay_of(proposals=proposals))
    masks[2:9, 15:20, :20], masks[3, 0, 0] = 1, 1
    assert np.array_equal(outcome.tracks, masks)


def test_touching_up_an_outline_changes_one_frame_and_tracks_nothing():
    tracker, drawn = StillTracker(), rectangle(39, 24, 51, 36)
    masks = masks_of(tracked(fix("p3", 4, drawn), tracker=tracker), "p3")
    assert (frames_of(masks != P3), tracker.tracked) == ([4], [])


def test_a_fix_never_passes_another_prompt_of_its_object():
    wide, tall = rectangle(40, 25, 60, 35), rectangle(40, 20, 50, 40)
    outcome = tracked(fix("p3", 4, wide), fix("p3", 9, tall))
    assert np.array_equal(masks_of(outcome, "p3")[:5], wide[:5])
    assert np.array_equal(masks_of(outcome, "p3")[8:], tall[8:])
    assert outcome.edited[3].prompted == {4, 9}


def test_an_empty_drawing_clears_one_frame():
    outcome = tracked(fix("p3", 4, ~np.ones_like(P3)))
    assert frames_of(masks_of(outcome, "p3")) == [t for t in range(FRAMES) if t != 4]


def test_frames_and_coordinates_are_the_inputs_under_stride_start_and_size():
    geometry = Geometry(range(100, 136, 3), (120, 180), SHAPE)
    replay = Replay(PROPOSALS, selected(), geometry)
    outcome = tracked(add(150, 0, 180, 27, frame=106), replay=replay)
    assert np.array_equal(masks_of(outcome, "a1"), rectangle(50, 0, 60, 9))
    assert outcome.edited[5].prompted == {2}
    marks = geometry.scaled(Marks(100, points=((4, 118),), exclude=((178, 1),)))
    assert (marks.points, marks.exclude) == (((1, 39),), ((59, 0),))
    with pytest.raises(FtioError, match="skips frame 107; mark frame 106 or 109"):
        tracked(add(150, 0, 180, 27, frame=107), replay=replay)


def test_a_split_beyond_the_shot_of_an_added_object_is_refused_before_tracking():
    split = {"split": {"object": "a1", "frame": 9}}
    with pytest.raises(FtioError, match="line 2: a1 has no mask from frame 9 on"):
        edited(add(50, 0, 60, 9), split, replay=replay_of(cuts=(9,)))


class PartTracker(StillTracker):
    """As SAM does, it answers a click with the part under it, whatever the hint."""

    def segment(self, prompt):
        if not prompt.points:
            return super().segment(prompt)
        x, y = map(int, prompt.points[0])
        return StillSegment(next(part[0] for part in (P1, P2, P3) if part[0, y, x]))


@pytest.mark.parametrize(
    ("old", "clicks", "expected"),
    [
        (P1, {"points": [25, 5]}, P1 | P2),
        (P1 | P2 | rectangle(35, 0, 36, 20), {"exclude": [25, 5]}, P1),
        (P3, {"points": [5, 5]}, P1),
        (P1, {"points": [45, 30]}, P1 | P3),
        (P1 | P2, {"points": [45, 30], "exclude": [25, 5]}, P1 | P3),
    ],
    ids=["missed part", "leak with a rim", "wrong object", "small part afar", "both"],
)
def test_a_click_adds_or_removes_its_part_and_leaves_the_rest(old, clicks, expected):
    replay = replay_of(proposals=Tracks.from_frames(old))
    item = {"fix": {"object": "p1", "frame": 4, **clicks}}
    assert np.array_equal(tracked(item, replay=replay, tracker=PartTracker()).tracks, expected)


@pytest.mark.sam2
def test_sam2_adds_an_object_from_a_box_and_fixes_a_lost_part_and_a_leak_from_a_click():
    pictures, truth = moving_box(5)
    added = apply_edits(0 * truth, [add(44, 40, 84, 80, frame=2)], pictures)
    assert score(added.tracks, truth).j.mean > 85

    halved = truth.copy()
    halved[1:4, 60:] = 0
    click = {"fix": {"object": "p1", "frame": 2, "points": [[64, 70]]}}
    fixed = apply_edits(halved, [click], pictures).tracks
    assert score(fixed, truth).j.mean > 90 > score(halved, truth).j.mean + 15
    assert np.array_equal(fixed[0], truth[0])

    leaking = truth.copy()
    pictures[:, 80:100, 50:75], leaking[:, 80:100, 50:75] = (20, 20, 20), 1
    click = {"fix": {"object": "p1", "frame": 2, "exclude": [[62, 90]]}}
    assert score(apply_edits(leaking, [click], pictures).tracks, truth).j.mean > 90
