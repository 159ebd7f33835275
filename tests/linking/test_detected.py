"""What the detector knows of the tracks outranks shape and motion."""

import numpy as np
import pytest

from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.link import link
from tests.linking.scenes import Sprite, draw, rules

CAR = Sprite(1, [(100, 90, 100, 70)])


def linked_with(pictures, ids, info):
    return link(Tracks.from_frames(ids).with_info(info), pictures)


def test_the_parts_of_a_detected_object_are_joined_though_it_stands_still():
    pictures, ids = draw(CAR._replace(speed=0), Sprite(2, [(120, 60, 20, 20)], speed=0), frames=3)
    small, large = (ObjectInfo(name, instance=7) for name in ("truck", "car"))
    linked = linked_with(pictures, ids, {1: small, 2: large})
    assert rules(linked) == ["detector"]
    assert linked.tracks.info_of(1) == large


@pytest.mark.parametrize(
    ("second", "missing"),
    [(np.s_[:, 130:], np.s_[:0]), (np.s_[8:], np.s_[:0]), (np.s_[8:], np.s_[5:8])],
    ids=["assemble", "carve", "resume"],
)
def test_objects_that_the_detector_saw_apart_are_never_joined(second, missing):
    pictures, ids = draw(CAR)
    ids[second] *= 2
    ids[missing] = 0
    car = ObjectInfo("car", instance=5, apart_from=(6,))
    assert not linked_with(pictures, ids, {1: ObjectInfo(instance=6), 2: car}).joins
    joined = linked_with(pictures, ids, {2: car})
    assert len(joined.joins) == 1
    assert joined.tracks.info_of(1) == car


def test_nor_are_they_joined_by_way_of_a_third_track():
    pictures, ids = draw(CAR)
    ids[5:] *= 2
    ids[10:] = 3 * (ids[10:] > 0)
    info = {2: ObjectInfo(instance=6, apart_from=(5,)), 3: ObjectInfo(instance=5, apart_from=(6,))}
    assert [join.part for join in linked_with(pictures, ids, info).joins] == [2]
