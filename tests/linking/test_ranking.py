import numpy as np
import pytest

from deva_ftio.io.datasets.demo import demo_proposals, demo_video
from deva_ftio.stages.linking.link import link
from tests.linking.scenes import Sprite, draw, run


def salient_ids(pictures, ids, **options):
    linked, _ = run(pictures, ids, **options)
    best_first = sorted(linked.subjects, key=lambda label: -linked.saliency[label])
    return linked.tracks.source_ids[best_first].tolist()


@pytest.mark.parametrize("pan", [0, 3])
def test_what_moves_against_the_camera_leads(pan):
    parked, walker = Sprite(1, [(190, 40, 90, 70)], speed=-pan), Sprite(2, [(150, 140, 50, 50)])
    scene = draw(parked, walker, pan=pan)
    assert salient_ids(*scene)[0] == 2
    assert salient_ids(*scene, rank_by_motion=False)[0] == 1


@pytest.mark.parametrize("frames", [1, 8])
def test_a_still_object_is_found_before_sky_and_road(frames):
    pictures, ids = draw(Sprite(1, [(180, 90, 60, 60)], speed=0), frames=frames)
    scenery = np.where(np.arange(240) < 120, 2, 3)[:, None]
    assert salient_ids(pictures, np.where(ids > 0, ids, scenery), oversegmented=False) == [1]


def test_a_speck_is_dropped_only_if_the_tracker_oversegments():
    scene = draw(Sprite(1, [(150, 80, 90, 70)]), Sprite(2, [(20, 60, 10, 10)], speed=0))
    assert salient_ids(*scene) == [1]
    assert salient_ids(*scene, salient_share=0)[:1] == [1]
    assert 2 in salient_ids(*scene, salient_share=0)
    assert salient_ids(*scene, oversegmented=False) == [1, 2]


def test_ground_that_is_cut_into_steady_tiles_is_not_kept_for_being_steady():
    pictures, ids = draw(Sprite(1, [(150, 80, 90, 70)]), frames=4)
    tiles = 10 + np.arange(240)[:, None] // 40 * 11 + np.arange(427) // 40
    kept = salient_ids(pictures, np.where(ids > 0, ids, tiles), oversegmented=False)
    assert kept[0] == 1
    assert len(kept) < 10


def test_each_shot_keeps_its_subject_and_one_of_scenery_keeps_nothing():
    long, short = (
        draw(Sprite(1, [(150, 80, 90, 70)])),
        draw(Sprite(2, [(99, 99, 20, 20)]), frames=3),
    )
    pictures, ids = map(np.concatenate, zip(long, short, draw(frames=3), strict=True))
    assert salient_ids(pictures, ids) == [1]
    assert salient_ids(pictures, ids, cuts=[16, 19]) == [1, 2]


def test_of_two_alike_the_nearer_to_the_centre_leads():
    scene = draw(Sprite(1, [(30, 50, 50, 50)]), Sprite(2, [(170, 100, 45, 45)]), frames=4)
    assert salient_ids(*scene)[0] == 2
    assert salient_ids(*scene, centre_bias=0)[0] == 1


def test_a_close_up_is_kept_though_it_spans_the_picture():
    scene = draw(Sprite(1, [(0, 60, 427, 120)], speed=0), frames=3)
    assert salient_ids(*scene, oversegmented=False) == [1]


def test_the_demos_sky_grass_road_and_specks_are_not_subjects():
    linked = link(demo_proposals(), demo_video().frames)
    kept = set(linked.tracks.source_ids[list(linked.subjects)].tolist())
    assert kept >= {1, 2, 3}
    assert kept.isdisjoint({5, 6, 7, *range(30, 50)})
