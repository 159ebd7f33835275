import numpy as np
import pytest

from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.groups import Groups
from deva_ftio.stages.linking.measure import measure
from tests.linking.scenes import Sprite, draw, iou, rules, run

BODY = Sprite(1, [(100, 100, 110, 70)])
HEAD = Sprite(2, [(140, 76, 24, 24)])
PANEL = Sprite(2, [(210, 105, 55, 60)])
RIDER = Sprite(2, [(145, 50, 14, 50), (145, 62, 50, 10), (145, 90, 45, 10), (180, 90, 10, 50)])
SHIRT = Sprite(1, [(140, 50, 44, 70), (112, 50, 100, 14)])
TROUSERS = Sprite(2, [(140, 120, 44, 16), (140, 120, 17, 75), (167, 120, 17, 75)])


@pytest.mark.parametrize("pan", [0, 4])
@pytest.mark.parametrize(
    ("rule", "sprites", "others_off"),
    [
        ("attach", (BODY, HEAD), {"assemble": False}),
        ("assemble", (BODY, PANEL), {}),
        ("stack", (SHIRT, TROUSERS), {}),
    ],
)
def test_pieces_that_move_together_are_joined(rule, sprites, others_off, pan):
    pictures, ids = draw(*sprites, pan=pan)
    linked, masks = run(pictures, ids)
    assert rules(linked) == [rule]
    assert np.array_equal(masks > 0, ids > 0)
    assert len(np.unique(masks)) == 2
    assert np.array_equal(run(pictures, ids, **{rule: False}, **others_off)[1], ids)


def test_a_group_has_its_earliest_label_and_says_why():
    linked, _ = run(*draw(BODY, HEAD))
    (join,) = linked.joins
    assert (join.part, join.whole) == (2, 1)
    assert join.reason.startswith("p1 has 7% of the area of p2, touches it in 100% of its frames")
    assert linked.tracks.source_ids[:3].tolist() == [0, 2, 1]
    assert linked.saliency[:3] == (0, 1, 0)


@pytest.mark.parametrize(
    "sprites",
    [
        pytest.param((BODY, RIDER), id="rider"),
        pytest.param((BODY, HEAD._replace(speed=0)), id="passed by"),
        pytest.param((BODY, PANEL._replace(rectangles=[(220, 105, 55, 60)])), id="not touching"),
        pytest.param((BODY._replace(speed=0), PANEL._replace(speed=0)), id="standing still"),
    ],
)
def test_separate_objects_stay_as_they_are(sprites):
    pictures, ids = draw(*sprites)
    linked, masks = run(pictures, ids)
    assert not linked.joins
    assert np.array_equal(masks, ids)


@pytest.mark.parametrize("limit", [{"limb_slip": 0.01}, {"scenery_border": 0.1}])
def test_a_small_neighbour_stays_separate_if_it_slides_or_lies_on_scenery(limit):
    low = [Sprite(1, [(100, 170, 110, 70)]), Sprite(2, [(140, 146, 24, 24)])]
    scene = draw(*low)
    assert rules(run(*scene)[0]) == ["attach"]
    assert not run(*scene, **limit)[0].joins


def test_plain_ground_that_the_flow_spills_onto_is_not_joined():
    pictures, ids = draw(BODY._replace(speed=0), pan=4, plain_ground=True)
    ids[:, 115:155, 210:228] = 2
    assert not run(pictures, ids)[0].joins
    assert rules(run(pictures, ids, sure_motion=0)[0]) == ["attach"]


@pytest.mark.parametrize("speed", [0, 3])
def test_a_piece_cut_from_a_track_returns_to_it(speed):
    pictures, ids = draw(BODY._replace(speed=speed), PANEL._replace(speed=speed))
    ids[:8] = ids[:8] > 0
    linked, masks = run(pictures, ids, assemble=False)
    assert rules(linked) == ["carve"]
    assert np.array_equal(masks, ids > 0)
    assert not run(pictures, ids, assemble=False, carve=False)[0].joins


@pytest.mark.parametrize("speed", [0, 3])
def test_an_object_cut_from_the_scenery_stays_apart(speed):
    pictures, ids = draw(BODY._replace(speed=speed))
    ids[:8] = 0
    ids[ids == 0] = 9
    assert not run(pictures, ids)[0].joins


def test_a_track_that_takes_over_from_another_is_joined_but_not_across_a_cut():
    pictures, ids = draw(BODY)
    ids[8:] *= 2
    linked, masks = run(pictures, ids)
    assert linked.joins[0].reason.endswith("came from p1, which ended there.")
    assert np.array_equal(masks, ids > 0)
    assert np.array_equal(run(pictures, ids, cuts=[8])[1], ids)


def test_a_late_rider_is_kept_apart_and_seated_in_the_earlier_frames():
    pictures, truth = draw(BODY, RIDER)
    ids = truth.copy()
    ids[:10] = ids[:10] > 0
    linked, masks = run(pictures, ids)
    assert not linked.joins
    assert iou(masks[:10] == 2, truth[:10] == 2) > 0.95
    assert rules(run(pictures, ids, riders=False)[0]) == ["carve"]
    assert np.array_equal(run(pictures, ids, cuts=[4])[1][:4], ids[:4])


def test_a_piece_without_which_the_whole_falls_apart_is_no_rider():
    pictures, ids = draw(BODY, Sprite(1, [(130, 20, 40, 30)]), RIDER)
    ids[:10] = ids[:10] > 0
    assert rules(run(pictures, ids)[0]) == ["carve"]


def test_the_seam_between_joined_tracks_is_closed_but_not_a_hole_in_one():
    pictures, ids = draw(BODY, PANEL, Sprite(0, [(210, 105, 1, 60), (130, 130, 2, 2)]))
    assert not run(pictures, ids, seal=False)[1][0, 110:160, 210].any()
    _, masks = run(pictures, ids)
    assert masks[0, 110:160, 210].all()
    assert not masks[0, 130:132, 130:132].any()


def test_a_joined_object_is_measured_as_if_it_had_been_one_track():
    pictures, ids = draw(BODY, PANEL, frames=3)
    tracks = Tracks.from_frames(ids)
    groups = Groups(measure(tracks, pictures), tracks)
    groups.join(1, 2, "", "")
    whole = measure(Tracks.from_frames(ids > 0), pictures).tracklets[1]
    assert groups.tracklets[1].series.totals == pytest.approx(whole.series.totals, rel=1e-3)
