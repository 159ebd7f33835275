import numpy as np
import pytest

pytest.importorskip("timm")

import torch

import deva_ftio
from deva_ftio.core.errors import FtioError
from deva_ftio.guidance.model_file import SHIPPED, Model
from deva_ftio.guidance.one_shot.segmenter import OneShotSegmenter, upsampled
from deva_ftio.guidance.settings import EvaluationSettings, OneShotSettings, TrainingSettings
from deva_ftio.guidance.training import labels as labelling
from deva_ftio.guidance.training.evaluation import Evaluation, evaluate, nested_choice
from deva_ftio.guidance.training.folds import Labeller, as_labels_file
from deva_ftio.guidance.training.labels import AnnotatedVideo, performance, read_labels
from deva_ftio.guidance.training.tables import TABLES
from deva_ftio.guidance.training.train import fit_blend, train_selectors
from deva_ftio.io.cache import Cache
from deva_ftio.io.datasets.catalogue import open_dataset
from deva_ftio.io.datasets.settings import OwnVideos
from deva_ftio.networks.backbone import backbone_on
from deva_ftio.networks.hardware import Hardware
from deva_ftio.outputs.jsons import write_json
from deva_ftio.scoring.bootstrap import resampled_means
from tests.guidance.clips import SHAPE, moving_disc, write_clip

pytestmark = pytest.mark.guide


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    root = tmp_path_factory.mktemp("clips")
    for seed, name in enumerate("abc"):
        write_clip(root, name, *moving_disc(3, seed))
    dataset = open_dataset(OwnVideos(path=root / "frames", truth=root / "truth"))
    return [AnnotatedVideo.read(video) for video in dataset.videos]


@pytest.fixture(scope="module")
def labeller(tmp_path_factory):
    cache = Cache(tmp_path_factory.mktemp("labeller"))
    return Labeller(backbone_on(Hardware("cpu")), OneShotSettings(size=96), cache=cache)


@pytest.fixture(scope="module")
def labelled(labeller, videos):
    return labeller.cross_validated(videos[::-1], 2, {})


def test_a_label_is_the_scorers_j_plus_f_after_fine_tuning_on_the_frame(labelled):
    video = labelled[0]
    truth = video.annotated.objects[1]
    logits = video.segmenter.logits(video.annotated.video.frames, [{2: truth[2] > 0}])
    scores = deva_ftio.score([upsampled(maps[0], SHAPE) > 0 for maps in logits], truth)
    assert video.labels.shape == (1, 3)
    assert 100 * video.labels[0, 2] == pytest.approx(2 * scores.j_and_f, abs=0.1)
    assert scores.j_and_f > 60


def test_labelling_takes_up_where_it_stopped(labelled, monkeypatch):
    video, scored = labelled[0], []
    measure = labelling._j_plus_f
    monkeypatch.setattr(OneShotSegmenter, "batch_size", 1)
    monkeypatch.setattr(labelling, "_j_plus_f", lambda *frame: scored.append(1) or measure(*frame))
    performance(video.annotated, video.segmenter, [(0,), (1,)])
    scored.clear()
    labels = performance(video.annotated, video.segmenter, [(0,), (1,), (2,)])
    assert len(scored) == 3  # the frames, for the one fine-tuning that was left
    np.testing.assert_allclose(labels, video.labels, atol=1e-3)


def test_no_video_is_scored_by_a_parent_or_a_selector_that_saw_it(labeller, videos, labelled):
    a, b, c = videos
    assert [(video.name, video.fold) for video in labelled] == [("a", 0), ("b", 1), ("c", 0)]
    for video, others in zip(labelled, ([b], [a, c], [b]), strict=True):
        assert video.segmenter.parent.digest == labeller.parent(others).digest
        assert video.features.parent is video.segmenter.parent
    assert labelled[0].segmenter.parent.digest != labelled[1].segmenter.parent.digest
    used = set()

    class Spy:
        def __init__(self, seen, seed):
            self.seen, self.networks = seen, {}

        def rank(self, features, settings):
            (name,) = (video.name for video in labelled if video.features is features)
            used.add((name, *(video.name for video in self.seen)))
            return np.arange(3)

    evaluate(labelled, Spy, settings=EvaluationSettings(ks=()))
    assert used == {("a", "b"), ("b", "a", "c"), ("c", "b")}


def test_the_rows_lie_between_their_bounds(labelled):
    def train(seen, seed):
        return train_selectors(seen, TrainingSettings(variants=()))

    results = {video.name: video.annotated.objects[1] for video in labelled}
    settings = EvaluationSettings(seeds=1, ks=(2,))
    rows = evaluate(labelled, train, settings=settings, results=results).selectors
    assert rows["last"].tolist() == [[video.labels[0, 2] for video in labelled]]
    assert "coverage with result" in rows
    assert all(((rows["worst"] <= row) & (row <= rows["best"])).all() for row in rows.values())


def test_labels_are_read_back_and_checked(tmp_path, videos, labelled):
    write_json(tmp_path / "labels.json", as_labels_file(labelled[:2]))
    assert np.array_equal(
        read_labels(tmp_path / "labels.json", videos[:2])["b"], labelled[1].labels
    )
    with pytest.raises(FtioError, match="each object of c"):
        read_labels(tmp_path / "labels.json", videos)


def test_the_blend_finds_the_cue_that_matters():
    tables = list(np.random.default_rng(0).normal(size=(6, 50, 4)))
    weights = fit_blend(tables, [1 + 0.1 * table[:, 2][None] for table in tables])
    assert weights[2] > 0.6 > 0.1 > abs(np.delete(weights, 2)).max()


def test_a_selector_that_wins_by_one_video_gains_nothing_when_nested():
    scores = {"lucky": np.array([[9.0, 0, 0]]), "steady": np.array([[1.0, 1, 1]])}
    assert nested_choice(scores, np.arange(3)).tolist() == [[1, 0, 0]]


def test_the_table_by_hand():
    rows = {"best": [1.0, 1.6, 1.9], "ours": [0.8, 1.2, 1.6], "middle": [0.6, 1.0, 1.4]}
    scores = {name: np.array([row]) for name, row in rows.items()}
    table = TABLES["selectors"](Evaluation(np.arange(3), scores, {}, {}, {}))
    ours = dict(zip(table.header, table.rows[1], strict=True))
    assert ours["range"] == "80.0 to 160.0"
    keys = ("mean", "median", "coef. of variation", "closed (%)")
    assert [ours[key] for key in keys] == pytest.approx([120, 120, 0.2722, 40], abs=1e-3)


def test_intervals_resample_whole_videos_and_seeds():
    assert set(resampled_means(np.array([[0.0, 2, 1]]), np.array([0, 0, 1]))) == {1}
    assert set(resampled_means(np.array([[0.0], [2.0]]), np.array([0]))) == {0, 1, 2}


def test_the_shipped_model_is_small_in_half_precision_and_survives_a_round_trip():
    from safetensors.torch import load_file

    assert SHIPPED.stat().st_size < 3e6
    assert {tensor.dtype for tensor in load_file(SHIPPED).values()} == {torch.float16}
    assert Model.load().to_bytes() == SHIPPED.read_bytes()


@pytest.mark.parametrize("content", [b"", b"not a model" * 9])
def test_other_files_are_no_model(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(FtioError, match="action=train"):
        Model.load(tmp_path / "model")
