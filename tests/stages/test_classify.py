"""Naming tracks by the detector's boxes."""

import numpy as np

from deva_ftio.core.tracks import Tracks
from deva_ftio.networks.detector.detections import Detections
from deva_ftio.stages.classify import classify_by

NAMES = ("person", "horse")
PERSON, HORSE = (0.99, 0), (0, 0.99)
LEFT, RIGHT = (10, 10, 30, 70), (30, 10, 50, 70)


def classified(regions, sightings):
    """The info of each region, a box drawn over those before it, given each frame's detections."""
    frame = np.zeros((80, 80), np.uint8)
    for label, (left, top, right, bottom) in enumerate(regions, 1):
        frame[top:bottom, left:right] = label
    detections = {
        index: Detections(
            np.float32([*seen]).reshape(-1, 4), np.float32([*seen.values()]).reshape(-1, 2)
        )
        for index, seen in enumerate(sightings)
    }
    tracks = Tracks.from_frames([frame] * len(sightings)).with_source_ids()
    named = classify_by(tracks, detections, NAMES)
    return [named.info_of(label) for label in range(1, len(regions) + 1)]


def test_neighbours_are_named_and_kept_apart_and_scenery_is_neither():
    sky, one, other = classified([(0, 0, 80, 80), LEFT, RIGHT], [{LEFT: PERSON, RIGHT: HORSE}] * 3)
    assert (sky.class_name, one.class_name, other.class_name) == (None, "person", "horse")
    assert (sky.is_trusted, one.is_trusted, sky.instance) == (False, True, None)
    assert (one.apart_from, other.apart_from) == ((other.instance,), (one.instance,))


def test_parts_share_an_instance():
    head, shirt, legs = (15, 10, 25, 20), (10, 20, 30, 45), (12, 45, 28, 70)
    parts = classified([head, shirt, legs], [{LEFT: PERSON}] * 3)
    assert {(one.class_name, one.instance, one.apart_from) for one in parts} == {("person", 1, ())}


def test_a_head_joins_the_body_and_a_gap_in_it_does_not():
    body, head, gap = (10, 20, 30, 70), (15, 10, 25, 20), (18, 55, 22, 70)
    assert [one.instance for one in classified([body, head, gap], [{LEFT: PERSON}])] == [1, 1, None]


def test_a_split_vote_gives_no_name():
    (animal,) = classified([LEFT], [{LEFT: PERSON}, {LEFT: HORSE}, {LEFT: HORSE}])
    assert (animal.class_name, animal.is_trusted) == (None, True)


def test_what_a_box_passes_over_once_is_not_named():
    (bush,) = classified([LEFT], [{}, {LEFT: PERSON}, {}, {}])
    assert (bush.class_name, bush.is_trusted) == (None, False)
