import shutil
import tracemalloc

import numpy as np
import pytest

import deva_ftio
from deva_ftio import FtioError, Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.datasets.settings import Davis17Val, OwnVideos
from deva_ftio.pipeline.scoring import ScoreSettings, score_results
from deva_ftio.scoring import measures
from deva_ftio.scoring.bootstrap import paired_difference, resampled_means
from deva_ftio.scoring.matching import score_video
from deva_ftio.scoring.results import ObjectScore, Scores, Statistics
from tests.support import command, load_masks, moving_box, read_json, save_frames, save_masks

PICTURES, MASKS = moving_box(8, (40, 60), size=10)
MASKS[:, 30:38, 5:25] = 2
BOX = np.uint8(MASKS == 1)
SEMI = "semi-supervised"


def test_a_worked_case():
    truth, result = np.zeros((2, 1, 10, 10), int)
    truth[0, :, :4], result[0, :, :8] = 1, 3
    (one,) = deva_ftio.score(result, truth).objects
    assert (one.proposal, one.j.mean, one.f.mean) == (3, 50, 0)
    truth[0, :, 4:8] = 255
    assert deva_ftio.score(result, truth).j_and_f == 100


def test_a_proposal_that_two_objects_want_goes_where_the_sum_is_highest():
    truth, result = np.zeros((2, 1, 20, 200), int)
    truth[..., :60], truth[..., 60:100] = 1, 2
    result[..., :25], result[..., 25:100] = 7, 9
    assert [one.proposal for one in deva_ftio.score(result, truth).objects] == [7, 9]


def test_a_memo_spares_the_frames_that_a_result_shares_under_other_ids(monkeypatch):
    truth, memo = Truth(Tracks.from_frames(MASKS), tuple(range(8)), {1: 1, 2: 2}), {}
    first = np.roll(MASKS, 2, axis=2)
    second = np.array([0, 3, 1])[first]
    second[5, :20], second[6, 0, :9] = 0, 2
    results = [Tracks.from_frames(one).with_source_ids() for one in (first, second)]
    expected = [score_video(one, truth) for one in results]
    measured, boundary_accuracy = [], measures._boundary_accuracy
    monkeypatch.setattr(
        measures, "_boundary_accuracy", lambda *all: measured.append(1) or boundary_accuracy(*all)
    )
    assert [score_video(one, truth, memo=memo) for one in results] == expected
    assert len(measured) == 8 + 2


def test_more_objects_than_the_bits_of_a_word():
    truth = np.arange(1, 101).reshape(1, 10, 10).repeat(4, axis=1).repeat(4, axis=2)
    assert deva_ftio.score(101 - truth, truth).j_and_f == 100


def test_foreground_iou_charges_for_scenery_pools_frames_and_averages_videos():
    truth, result = np.zeros((2, 2, 10, 10), int)
    truth[0, :2], truth[1, :6], truth[:, 9] = 1, 1, 255
    result[:] = truth == 1
    result[0, 8:] = 2
    scores = deva_ftio.score(result, truth)
    assert (scores.j_and_f, scores.foreground_iou) == (100, pytest.approx(100 * 80 / 90))
    both = Scores.joined([scores, Scores((), {"other": 0})])
    assert both.foreground_iou == pytest.approx(50 * 80 / 90)


def test_memory_does_not_hold_every_pair_in_every_frame():
    frame = np.arange(1, 201).reshape(10, 20).repeat(4, axis=0).repeat(4, axis=1)
    tracks = Tracks.from_frames([frame] * 100)
    tracemalloc.start()
    assert deva_ftio.score(tracks, tracks).j_and_f == 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 200 * 200 * 8  # one dense table of J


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


def test_seeds_are_resampled_too():
    assert set(resampled_means([[0, 0], [4, 4]], [0, 1])) == {0, 2, 4}


def flat(masks):
    return lambda folder: save_frames(folder, masks, "{:05}.png")


def apart(**masks):
    return lambda folder: [flat(255 * np.uint8(one))(folder / n[1:]) for n, one in masks.items()]


@pytest.fixture
def score(tmp_path):
    def score(save_results, save_truth, task=None):
        save_results(tmp_path / "results/clip")
        save_truth(tmp_path / "truth/clip")
        videos = OwnVideos(path=save_frames(tmp_path / "clip", PICTURES), truth=tmp_path / "truth")
        settings = ScoreSettings(str(tmp_path / "results"), videos, task, workers=1)
        return score_results(settings, tmp_path / "out").scores[0].j_and_f

    return score


