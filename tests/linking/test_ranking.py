import numpy as np
import pytest

from deva_ftio.stages.linking.ranking import salient
from deva_ftio.stages.linking.settings import LinkingSettings
from tests.linking.scenes import Sprite, draw, run


def salient_ids(pictures, ids, **settings):
    linked, _ = run(pictures, ids, **settings)
    return linked.tracks.source_ids[salient(linked.saliency)].tolist()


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
    assert salient_ids(pictures, np.where(ids > 0, ids, scenery))[0] == 1


def test_salient_keeps_those_near_the_best_and_breaks_ties_by_label():
    assert salient((0, 0.5, 0.01, 1, 0.5)) == [3, 1, 4]
    assert salient((0, 0.5, 0, 1), LinkingSettings(salient_share=0)) == [3, 1]
    assert salient((0,)) == []
