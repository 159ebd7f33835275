"""Linking on real video."""

from functools import cache

import numpy as np
import pytest

from deva_ftio.scoring.matching import score_video
from deva_ftio.stages.linking.link import link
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


@pytest.mark.parametrize(("proposals", "least"), [("whole", 73.5), ("parts", 70.6)])
def test_the_few_salient_objects_score_far_above_the_papers_twenty(proposals, least):
    few = [
        (one.tracks.keep(one.subjects), truth) for one, truth in linked_sample(proposals).values()
    ]
    assert np.mean(scores(few)) > least
    assert np.mean([tracks.count for tracks, _ in few]) < 5


@pytest.mark.parametrize("proposals", ["whole", "parts"])
@pytest.mark.parametrize("name", ["horsejump-high", "walking"])
def test_two_objects_that_move_together_stay_two(proposals, name):
    linked, truth = linked_sample(proposals)[name]
    assert min(scores([(best(linked, 2), truth)])) > 88


@pytest.mark.parametrize("name", ["bmx-trees", "libby", "paragliding-launch", "soapbox"])
def test_truth_comes_out_as_it_went_in(name):
    video = sample_video(name)
    truth = video.read_truth().tracks
    linked = link(truth, video.frames)
    assert linked.tracks.digest == truth.digest
    assert len(linked.subjects) == truth.count
