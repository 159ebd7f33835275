"""`deva-ftio-guide` with `action=label`, `train` and `evaluate`."""

from collections.abc import Sequence

from msgspec.structs import replace

from deva_ftio.cli.guide.job import Job
from deva_ftio.cli.printing import print_table
from deva_ftio.guidance.model_file import SHIPPED, Model
from deva_ftio.guidance.ranking.selectors import Selectors
from deva_ftio.guidance.training import evaluation
from deva_ftio.guidance.training.folds import LabelledVideo, Labeller, as_labels_file
from deva_ftio.guidance.training.labels import AnnotatedVideo, read_labels
from deva_ftio.guidance.training.tables import TABLES
from deva_ftio.guidance.training.train import train_model, train_selectors
from deva_ftio.networks.backbone import backbone_on
from deva_ftio.outputs.csvs import write_csv
from deva_ftio.outputs.jsons import write_json

LABELS = "labels.json"


def label(job: Job) -> None:
    job.folder.claim([LABELS])
    write_json(job.folder.staging / LABELS, as_labels_file(_labelled_videos(job)))
    job.folder.publish()
    print(f"Labels: {job.folder.path / LABELS}")


def train(job: Job) -> None:
    job.folder.claim([SHIPPED.name])
    model = train_model(_labeller(job), _labelled_videos(job), job.settings.training)
    (job.folder.staging / SHIPPED.name).write_bytes(model.to_bytes())
    job.folder.publish()
    print(f"Use it with model={job.folder.path / SHIPPED.name}")


def evaluate(job: Job) -> None:
    settings, videos = job.settings, job.dataset.videos
    job.folder.claim(f"{name}.csv" for name in TABLES)
    results = {video.name: job.result_for(video) for video in videos} if settings.result else None

    def selectors(seen: Sequence[LabelledVideo], seed: int) -> Selectors:
        if settings.model:
            return Model.load(settings.model).selectors
        return train_selectors(seen, replace(settings.training, seed=settings.training.seed + seed))

    labelled = _labelled_videos(job)
    measured = evaluation.evaluate(
        labelled, selectors, settings.ranking, settings.evaluation, results
    )
    for name, tabulated in TABLES.items():
        if (table := tabulated(measured)).rows:
            write_csv(job.folder.staging / f"{name}.csv", table.header, table.rows)
            print(table.title)
            print_table(table.header, table.rows)
    job.folder.publish()
    folds = len({video.fold for video in labelled})
    print(
        f"{len(measured.video_of_object)} objects in {len(labelled)} videos, "
        f"{'new to the model' if settings.model else f'in {folds} folds'}. "
        f"Intervals are over videos and {settings.evaluation.seeds} seeds."
    )
    print(f"Tables: {job.folder.path}")


def _labeller(job: Job) -> Labeller:
    settings = job.settings
    backbone = backbone_on(settings.hardware)
    return Labeller(backbone, settings.one_shot, settings.ranking.candidates, job.cache)


def _labelled_videos(job: Job) -> list[LabelledVideo]:
    settings = job.settings
    videos = [AnnotatedVideo.read(video) for video in job.dataset.videos]
    known = read_labels(settings.labels, videos) if settings.labels else {}
    if settings.model:
        return _labeller(job).held_out(videos, Model.load(settings.model), known)
    return _labeller(job).cross_validated(videos, settings.evaluation.folds, known)
