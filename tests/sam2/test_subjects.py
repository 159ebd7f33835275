"""Which objects source=sam2 finds and keeps, with stand-ins for its networks."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from deva_ftio.sources.sam2 import stretches
from deva_ftio.sources.sam2.stretches import stretches_of
from tests.sam2.scenes import BLUE, GREEN, YELLOW, Scene, Thing

WALKER = Thing("person", 70, 35, speed=1)


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(stretches, "_KEY_FRAMES", 2)


def infos(scene, **options):
    """What is known of each thing, which must have one label throughout."""
    tracks = scene.proposals(**options)
    labels = [scene.labels_of(thing, tracks) for thing in scene.things]
    assert all(len(own) == 1 and own != {0} for own in labels), labels
    return [tracks.info_of(own.pop()) for own in labels]


def test_a_walker_is_the_subject_and_a_crowd_stays_as_trusted_proposals():
    crowd = [Thing("person", 4 + 17 * place, 4, 12, 28, colour=BLUE) for place in range(12)]
    walker, *others = infos(Scene([WALKER, *crowd]))
    assert (walker.is_subject, walker.class_name, walker.saliency) == (True, "person", 1)
    assert all(one.is_trusted and not one.is_subject for one in others)
    assert {one.class_name for one in others} == {"person"}


def test_a_still_peer_is_a_subject_and_a_parked_car_is_not():
    peer, car = Thing("person", 130, 35, colour=BLUE), Thing("car", 30, 35, colour=GREEN)
    assert [one.is_subject for one in infos(Scene([WALKER, peer, car]))] == [True, True, False]


@pytest.mark.parametrize(("count", "is_subject"), [(2, True), (4, False)])
def test_many_still_peers_are_a_background(count, is_subject):
    peers = [Thing("person", x, 40, 18, 40, colour=BLUE) for x in (125, 45, 146, 24)[:count]]
    _, nearest, *_ = infos(Scene([replace(WALKER, speed=1.2), *peers]))
    assert nearest.is_subject == is_subject


def test_a_distant_passer_by_is_no_subject():
    passer_by = Thing("person", 4, 4, 8, 14, speed=1, colour=BLUE)
    walker, other = infos(Scene([replace(WALKER, width=40, height=60), passer_by]))
    assert (walker.is_subject, other.is_trusted, other.is_subject) == (True, True, False)


def test_only_bystanders_are_not_searched_for_in_the_whole_frame():
    scene, asked = Scene([WALKER, Thing("person", 4, 4, 12, 28, colour=BLUE)]), set()

    def propagate(prompts, frames, stays_near):
        asked.add((prompts[1][0].segment.box[1], stays_near))
        return Scene.propagate(scene, prompts, frames)

    scene.propagate, scene.refine = propagate, lambda _, *rest: Scene.propagate(scene, *rest)
    scene.proposals()
    assert asked == {(WALKER.top, False), (4, True)}


def test_a_tracker_that_takes_up_a_stranger_is_not_followed():
    stranger = Thing(None, 150, 35, colour=YELLOW, frames=range(24, 36))
    scene = Scene([replace(WALKER, frames=range(14)), stranger], 36)

    def jumping(prompts, frames, stays_near=False):
        for frame, segments in Scene.propagate(scene, prompts, frames):
            yield frame, {1: scene.segment_of(stranger, frame)} if frame >= 24 else segments

    scene.propagate = jumping
    assert scene.labels_of(stranger, scene.proposals()) == {0}


def test_a_thing_that_the_detector_misses_is_found_by_its_motion_and_has_no_name():
    (robot,) = infos(Scene([Thing(None, 60, 35, 50, 50, speed=2)]))
    assert (robot.is_subject, robot.class_name) == (True, None)


def test_an_unsure_box_is_a_nameless_subject_if_it_moves_and_none_if_it_is_still():
    unsure = replace(WALKER, score=0.6)
    assert [(one.is_subject, one.class_name) for one in infos(Scene([unsure]))] == [(True, None)]
    assert not infos(Scene([replace(unsure, speed=0)]))[0].is_subject


@pytest.mark.parametrize(("kind", "count"), [("backpack", 2), ("person", 1)])
def test_what_is_carried_shows_in_front_and_a_piece_does_not(kind, count):
    part = Thing(kind, 73, 45, 18, 20, speed=1, colour=GREEN, score=0.98)
    scene = Scene([WALKER, part])
    tracks = scene.proposals()
    assert tracks.count == count
    assert scene.labels_of(part, tracks) == {count}
    assert all(info.is_subject for info in tracks.info.values())


def test_a_small_thing_within_reach_is_kept_and_a_distant_one_is_not():
    near, far = (Thing("backpack", x, y, 10, 10, 1, GREEN) for x, y in ((100, 98), (4, 106)))
    assert [one.is_subject for one in infos(Scene([WALKER, near, far]))] == [True, True, False]


def test_an_id_outlasts_the_stretches_and_the_detector(short_stretches):
    scene = Scene([Thing("car", 80, 35)], 36)
    detect = scene.detect
    scene.detect = lambda picture: detect(picture).at_least(0 if picture[0, 0, 0] < 12 else 1)
    (car,) = infos(scene)
    assert (car.class_name, sorted(car.frame_confidences)) == ("car", list(range(36)))


@pytest.mark.parametrize(("colour", "count"), [(WALKER.colour, 1), (YELLOW, 2)])
def test_only_the_same_object_comes_back_under_its_id(short_stretches, colour, count):
    first = replace(WALKER, frames=range(10))
    tracks = Scene([first, replace(WALKER, frames=range(38, 48), colour=colour)], 48).proposals()
    assert tracks.count == count
    assert tracks.appearances.sum() == 20


def test_the_background_is_no_subject_while_the_subject_is_away(short_stretches):
    scene = Scene([replace(WALKER, frames=range(11)), Thing("car", 20, 35, colour=GREEN)], 36)
    assert [one.is_subject for one in infos(scene)] == [True, False]


def test_each_shot_has_its_own_subjects():
    still = Thing("car", 20, 35, colour=GREEN, frames=range(12, 24))
    scene = Scene([replace(WALKER, frames=range(12)), still])
    assert [one.is_subject for one in infos(scene, cuts=[12])] == [True, True]
    assert Scene([WALKER]).proposals(cuts=[12]).appearances.tolist() == [0, 12, 12]


@pytest.mark.parametrize("length", [1, 2, 3])
def test_the_shortest_videos(length):
    assert infos(Scene([WALKER], length))[0].is_subject


def test_a_video_with_nothing_in_it():
    tracks = Scene([], 8).proposals()
    assert (tracks.count, len(tracks), np.array(tracks).any()) == (0, 8, False)


@pytest.mark.parametrize("length", [1, 5, 121, 122, 18_000])
def test_stretches_are_bounded_and_meet(length):
    parts = stretches_of(range(7, 7 + length), 6)
    assert (parts[0][0], parts[-1][-1]) == (7, 6 + length)
    assert all(one[-1] == following[0] for one, following in pairwise(parts))
    assert max(map(len, parts)) <= 21


def test_a_track_that_drifts_is_corrected_there_and_nowhere_else():
    scene, asked = Scene([WALKER, Thing(None, 150, 35, colour=BLUE)], 37), []

    def drifting_once(coarse, prompts, frames):
        asked.append(frames)
        for frame, segments in scene.propagate(prompts, frames):
            has_drifted = len(asked) == 1 and 14 <= frame <= 26
            yield frame, {1: scene.segment_of(scene.things[1], frame)} if has_drifted else segments

    scene.refine = drifting_once
    assert scene.labels_of(WALKER, scene.proposals()) == {1}
    assert asked == [range(37), range(13, 30)]


@pytest.mark.parametrize(("score", "starts"), [(0.97, 1), (0.7, 2)])
def test_subjects_start_on_one_frame_if_that_is_nearly_as_good(score, starts):
    scene, prompted = Scene([WALKER, Thing("person", 130, 35, speed=1, colour=BLUE)]), set()

    def sure_of_each_once(picture):
        found = Scene.detect(scene, picture)
        scores = [[1 if scene.detected[-1] == best else score] for best in (6, 18)]
        return replace(found, probabilities=found.probabilities * np.float32(scores))

    def refine(coarse, prompts, frames):
        prompted.update(own[0].frame for own in prompts.values())
        return scene.propagate(prompts, frames)

    scene.detect, scene.refine = sure_of_each_once, refine
    assert all(one.is_subject for one in infos(scene))
    assert len(prompted) == starts


def test_one_of_a_crowd_whom_the_tracker_loses_is_followed_by_the_detector():
    crowd = [Thing("person", 4 + 30 * place, 4, 12, 28, colour=BLUE) for place in range(5)]
    scene = Scene([*crowd, Thing("person", 90, 70, 12, 28)])

    def losing_the_last(prompts, frames, stays_near):
        for frame, segments in Scene.propagate(scene, prompts, frames):
            is_lost = frame != frames[0] and segments[1].box[1] == 70
            yield frame, {1: scene.segment_of(Thing(None, 170, 60), frame)} if is_lost else segments

    scene.propagate, scene.refine = losing_the_last, lambda _, *rest: Scene.propagate(scene, *rest)
    assert all(one.is_trusted and one.class_name == "person" for one in infos(scene))
