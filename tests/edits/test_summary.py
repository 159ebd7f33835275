"""What `objects.json` says of each object."""

from dataclasses import replace

import msgspec
import pytest

from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.outputs.objects import summarise
from deva_ftio.stages.methods import Clip, MethodSettings, apply_method
from deva_ftio.stages.selection import SelectionSettings
from tests.edits.scenes import P1, P2, PROPOSALS, edited, replay_of, selected
from tests.edits.test_exact import linked, repaired


def rows_of(outcome, settings=MethodSettings("os")):
    summary = msgspec.to_builtins(summarise(PROPOSALS, outcome, settings, ()))
    return {row["name"]: row for row in summary["proposals"]}


def test_n_s_and_c_are_those_after_the_joins():
    size = (P1 | P2).mean() * 12
    for outcome in (linked(), edited({"merge": ["p1", "p2"]})):
        rows = rows_of(outcome)
        assert [rows["p1"][key] for key in "NSC"] == pytest.approx([12, size, 12 + 5 * size])
        assert (rows["p2"]["S"], rows["p2"]["kept"]) == (pytest.approx(P2.mean() * 12), False)


def test_an_object_with_no_pixels_is_not_said_to_be_kept():
    outcome = repaired()
    for tracks in (outcome.tracks.without_others([2, 3]), outcome.tracks.keep([])):
        row = rows_of(replace(outcome, tracks=tracks))["p1"]
        assert (row["kept"], row["id"]) == (False, None)
        assert "no pixels" in row["reason"]


def test_edits_are_the_reason_for_what_they_changed():
    outcome = edited(
        {"detach": "p2"},
        {"split": {"object": "p1", "frame": 5}},
        {"classify": {"object": "a1", "class": "kite"}},
        {"merge": ["p2", "p4"]},
        {"drop": "p3"},
        replay=replay_of(linked()),
    )
    keys = "N", "id", "source_id", "class", "reason"
    assert {name: [row[key] for key in keys] for name, row in rows_of(outcome).items()} == {
        "p1": [5, 1, 1, None, "rank 1 by C"],
        "p2": [12, 3, 2, None, "merged with p4 by an edit"],
        "p3": [12, None, 3, None, "dropped by an edit"],
        "p4": [4, None, 4, None, "merged into p2 by an edit"],
        "a1": [7, 4, None, "kite", "split from p1 by an edit"],
    }


INFO = {
    1: ObjectInfo("dog", saliency=1, is_trusted=True, is_subject=True),
    2: ObjectInfo("car", saliency=0.2, is_trusted=True),
    3: ObjectInfo("car", saliency=0.1),
}


@pytest.mark.parametrize(
    ("method", "classes", "openings"),
    [
        ("ftio_plus", (), ["a subject", "not a subject", "not trusted"]),
        ("ftio_plus", ("car",), ["not in selection.classes", "in selection.cl", "not trusted"]),
        ("none", (), ["method=none"] * 3),
    ],
)
def test_the_reason_is_what_decided(method, classes, openings):
    settings = MethodSettings(method, SelectionSettings(max_objects="salient", classes=classes))
    rows = rows_of(apply_method(Clip(PROPOSALS.with_info(INFO)), settings), settings)
    for label, opening in enumerate(openings, 1):
        assert rows[f"p{label}"]["reason"].startswith(opening)
        assert rows[f"p{label}"]["class"] == INFO[label].class_name


def test_editing_keeps_the_rank_of_the_others_as_their_reason():
    assert rows_of(edited({"drop": "p1"}))["p4"] == rows_of(selected())["p4"]
