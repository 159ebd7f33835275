import numpy as np
import pytest

from tests.linking.scenes import Sprite, draw, iou, rules, run

CAR = Sprite(1, [(100, 90, 100, 70)])


def missed(frames, **options):
    pictures, truth = draw(CAR, **options)
    ids = truth.copy()
    ids[frames] = 0
    return pictures, ids, truth > 0


@pytest.mark.parametrize("pan", [0, 4])
@pytest.mark.parametrize("frames", [slice(0, 8), slice(5, 7)], ids=["found late", "flicker"])
def test_a_mask_is_carried_back_to_where_it_was_missed(frames, pan):
    pictures, ids, truth = missed(frames, pan=pan)
    assert iou(run(pictures, ids)[1][frames] > 0, truth[frames]) > 0.85
    assert np.array_equal(run(pictures, ids, backfill=False)[1], ids)


@pytest.mark.parametrize("limit", [{"cuts": [5]}, {"backfill_reach": 3}])
def test_it_stops_at_a_cut_and_at_its_reach(limit):
    pictures, ids, _ = missed(slice(0, 8))
    _, masks = run(pictures, ids, **limit)
    assert np.flatnonzero(masks.any(axis=(1, 2)))[0] == 5


def test_it_takes_no_pixel_of_another_track():
    pictures, ids, _ = missed(slice(0, 8))
    ids[:8, 80:100] = 2
    _, masks = run(pictures, ids)
    assert (masks[:8] == 1).any()
    assert np.array_equal(masks == 2, ids == 2)


def test_an_object_that_was_not_there_is_not_drawn():
    pictures, ids = draw(CAR._replace(since=8))
    assert np.array_equal(run(pictures, ids)[1], ids)


def test_a_track_that_was_lost_and_found_under_a_new_id_is_resumed():
    pictures, ids, truth = missed(slice(5, 10))
    ids[10:] *= 2
    linked, masks = run(pictures, ids)
    assert rules(linked) == ["resume"]
    assert iou(masks == 1, truth) > 0.95
    assert not run(pictures, ids, resume=False)[0].joins
    assert not run(pictures, ids, cuts=[7])[0].joins


def test_no_track_is_resumed_that_goes_on_or_hardly_overlaps():
    pictures, ids, _ = missed(slice(5, 10))
    ids[10:] *= 2
    goes_on, hardly = ids.copy(), ids.copy()
    goes_on[12:, 50:70, 350:370], hardly[:5, 100:] = 1, 0
    assert not run(pictures, goes_on)[0].joins
    assert not run(pictures, hardly)[0].joins
