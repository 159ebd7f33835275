from itertools import count

import numpy as np

from deva_ftio.sources.sam2.roster import Roster


def roster_of(objects, patience=1):
    roster = Roster(count(1), patience)
    update(roster, np.zeros((0, objects)), [], [100] * objects)
    return roster


def update(roster, shared, object_areas, segment_areas, *least_iou):
    tables = (np.array(one, np.int64) for one in (shared, object_areas, segment_areas))
    return roster.update(*tables, *least_iou)


def test_segments_take_the_label_that_they_fit_or_a_new_one():
    roster = roster_of(2)
    assert update(roster, [[0, 0, 90], [80, 0, 0]], [100, 100], [100, 50, 100]) == [2, 3, 1]
    assert roster.misses == {1: 0, 2: 0, 3: 0}


def test_an_object_is_dropped_when_patience_runs_out_and_its_label_is_not_reused():
    roster = roster_of(1, patience=1)
    update(roster, [[]], [100], [])
    assert roster.misses == {1: 1}
    assert update(roster, [[0]], [100], [40]) == [2]
    assert roster.misses == {2: 0}


def test_parts_that_make_up_an_object_keep_it_whole():
    assert update(roster_of(1), [[40, 30]], [100], [40, 35]) == [1, 1]


def test_a_thing_in_front_of_an_object_is_new():
    assert update(roster_of(1), [[80, 20]], [100], [80, 20]) == [1, 2]
    assert update(roster_of(1), [[20]], [100], [20]) == [2]


def test_a_rough_fit_counts_only_if_allowed_and_only_once():
    overlap = [[30, 25]], [100], [100, 100]
    assert update(roster_of(1), *overlap) == [2, 3]
    assert update(roster_of(1), *overlap, 0.1) == [1, 2]
