"""All that is checked and fetched before the long work of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from deva_ftio.core.edits import Add, Fix
from deva_ftio.core.errors import FtioError, missing_extra, refuse_if
from deva_ftio.core.truth import Task
from deva_ftio.io.datasets import catalogue
from deva_ftio.io.edits_file import EditsFile, read_edits
from deva_ftio.io.video import Dataset
from deva_ftio.networks.detector import weights as detector_weights
from deva_ftio.outputs.folder import refuse_inside
from deva_ftio.pipeline.edit_checks import checked_edits
from deva_ftio.pipeline.proposals import Proposals, make_source
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.sources.base import Source
from deva_ftio.sources.none import NoneSettings
from deva_ftio.stages.selection import label_of


@dataclass(frozen=True)
class Plan:
    settings: RunSettings
    dataset: Dataset
    source: Source
    # By video, proposals that are at hand already, so that the source need not give them again.
    proposals: Mapping[str, Proposals] = field(default_factory=dict)
    edits: EditsFile = EditsFile()

    @property
    def has_network_after_source(self) -> bool:
        edits = (edit for video in self.edits.edits.values() for edit in video)
        has_prompts = any(isinstance(edit, Add | Fix) for edit in edits)
        return self.settings.classifies or self.settings.retrack != "none" or has_prompts

    @property
    def inputs(self) -> tuple[Path, ...]:
        detector = detector_weights.weights_of(self.settings.detector).local_folder
        return (*self.dataset.inputs, *self.source.inputs, *filter(None, [detector]))


def make_plan(settings: RunSettings) -> Plan:
    task: Task | None = "unsupervised" if settings.score else None
    source = make_source(settings)
    problems = catalogue.missing(settings.dataset, task) + source.missing()
    if settings.retrack == "sam2":
        from deva_ftio.networks.sam2.weights import missing

        problems += missing(settings.retracking)
    if settings.classifies:
        problems += detector_weights.missing(settings.detector)
    if settings.ray:
        problems += missing_extra("ray", "ray")
    refuse_if(list(dict.fromkeys(problems)))
    if settings.selection.classes and not isinstance(settings.source, NoneSettings):
        classes = detector_weights.known_classes(settings.selection.classes, settings.detector)
        rule = structs.replace(settings.selection, classes=classes)
        settings = structs.replace(settings, selection=rule)
    edits = read_edits(settings.edits) if settings.edits else EditsFile()

    dataset = catalogue.open_dataset(settings.dataset, task)
    plan = Plan(settings, dataset, source)
    for override in ("out", "cache"):
        if folder := getattr(settings, override):
            refuse_inside(folder, plan.inputs, override)
    _check_names(settings, dataset)
    source.prepare(dataset.videos)
    return replace(plan, edits=checked_edits(edits, settings, dataset, source))


def _check_names(settings: RunSettings, dataset: Dataset) -> None:
    videos = [video.name for video in dataset.videos]
    for name in settings.selection.names:
        video, _, proposal = name.rpartition("/")
        label_of(proposal)
        if video not in videos and (video or len(videos) > 1):
            raise FtioError(
                f"{name} in selection.keep, drop or only names no video of this run; "
                f"write it as {videos[0]}/{proposal}."
            )
