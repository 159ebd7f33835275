"""Linking on real video."""

from functools import cache

import numpy as np
import pytest

from deva_ftio.core.tracks import Tracks
from deva_ftio.scoring.matching import score_video
from deva_ftio.stages.linking.link import link
from deva_ftio.stages.linking.ranking import salient
from deva_ftio.stages.selection import ranking
from tests.support import sample_masks, sample_names, sample_video

pytestmark = pytest.mark.sample


def best(linked, count):
    return linked.tracks.keep(ranking(linked.tracks, np.array(linked.saliency))[:count])


@cache
def linked_sample(proposals):
    videos = map(sample_video, sample_names())
    return {
        video.name: (
            link(sample_masks(f"proposals/{proposals}", video), video.frames),
            video.read_truth(),
        )
        for video in videos
    }


def scores(results):
    return [one.j_and_f for pair in results for one in score_video(*pair).objects]


@pytest.mark.parametrize("proposals", ["whole", "parts"])
def test_three_objects_or_the_salient_ones_score_above_the_papers_twenty(proposals):
    pairs = linked_sample(proposals).values()
    assert np.mean(scores((best(linked, 3), truth) for linked, truth in pairs)) > 69
    few = [(linked.tracks.keep(salient(linked.saliency)), truth) for linked, truth in pairs]
    assert np.mean(scores(few)) > 69
    assert np.mean([tracks.count for tracks, _ in few]) < 5


@pytest.mark.parametrize("proposals", ["whole", "parts"])
@pytest.mark.parametrize("name", ["horsejump-high", "walking"])
def test_two_objects_that_move_together_stay_two(proposals, name):
    linked, truth = linked_sample(proposals)[name]
    assert min(scores([(best(linked, 2), truth)])) > 88


@pytest.mark.parametrize("cut_background", [False, True])
def test_truth_comes_back(cut_background):
    rows, columns = np.ogrid[:480, :854]
    cells = (10 + rows // 80 * 10 + columns // 86) * cut_background
    results = []
    for video in map(sample_video, sample_names()):
        truth = video.read_truth()
        tracks = Tracks.from_frames(np.where(ids > 0, ids, cells) for ids in truth.tracks)
        results.append((best(link(tracks, video.frames), 20), truth))
    assert np.mean(scores(results)) > 98
