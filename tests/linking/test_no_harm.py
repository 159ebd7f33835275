"""Tracks that are right come out as they went in, and plain faults are still repaired."""

import numpy as np
import pytest

from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.methods import Clip, MethodSettings, apply_method
from deva_ftio.stages.selection import SelectionSettings
from tests.linking.scenes import Sprite, draw, iou, rules, run
from tests.linking.streets import SCENES, Real, Synthetic, film

FOR_VIDEOS = MethodSettings("ftio_plus", SelectionSettings(max_objects="salient"))
MATERIALS = [Synthetic, pytest.param(Real, marks=pytest.mark.sample)]
CAR = Sprite(1, [(100, 90, 100, 70)])


def result(pictures, ids):
    tracks = apply_method(Clip(Tracks.from_frames(ids), pictures), FOR_VIDEOS).tracks
    return tracks.source_ids[np.asarray(tracks)]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("material", MATERIALS)
def test_clean_tracks_come_out_as_they_went_in(material, scene, seed):
    pictures, ids = film(scene, material, seed)
    assert np.array_equal(result(pictures, ids), ids)


@pytest.mark.parametrize("scene", SCENES)
def test_so_they_do_between_a_sky_and_a_road_which_are_dropped(scene):
    """What shows for three frames or fewer may be dropped with them, as a speck."""
    pictures, ids = film(scene, Synthetic, 5)
    scenery = np.where(np.arange(240) < 90, 98, 99)[:, None]
    is_brief = np.bincount(np.concatenate([np.unique(frame) for frame in ids])) <= 3
    masks = result(pictures, np.where(ids > 0, ids, scenery))
    assert np.array_equal(masks * ~is_brief[ids], ids * ~is_brief[ids])


@pytest.mark.parametrize("is_other_colour", [False, True])
def test_boxes_that_abut_and_move_as_one_stay_two(is_other_colour):
    pictures, ids = draw(CAR, Sprite(2, [(200, 90, 60, 70)]))
    if is_other_colour:
        pictures[ids == 1], pictures[ids == 2] = (200, 90, 90), (90, 90, 200)
    assert np.array_equal(result(pictures, ids), ids)


def test_what_comes_out_from_behind_its_like_is_no_part_of_it():
    """All is of one colour, so only the small first mask tells that it came into view."""
    pictures, ids = draw(CAR._replace(speed=0))
    for index in range(4, 16):
        ids[index, 90:160, 200 : 192 + 4 * index] = 2
    pictures[:, 60:190, 60:300] = 200
    assert np.array_equal(result(pictures, ids), ids)


def test_a_few_late_masks_on_bare_ground_do_not_cost_the_tracker_its_trust():
    parked = [Sprite(id_, [(40 * id_, 10, 30, 30)], speed=0) for id_ in (3, 4, 5)]
    pictures, truth = draw(CAR, Sprite(2, [(140, 66, 24, 24)]), *parked)
    ids = truth.copy()
    ids[:3, :50] = 0
    masks = result(pictures, ids)
    assert np.array_equal(masks[3:], truth[3:])
    assert iou(masks[0, :50] > 0, truth[0, :50] > 0) > 0.8


def test_an_object_that_was_cut_along_a_line_is_joined():
    pictures, ids = draw(CAR)
    ids[:, 130:] *= 2
    assert np.array_equal(result(pictures, ids), ids > 0)


@pytest.mark.parametrize(("gap", "rule"), [(0, "carve"), (4, "resume")])
def test_an_object_whose_id_changes_is_joined(gap, rule):
    pictures, truth = draw(CAR)
    ids = truth.copy()
    ids[8 - gap : 8], ids[8:] = 0, 2 * truth[8:]
    linked, masks = run(pictures, ids, oversegmented=False)
    assert rules(linked) == [rule]
    assert iou(masks == 1, truth == 1) > 0.95
