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
def test_so_they_do_between_a_sky_and_a_road(scene):
    pictures, ids = film(scene, Synthetic, 5)
    scenery = np.where(np.arange(240) < 90, 98, 99)[:, None]
    masks = result(pictures, np.where(ids > 0, ids, scenery))
    assert np.array_equal(masks * (masks < 98), ids)


def test_boxes_that_abut_and_move_as_one_stay_two():
    pictures, ids = draw(CAR, Sprite(2, [(200, 90, 60, 70)]))
    pictures[ids == 2, 0] //= 2
    assert np.array_equal(result(pictures, ids), ids)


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