LARGE = np.uint16([0, 1001, 2001])[MASKS]
FROM_ZERO = apart(_000=MASKS == 1, _001=MASKS == 2)
OVERLAPPING = apart(_person=MASKS > 0, _hand=MASKS == 2)
SAME_OBJECTS = {
    "white truth": (flat(BOX), flat(255 * BOX)),
    "white truth in RGB": (flat(BOX), flat(np.stack([255 * BOX] * 3, axis=3))),
    "white truth in 16 bits": (flat(255 * BOX), flat(np.uint16(65535) * BOX)),
    "white result": (flat(BOX.astype(bool)), flat(BOX)),
    "grey ids in RGB": (flat(np.stack([MASKS] * 3, axis=3)), flat(MASKS)),
    "large ids": (flat(LARGE), flat(LARGE)),
    "folders from 0 as truth": (flat(MASKS), FROM_ZERO),
    "folders from 0 as results": (FROM_ZERO, flat(MASKS)),
    "folders with their ids": (apart(_003=MASKS == 1, _006=MASKS == 2), flat(3 * MASKS)),
    "objects that overlap": (OVERLAPPING, OVERLAPPING),
}


@pytest.mark.parametrize("task", ["unsupervised", SEMI])
@pytest.mark.parametrize("kind", SAME_OBJECTS)
def test_the_same_objects_in_other_forms_score_in_full(score, kind, task):
    assert score(*SAME_OBJECTS[kind], task) == 100


def test_a_missing_object_folder_shifts_no_id(score):
    assert score(apart(_001=MASKS == 2, _004=BOX), FROM_ZERO, SEMI) == 50


def test_an_object_that_is_gone_after_the_first_frame_is_not_scored(score):
    assert score(flat(MASKS), flat(np.concatenate([MASKS[:1], BOX[1:]])), SEMI) == 100


def test_frames_before_an_object_enters_earn_nothing(score):
    assert score(flat(BOX), flat(np.concatenate([BOX[:5], MASKS[5:]])), SEMI) == 50


@pytest.mark.parametrize("result", [np.uint8([0, 2, 1])[MASKS], np.uint8([0, 3, 4])[MASKS]])
def test_the_semi_supervised_task_matches_nothing(score, result):
    assert score(flat(result), flat(MASKS), SEMI) == 0


@pytest.mark.parametrize("task", ["unsupervised", SEMI])
def test_truth_without_an_object_gives_no_score(score, task):
    with pytest.raises(FtioError, match="holds no object"):
        score(flat(MASKS), flat(0 * MASKS), task)


def test_shades_are_not_scored_against_ids(score):
    with pytest.raises(FtioError, match=r"results/clip: .*none of the truth's"):
        score(flat(MASKS), flat(100 * MASKS), SEMI)


def test_the_limit_is_on_the_number_of_ids(score):
    many = np.arange(300, dtype=np.uint16).reshape(1, 10, 30).repeat(4, 1).repeat(2, 2).repeat(8, 0)
    with pytest.raises(FtioError, match="299 ids, and the limit is 255"):
        score(flat(many), flat(MASKS))


def test_davis_keeps_its_limit_of_ids(davis, tmp_path):
    save_masks(davis / "proposals/bee", 3 * load_masks(davis / "proposals/bee"))
    with pytest.raises(FtioError, match=r"bee has the id 42.*up to 20"):
        score_results(ScoreSettings(str(davis / "proposals"), Davis17Val(davis)), tmp_path / "out")


def test_comparing_runs(davis, tmp_path):
    better = shutil.copytree(davis / "Annotations_unsupervised/480p", tmp_path / "run é (2)")
    save_masks(better / "cat", 0 * load_masks(better / "cat"))
    shutil.make_archive(tmp_path / "first", "zip", davis, "proposals")
    overrides = "results=[first.zip,run é (2)/]", f"dataset.root={davis}", "out=out", "workers=2"
    printed = command("score", *overrides, cwd=tmp_path).stdout
    comparison = read_json(tmp_path / "out/comparison.json")
    (first, second), (change,) = comparison["runs"], comparison["differences"]
    assert second["J&F"] == second["foreground_iou"] == pytest.approx(200 / 3)
    assert change["difference"] == pytest.approx(second["J&F"] - first["J&F"])
    assert change["interval"][0] < change["difference"] < 0 < change["interval"][1]
    assert {one["video"] for one in change["gained"]} == {"ant", "bee"}
    assert [(one["video"], one["after"]) for one in change["lost"]] == [("cat", 0)]
    assert f"run é (2) against first.zip: {change['difference']:+.2f} J&F" in printed
