"""`deva-ftio-guide`: which frame to annotate, and the video's masks from that frame."""

from pathlib import Path

from deva_ftio.cli.app import launch
from deva_ftio.cli.guide.job import Job
from deva_ftio.cli.guide.settings import GuideSettings
from deva_ftio.core.errors import refuse_if
from deva_ftio.core.threads import cores, set_thread_budget
from deva_ftio.core.truth import Task
from deva_ftio.guidance import api
from deva_ftio.io.datasets import catalogue
from deva_ftio.networks.hardware import memory_errors
from deva_ftio.networks.sam2 import weights as sam2
from deva_ftio.outputs.folder import open_out, refuse_inside

# The overrides that only some actions read. Given to another, they would be ignored in silence.
_READ_BY = {
    "model": ("rank", "segment", "label", "evaluate"),
    "result": ("rank", "segment", "evaluate"),
    "object": ("rank", "segment"),
    "mask": ("segment",),
    "frame": ("segment",),
    "segmenter": ("segment",),
    "labels": ("train", "evaluate"),
}


def main() -> None:
    launch("guide", GuideSettings, run_guide)


def run_guide(settings: GuideSettings, out: Path) -> None:
    task: Task | None = None if settings.action in ("rank", "segment") else "semi-supervised"
    refuse_if([*_problems(settings), *catalogue.missing(settings.dataset, task)])
    dataset = catalogue.open_dataset(settings.dataset, task)
    inputs = (*dataset.inputs, *settings.given_paths.values())
    if settings.cache:
        refuse_inside(settings.cache, inputs, "cache")
    with open_out(out, f"guide-{settings.action}", inputs) as folder:
        _act(Job(settings, dataset, folder, settings.open_cache()))


@memory_errors()
def _act(job: Job) -> None:
    from deva_ftio.cli.guide.ranking import rank
    from deva_ftio.cli.guide.segmenting import segment
    from deva_ftio.cli.guide.training import evaluate, label, train

    _use_threads(job.settings.workers or cores())
    actions = {action.__name__: action for action in (rank, segment, label, train, evaluate)}
    actions[job.settings.action](job)
    job.cache.trim()


def _use_threads(threads: int) -> None:
    import torch

    set_thread_budget(threads)
    torch.set_num_threads(threads)


def _problems(settings: GuideSettings) -> list[str]:
    problems, defaults = api.missing(), GuideSettings()
    for key, actions in _READ_BY.items():
        if settings.action not in actions and getattr(settings, key) != getattr(defaults, key):
            problems.append(f"action={settings.action} takes no {key}; add action={actions[0]}.")
    for key, path in settings.given_paths.items():
        if not path.exists():
            problems.append(f"{path} does not exist; check {key}=.")
    if settings.action == "rank" and (settings.result is None) != (settings.object is None):
        problems.append("To rank for one object, give both result=DIR and its id there, object=N.")
    if settings.action == "segment" and settings.mask is None:
        problems.append("action=segment needs mask=: a PNG of the object, white on black.")
    if settings.segmenter == "sam2":
        problems += sam2.missing(settings.sam2)
    return problems
