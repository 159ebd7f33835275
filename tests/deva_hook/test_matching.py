import numpy as np
import pytest

from deva_ftio.core.label_map import LabelMap
from deva_ftio.sources.deva.ids import ObjectIds
from deva_ftio.sources.deva.matching import Segments, merge, vote
from deva_ftio.sources.deva.schedule import voting_clips
from deva_ftio.sources.deva.settings import DevaSettings


def row(text):
    labels = np.array([[int(digit) for digit in text]])
    return Segments(LabelMap.from_array(labels), int(labels.max()))


def text_of(labels):
    return "".join(map(str, labels.ravel()))


@pytest.mark.parametrize(
    ("tracked", "detected", "merged", "is_confirmed"),
    [
        ("111100", "011110", "111110", [True]),
        ("111100", "110000", "221100", [False]),  # an IoU of a half is no match
        ("000000", "122200", "211100", []),  # new objects are numbered by falling area
        ("110000", "011000", "112000", [False]),  # of equal areas, the tracked one is on top
        ("112220", "000000", "112220", [False, False]),
    ],
)
def test_merge(tracked, detected, merged, is_confirmed):
    result = merge(row(tracked), row(detected))
    assert (text_of(result.labels), result.is_confirmed.tolist()) == (merged, is_confirmed)


def test_the_vote_weighs_matches_by_iou_and_paints_the_smaller_winner_on_top():
    def choose(support):
        assert support.tolist() == [[0, 0, 0.75], [0, 0, 0], [0.75, 0, 0]]
        return np.array([False, True, True])

    chosen, winners = vote([row("111220"), row("111100")], choose)
    assert (text_of(chosen.map.to_array()), winners.tolist()) == ("222110", [1, 2])


def test_segments_without_support_need_no_solver():
    chosen, _ = vote([row("1100"), row("0011"), row("0000")], choose=None)
    assert (text_of(chosen.map.to_array()), chosen.size) == ("0000", 0)


@pytest.mark.parametrize(
    ("length", "options", "clips"),
    [
        (12, {}, [[0, 1, 2], [5, 6, 7]]),
        (13, {}, [[0, 1, 2], [5, 6, 7], [10, 11, 12]]),
        (2, {}, [[0]]),
        (11, {"temporal_setting": "online"}, [[0], [5], [10]]),
        (7, {"detection_every": 2}, [[0, 1, 2], [3, 4], [5, 6]]),
    ],
)
def test_voting_clips(length, options, clips):
    assert list(map(list, voting_clips(length, DevaSettings(**options)))) == clips


def test_ids_are_distinct_and_repeatable_past_255():
    def take_many():
        ids = ObjectIds()
        return [ids.take(7, is_long=False) for _ in range(600)]

    taken = take_many()
    assert (taken[0], max(taken[:255]), len(set(taken))) == (7, 255, 600)
    assert taken == take_many()
