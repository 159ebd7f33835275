"""`deva-ftio-guide` with `action=label`, `train` and `evaluate`."""

from collections.abc import Sequence

from msgspec.structs import replace

from deva_ftio.cli.guide.job import Job
from deva_ftio.cli.printing import print_table
from deva_ftio.guidance import evaluation
from deva_ftio.guidance.backbone import backbone_on
from deva_ftio.guidance.label_file import read_labels, write_labels
from deva_ftio.guidance.labels import AnnotatedVideo
from deva_ftio.guidance.model import SHIPPED, Model
from deva_ftio.guidance.selectors import Selectors
from deva_ftio.guidance.study import Case, Study
from deva_ftio.guidance.tables import TABLES
from deva_ftio.guidance.training import train_model, train_selectors
from deva_ftio.outputs.csvs import write_csv

LABELS = "labels.json"


def label(job: Job) -> None:
    job.folder.claim([LABELS])
    write_labels(job.folder.staging / LABELS, _cases(job))
    job.folder.publish()
    print(f"Labels: {job.folder.path / LABELS}")


def train(job: Job) -> None:
    job.folder.claim([SHIPPED.name])
    model = train_model(_study(job), _cases(job), job.settings.training)
    (job.folder.staging / SHIPPED.name).write_bytes(model.to_bytes())
    job.folder.publish()
    print(f"Use it with model={job.folder.path / SHIPPED.name}")


def evaluate(job: Job) -> None:
    settings, videos = job.settings, job.dataset.videos
    job.folder.claim(f"{name}.csv" for name in TABLES)
    results = {video.name: job.result_for(video) for video in videos} if settings.result else None

    def selectors(seen: Sequence[Case], seed: int) -> Selectors:
        if settings.model:
            return Model.load(settings.model).selectors
        return train_selectors(seen, replace(settings.training, seed=settings.training.seed + seed))

    cases = _cases(job)
    measured = evaluation.evaluate(cases, selectors, settings.ranking, settings.evaluation, results)
    for name, tabulated in TABLES.items():
        if (table := tabulated(measured)).rows:
            write_csv(job.folder.staging / f"{name}.csv", table.header, table.rows)
            print(table.title)
            print_table(table.header, table.rows)
    job.folder.publish()
    folds = len({case.fold for case in cases})
    print(
        f"{len(measured.videos)} objects in {len(cases)} videos, "
        f"{'new to the model' if settings.model else f'in {folds} folds'}. "
        f"Intervals are over videos and {settings.evaluation.seeds} seeds."
    )
    print(f"Tables: {job.folder.path}")


def _study(job: Job) -> Study:
    settings = job.settings
    backbone = backbone_on(settings.hardware)
    return Study(backbone, settings.one_shot, settings.ranking.candidates, job.cache)


def _cases(job: Job) -> list[Case]:
    settings = job.settings
    videos = [AnnotatedVideo.read(video) for video in job.dataset.videos]
    known = read_labels(settings.labels, videos) if settings.labels else {}
    if settings.model:
        return _study(job).held_out(videos, Model.load(settings.model), known)
    return _study(job).cross_validated(videos, settings.evaluation.folds, known)
