import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import deva_ftio
from deva_ftio import FtioError, SelectionSettings, Tracks
from deva_ftio.core.object_info import ObjectInfo
from deva_ftio.io.masks.reader import read_tracks
from deva_ftio.scoring.matching import score_video
from deva_ftio.scoring.results import Scores
from deva_ftio.stages.methods import Clip, MethodSettings, apply_method
from deva_ftio.stages.selection import criterion
from tests.support import load_masks, sample_masks, sample_names, sample_video, save_frames

# 7 is small and always there; 9 is large and seen twice. N + αS is 3 + 0.3α and 2 + 1.6α.
VIDEO = np.array([[[7, 0] + [0] * 8], [[7, 0] + [9] * 8], [[7, 0] + [9] * 8]])


def select(tracks, method="os", **rule):
    return apply_method(Clip(tracks), MethodSettings(method, SelectionSettings(**rule)))


@pytest.mark.parametrize(
    ("rule", "best"),
    [
        ({}, 9),
        ({"alpha": 0.5}, 7),
        ({"criterion": "count"}, 7),
        ({"alpha": 0, "criterion": "size"}, 9),
    ],
)
def test_the_criterion(rule, best):
    assert np.array_equal(deva_ftio.select(VIDEO, max_objects=1, **rule), best == VIDEO)


@given(
    arrays(int, (3, 4, 4), elements=st.integers(0, 8)),
    st.permutations(range(1, 9)),
    st.integers(1, 9),
)
def test_no_more_than_asked_whatever_the_ids(video, ids, most):
    selected = np.asarray(deva_ftio.select(video, max_objects=most))
    assert set(selected.ravel()) - {0} == set(
        range(1, min(most, len(set(video.ravel()) - {0})) + 1)
    )
    assert np.array_equal(selected, deva_ftio.select(np.array([0, *ids])[video], max_objects=most))


def test_keep_and_drop():
    tracks = Tracks.from_frames([[[1, 2, 2, 3, 3, 3]]])
    assert select(tracks, max_objects=2).kept == (3, 2)
    assert select(tracks, max_objects=2, keep=["p1"]).kept == (3, 1)
    assert select(tracks, max_objects=2, drop=["p3"]).kept == (2, 1)
    for rule, message in [({"keep": ["p4"]}, "no p4"), ({"drop": ["2"]}, "not a proposal's name")]:
        with pytest.raises(FtioError, match=message):
            select(tracks, **rule)


def test_an_object_that_keep_displaces_is_named(caplog):
    outcome = select(Tracks.from_frames([[[1, 2, 2, 3, 3, 3]]]), max_objects=2, keep=["p1"])
    assert outcome.reasons == {2: "made room for selection.keep"}
    assert "takes the place of p2" in caplog.text


def test_equation_4():
    tracks = Tracks.from_frames(VIDEO)
    assert criterion(tracks, SelectionSettings(alpha=10)) == pytest.approx([0, 3 + 3, 2 + 16])


def test_no_method_keeps_small_ids_and_numbers_large_ones_as_they_appear():
    frames = [[[9000, 0, 2, 255]], [[9000, 300, 2, 0]]]
    result = select(Tracks.from_frames(frames), "none", max_objects=1).tracks
    assert np.asarray(result).tolist() == [[[1, 0, 2, 255]], [[1, 3, 2, 0]]]
    with pytest.raises(FtioError, match="256 objects"):
        select(Tracks.from_frames([[range(1, 257)]]), "none")


def test_a_source_that_knows_its_objects_is_followed():
    info = {
        1: ObjectInfo("person", saliency=0.1, is_trusted=True),
        2: ObjectInfo("dog", saliency=1, is_trusted=True, is_subject=True),
        3: ObjectInfo("person", saliency=0.5),
    }
    tracks = Tracks.from_frames([[[1, 2, 3]]]).with_info(info)
    assert select(tracks, "ftio_plus", max_objects="salient").tracks.classes == {1: "dog"}
    assert select(tracks, "ftio_plus", max_objects="salient", classes=["Person"]).kept == (1,)
    assert select(tracks, "ftio_plus").kept == (2, 3, 1)


def test_devas_cut_counts_an_object_again_and_first20_does_not():
    tracks = Tracks.from_frames([[[5, 5, 6, 0]], [[5, 5, 6, 0]], [[5, 5, 6, 7]]])
    assert select(tracks, "deva_cut", max_objects=3).tracks[2].tolist() == [[3, 3, 2, 0]]
    assert select(tracks, "first20", max_objects=3).tracks[2].tolist() == [[1, 1, 2, 3]]


@pytest.mark.deva
def test_devas_cut_equals_upstream_on_ties(tmp_path):
    from deva.inference.postprocess_unsup_davis17 import limit_max_id

    random = np.random.default_rng(0)
    colours = random.integers(0, 256, (14, 3), np.uint8)
    folder = save_frames(tmp_path / "in/a", colours[random.integers(0, 14, (5, 3, 4))], "{}.png")
    limit_max_id(tmp_path / "in", tmp_path / "out")
    tracks = read_tracks(sorted(folder.iterdir()), (3, 4))
    assert np.array_equal(select(tracks, "deva_cut").tracks, load_masks(tmp_path / "out/a"))


KNOWN = [
    ("deva_cut", {}, 55.63, 52.39),
    ("first20", {}, 56.98, 52.42),
    ("os", {"criterion": "size"}, 61.57, 58.14),
    ("os", {"alpha": 1}, 62.49, 57.94),
    ("os", {"alpha": 3}, 62.51, 59.66),
    ("os", {"alpha": 5}, 62.51, 59.66),
    ("os", {"alpha": 13}, 62.51, 59.66),
    ("os", {"alpha": 50}, 63.73, 59.66),
]


@pytest.mark.sample
@pytest.mark.parametrize(("column", "proposals"), [(2, "whole"), (3, "parts")])
def test_the_known_answers_of_the_sample(column, proposals):
    videos = map(sample_video, sample_names())
    loaded = [
        (sample_masks(f"proposals/{proposals}", video), video.read_truth()) for video in videos
    ]
    for row in KNOWN:
        scored = (
            score_video(select(tracks, row[0], **row[1]).tracks, truth) for tracks, truth in loaded
        )
        scores = Scores(tuple(one for video in scored for one in video.objects))
        assert scores.j_and_f == pytest.approx(row[column], abs=0.01), row
