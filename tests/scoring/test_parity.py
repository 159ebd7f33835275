"""Our scores against those of each benchmark's own evaluator: see `record_references.py`."""

import shutil
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from deva_ftio import FtioError
from deva_ftio.io.datasets.settings import Davis17Val, Lvos, Mose, OwnVideos, Sav, YouTubeVos
from deva_ftio.outputs.scores import by_name
from deva_ftio.pipeline.scoring import ScoreSettings, score_results
from tests.scoring import benchmarks
from tests.support import SAMPLE, read_json, save_frames

REFERENCES = read_json(Path(__file__).with_name("references.json"))


def score(root, dataset, task=None, results=None):
    settings = ScoreSettings(str(results or root / "results"), dataset, task, workers=1)
    return score_results(settings, root.with_name("out"))


def assert_same(ours, theirs):
    assert ours == {name: pytest.approx(figures, abs=1e-7) for name, figures in theirs.items()}


def means(scored):
    return {one.name: [one.j.mean, one.f.mean] for one in scored.scores[0].objects}


def official_figures(scored):
    named = by_name(scored.scores[0], scored.dataset)
    return {name: [*astuple(one.j), *astuple(one.f)] for name, one in named.items()}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "data"


@pytest.mark.parametrize("task", ["unsupervised", "semi-supervised"])
def test_davis(root, task):
    benchmarks.davis(root, task)
    assert_same(official_figures(score(root, Davis17Val(root), task)), REFERENCES[task])


@pytest.mark.sample
@pytest.mark.parametrize("name", ["rvos", "osvos"])
def test_published_results_on_davis(root, name):
    official, results = read_json(SAMPLE / f"scored/{name}.json"), SAMPLE / "scored" / name
    dataset = Davis17Val(SAMPLE, tuple(folder.name for folder in results.iterdir()))
    expected = {key: [100 * v for v in one.values()] for key, one in official["objects"].items()}
    assert_same(official_figures(score(root, dataset, official["task"], results)), expected)


@pytest.mark.parametrize(("kind", "split"), [(YouTubeVos, "."), (Mose, "train"), (Sav, ".")])
def test_benchmarks_as_they_unpack(root, kind, split):
    getattr(benchmarks, kind().tag)(root)
    assert_same(means(score(root, kind(root / split))), REFERENCES[kind().tag])


def test_lvos(root):
    benchmarks.lvos(root)
    ours = means(score(root, Lvos(root)))
    headline = read_json(root.with_name("out") / "scores.json")["J&F_seen_and_unseen"]
    assert_same(ours | {"J&F_seen_and_unseen": [headline]}, REFERENCES["lvos"])


def test_own_videos_follow_vos_benchmark(root):
    benchmarks.mose(root)
    videos = OwnVideos(path=root / "train/JPEGImages", truth=root / "train/Annotations")
    assert_same(means(score(root, videos, "semi-supervised")), REFERENCES["mose"])


@pytest.mark.parametrize("kind", [YouTubeVos, Mose])
def test_a_split_with_only_first_masks_has_no_score(root, kind):
    getattr(benchmarks, kind().tag)(root)
    for file in sorted((root / "train/Annotations/v01").iterdir())[1:]:
        file.unlink()
    with pytest.raises(FtioError, match="split whose truth is public"):
        score(root, kind(root), "unsupervised")


def test_lvos_needs_its_meta_file(root):
    benchmarks.lvos(root)
    (root / "valid/valid_meta.json").unlink()
    with pytest.raises(FtioError, match=r"valid_meta\.json is missing"):
        score(root, Lvos(root))


def test_in_sav_an_object_may_surround_everything(root):
    wall = np.pad(np.zeros((4, 4), np.uint8), 8, constant_values=255)
    for folder in ("JPEGImages_24fps/a", "Annotations_6fps/a/000", "results/a/000"):
        save_frames(root / folder, [wall] * 3, "{:05}.png")
    assert score(root, Sav(root)).scores[0].j_and_f == 100


def test_sav_needs_the_masks_of_every_object(root):
    benchmarks.sav(root)
    shutil.rmtree(root / "results/v02/000")
    with pytest.raises(FtioError, match=r"v02/000/00002\.png is missing"):
        score(root, Sav(root))
