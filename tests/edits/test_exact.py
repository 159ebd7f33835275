from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from deva_ftio.core import binary_masks
from deva_ftio.core.errors import FtioError
from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.edits.geometry import Geometry
from deva_ftio.stages.edits.replay import Replay
from deva_ftio.stages.outcome import Finding, Join, Outcome
from tests.edits.scenes import (
    FRAMES,
    P1,
    P2,
    P3,
    P4,
    PROPOSALS,
    SHAPE,
    edited,
    masks_of,
    never,
    parsed,
    replay_of,
    selected,
)

LATE = (np.arange(FRAMES) >= 5)[:, None, None]


def linked():
    """As `ftio_plus` leaves it when it has joined p2 to p1."""
    candidates = PROPOSALS.relabel([0, 1, 1, 3, 4])
    joins = (Join(2, 1, "attach", ""),)
    return Outcome(candidates.keep((1, 3)), candidates, (1, 3), (1, 3, 4), joins=joins)


def repaired():
    """As `ftio` leaves it when its repair has given p4's pixels to p1."""
    findings = tuple(Finding(1, frame, 0, "corrected", 25, (4,)) for frame in range(4, 8))
    return replace(selected(), tracks=PROPOSALS.relabel([0, 1, 2, 3, 1]), findings=findings)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([{"drop": "p2"}], P1 + 3 * P3),
        ([{"drop": "p4"}, {"keep": "p1"}], P1 + 2 * P2 + 3 * P3),
        ([{"keep": "p4"}], P1 + 2 * P2 + 3 * P3 + 4 * P4),
        ([{"drop": "p2"}, {"keep": "p4"}], P1 + 2 * P4 + 3 * P3),
        ([{"drop": "p1"}, {"drop": "p3"}, {"keep": "p3"}], 2 * P2 + 3 * P3),
        ([{"merge": ["p3", "p1"]}], 2 * P2 + 3 * (P1 | P3)),
        ([{"merge": ["p4", "p2"]}], P1 + 2 * (P2 | P4) + 3 * P3),
        ([{"merge": ["p1", "p2"]}, {"drop": "p1"}], 3 * P3),
        ([{"merge": ["p1", "p2"]}, {"detach": "p2"}], P1 + 2 * P2 + 3 * P3),
        ([{"split": {"object": "p1", "frame": 5}}], P1 * (1 + 3 * LATE) + 2 * P2 + 3 * P3),
        ([{"split": {"object": "p1", "frame": 5}}, {"drop": "a1"}], P1 * ~LATE + 2 * P2 + 3 * P3),
    ],
)
def test_edits_move_exactly_the_pixels_of_their_objects_and_other_ids_stay(items, expected):
    assert np.array_equal(edited(*items).tracks, expected)


def test_two_objects_that_swapped_ids_are_put_right():
    outcome = edited(
        {"split": {"object": "p1", "frame": 5}},
        {"split": {"object": "p2", "frame": 5}},
        {"merge": ["p1", "a2"]},
        {"merge": ["p2", "a1"]},
    )
    assert np.array_equal(outcome.tracks, np.where(LATE, P2 + 2 * P1, P1 + 2 * P2) + 3 * P3)


def test_detach_undoes_a_join_even_after_the_whole_was_split_and_merged():
    outcome = edited(
        {"split": {"object": "p1", "frame": 5}},
        {"merge": ["p3", "a1"]},
        {"detach": "p2"},
        {"drop": "p2"},
        replay=replay_of(linked()),
    )
    assert np.array_equal(outcome.tracks, P1 * (1 + LATE) + 2 * P3)
    assert [join.part for join in outcome.joins] == [outcome.names.label_of("a1")]


def test_detach_takes_back_what_the_repair_absorbed():
    outcome = edited({"detach": "p4"}, {"drop": "p4"}, replay=replay_of(repaired()))
    assert np.array_equal(outcome.tracks, P1 + 2 * P2 + 3 * P3)
    assert not any(finding.absorbed for finding in outcome.findings)


def test_a_kept_proposal_shows_in_front_of_the_larger_object_that_absorbed_it():
    outcome = edited({"keep": "p4"}, {"merge": ["p3", "p4"]}, replay=replay_of(repaired()))
    assert np.array_equal(masks_of(outcome, "p3"), P3 | P4)


def test_flags_follow_their_frames_and_go_with_a_dropped_object():
    split = {"split": {"object": "p1", "frame": 6}}
    outcome = edited(split, {"drop": "p1"}, replay=replay_of(repaired()))
    assert [(outcome.names.of(one.label), one.frame) for one in outcome.findings] == [
        ("a1", 6),
        ("a1", 7),
    ]


