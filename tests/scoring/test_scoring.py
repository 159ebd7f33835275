from dataclasses import astuple

import numpy as np
import pytest

import deva_ftio
from deva_ftio.io.dataset_settings import Davis17Val
from deva_ftio.outputs.scores import by_name
from deva_ftio.pipeline.scoring import ScoreSettings, score_results
from deva_ftio.scoring.bootstrap import paired_difference
from deva_ftio.scoring.results import ObjectScore, Scores, Statistics
from tests.support import SAMPLE, read_json, save_frames, save_masks


def test_a_worked_case():
    truth, result = np.zeros((2, 1, 10, 10), int)
    truth[0, :, :4], result[0, :, :8] = 1, 3
    (one,) = deva_ftio.score(result, truth).objects
    assert (one.proposal, one.j.mean, one.f.mean) == (3, 50, 0)
    truth[0, :, 4:8] = 255
    assert deva_ftio.score(result, truth).j_and_f == 100


def test_more_objects_than_the_bits_of_a_word():
    truth = np.arange(1, 101).reshape(1, 10, 10).repeat(4, axis=1).repeat(4, axis=2)
    assert deva_ftio.score(101 - truth, truth).j_and_f == 100


def test_decay_does_not_wrap_past_256_frames():
    assert Statistics.of(np.linspace(1, 0, 1001)).decay == pytest.approx(75)


def test_the_interval_resamples_videos_and_not_objects():
    def scores(*values):
        statistics = [Statistics(value, 0, 0) for value in values]
        return Scores(
            tuple(ObjectScore("aaab"[i], i, 1, s, s, i) for i, s in enumerate(statistics))
        )

    difference = paired_difference(scores(51, 52, 53, 60), scores(50, 50, 50, 50))
    assert (difference.mean, difference.interval) == (4, (2, 10))


@pytest.mark.sample
@pytest.mark.parametrize("name", ["rvos", "osvos"])
def test_published_results_score_as_with_the_official_evaluator(tmp_path, name):
    official, results = read_json(SAMPLE / f"scored/{name}.json"), SAMPLE / "scored" / name
    dataset = Davis17Val(SAMPLE, tuple(folder.name for folder in results.iterdir()))
    _, scores = score_results(
        ScoreSettings(results, dataset, official["task"], workers=1), tmp_path
    )
    assert {one.official_name for one in scores.objects} == set(official["objects"])
    for one in scores.objects:
        expected = [100 * value for value in official["objects"][one.official_name].values()]
        assert [*astuple(one.j), *astuple(one.f)] == pytest.approx(expected, abs=1e-7)


def random_masks(random, shape, ids):
    masks = np.zeros((6, *shape), np.uint8)
    for mask in masks:
        for id_ in ids:
            if random.random() < 0.75:
                top, left = (random.integers(-side // 3, side) for side in shape)
                rows, columns = np.ogrid[: shape[0], : shape[1]]
                mask[np.hypot(rows - top, columns - left) < random.integers(1, max(shape) // 2)] = (
                    id_
                )
        mask[random.random(shape) < 0.002] = 0
    return masks


@pytest.mark.official
@pytest.mark.parametrize("task", ["unsupervised", "semi-supervised"])
@pytest.mark.parametrize("seed", range(20))
def test_random_cases_score_as_with_the_official_evaluator(tmp_path, task, seed):
    from davis2017.evaluation import DAVISEvaluation

    random = np.random.default_rng(seed)
    shape = tuple(random.integers(4, 400 if seed % 4 == 0 else 40, 2))
    truth = random_masks(random, shape, [1, 255, 3, 4][: 2 + seed % 3])
    truth[0, -1, -1] = 1 + 2 * (seed % 2)
    highest = truth[0][truth[0] != 255].max()
    ids = [1, 3, 4, 9, 20][: seed % 6] if task == "unsupervised" else range(1, highest + 1)
    root, results = tmp_path / "davis", tmp_path / "results"
    save_masks(results / "a", random_masks(random, shape, ids))
    save_frames(root / "JPEGImages/480p/a", np.zeros((6, *shape, 3), np.uint8))
    for folder in ("Annotations", "Annotations_unsupervised"):
        save_masks(root / folder / "480p/a", truth)
    (root / "ImageSets/2017").mkdir(parents=True)
    (root / "ImageSets/2017/val.txt").write_text("a\n")

    official = DAVISEvaluation(str(root), task, "val").evaluate(str(results))
    dataset, scores = score_results(
        ScoreSettings(results, Davis17Val(root), task), tmp_path / "out"
    )
    theirs = np.array([official[measure][part] for measure in "JF" for part in "MRD"]).T
    ours = [[*astuple(one.j), *astuple(one.f)] for one in by_name(scores, dataset).values()]
    assert np.array(ours) == pytest.approx(100 * theirs, abs=1e-9)