def test_classes_follow_merges_and_splits():
    proposals = PROPOSALS.with_info({2: ObjectInfo("horse"), 3: ObjectInfo("kite")})
    outcome = edited(
        {"merge": ["p1", "p2"]},
        {"split": {"object": "p1", "frame": 5}},
        {"classify": {"object": "p1", "class": "pony"}},
        {"classify": {"object": "p3", "class": None}},
        replay=replay_of(proposals=proposals),
    )
    classes = [outcome.tracks.info_of(id_).class_name for id_ in (1, 2, 3)]
    assert classes == ["pony", "horse", None]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"drop": "p5"}, "no p5; the proposals end at p4"),
        ({"keep": "a1"}, "no a1"),
        ({"drop": "p2"}, "p2 is part of p1"),
        ({"merge": ["p3", "p2"]}, "p2 is part of p1"),
        ({"detach": "p1"}, "its own parts are p2"),
        ({"detach": "p3"}, "not joined"),
        ({"split": {"object": "p4", "frame": 5}}, "keep: p4"),
        ({"split": {"object": "p3", "frame": 0}}, "no mask before frame 0"),
        ({"split": {"object": "p3", "frame": 12}}, "frames 0 to 11"),
        ({"fix": {"object": "p4", "frame": 5, "points": [1, 1]}}, "keep: p4"),
        ({"add": {"frame": 0, "points": [[60, 0]]}}, "which are 60×40"),
        ({"add": {"frame": 0, "box": [0, 0, 40, 41]}}, "which are 60×40"),
        ({"add": {"frame": 0, "mask": np.ones((60, 40), bool)}}, "is 40×60"),
    ],
)
def test_a_wrong_edit_is_refused_with_its_line_before_an_earlier_one_is_tracked(item, message):
    fix = {"fix": {"object": "p1", "frame": 3, "box": [0, 0, 60, 40]}}
    with pytest.raises(FtioError, match=f"^line 2: .*{message}"):
        edited(fix, item, replay=replay_of(linked()))


def test_every_object_of_the_result_has_a_source_id_of_its_own():
    splits = [{"split": {"object": name, "frame": 5}} for name in ("p2", "p3")]
    outcome = edited({"drop": "p1"}, {"keep": "p4"}, *splits)
    assert outcome.tracks.source_ids.tolist() == [0, 4, 2, 3, 5, 6]


def test_the_256th_object_is_refused():
    proposals = Tracks.from_frames(np.arange(257).reshape(1, 1, 257))
    replay = Replay(proposals, selected(proposals, 255), Geometry(range(1), (1, 257), (1, 257)))
    with pytest.raises(FtioError, match="at most 255"):
        edited({"keep": "p256"}, replay=replay)
    assert edited({"drop": "p9"}, {"keep": "p256"}, replay=replay).ids[256] == 9


def test_a_split_counts_the_frames_of_the_input():
    replay = Replay(PROPOSALS, selected(), Geometry(range(100, 136, 3), SHAPE, SHAPE))
    outcome = edited({"split": {"object": "p1", "frame": 113}}, replay=replay)
    assert np.array_equal(masks_of(outcome, "a1"), P1 & LATE)


NAMES = st.sampled_from(["p1", "p2", "p3", "p4", "a1", "a2"])
ITEMS = st.one_of(
    *(st.fixed_dictionaries({kind: NAMES}) for kind in ("drop", "keep", "detach")),
    st.fixed_dictionaries({"merge": st.lists(NAMES, min_size=2, max_size=3, unique=True)}),
    st.fixed_dictionaries(
        {"split": st.fixed_dictionaries({"object": NAMES, "frame": st.integers(1, 11)})}
    ),
)


@given(st.lists(ITEMS | st.just("undo"), min_size=12, max_size=20))
def test_any_history_of_edits_and_undos_gives_what_a_cold_replay_does(steps):
    warm, items = replay_of(linked()), []
    for step in steps:
        attempt = items[:-1] if step == "undo" else [*items, step]
        try:
            outcome = warm.apply(parsed(*attempt), never)
        except FtioError:
            continue
        items, cold = attempt, edited(*attempt, replay=replay_of(linked()))
        assert outcome.tracks.digest == cold.tracks.digest
        assert (outcome.kept, outcome.joins) == (cold.kept, cold.joins)
        shown = np.flatnonzero(outcome.tracks.appearances).tolist()
        assert shown == sorted(outcome.ids.values())


def test_frames_that_an_edit_leaves_alone_are_not_painted_again():
    replay = replay_of()
    before = edited({"merge": ["p1", "p2"]}, replay=replay).tracks.maps
    after = edited({"merge": ["p1", "p2"]}, {"keep": "p4"}, replay=replay).tracks.maps
    assert [t for t in range(FRAMES) if before[t] is not after[t]] == [4, 5, 6, 7]


@given(arrays(bool, (2, 3, 5)))
def test_masks_combine_on_their_runs_as_they_do_on_their_pixels(pair):
    one, other = map(binary_masks.from_array, pair)
    assert np.array_equal(binary_masks.union(one, other).to_array(), pair[0] | pair[1])
    assert np.array_equal(binary_masks.difference(one, other).to_array(), pair[0] & ~pair[1])
    either = (pair[0] | pair[1]).sum()
    expected = (pair[0] & pair[1]).sum() / either if either else 1
    assert binary_masks.iou(one, other) == pytest.approx(expected)
    digests = {binary_masks.digest_of_masks([runs]) for runs in (one, other)}
    assert (len(digests) == 1) == np.array_equal(*pair)
    assert binary_masks.digest_of_masks([binary_masks.aligned(one, other)[0]]) in digests
