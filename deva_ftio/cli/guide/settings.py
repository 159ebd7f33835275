"""All that `deva-ftio-guide` takes. `docs/guidance.md` explains each."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.settings import Natural
from deva_ftio.guidance.settings import (
    EvaluationSettings,
    OneShotSettings,
    RankingSettings,
    TrainingSettings,
)
from deva_ftio.io.datasets.settings import DatasetSettings, Demo
from deva_ftio.networks.sam2.settings import TrackerSettings
from deva_ftio.pipeline.machine import MachineSettings


class GuideSettings(MachineSettings, frozen=True):
    action: Literal["rank", "segment", "label", "train", "evaluate"] = "rank"  # what to do
    dataset: DatasetSettings = Demo()
    model: Path | None = None  # a file from action=train; null is the one that is shipped
    result: Path | None = None  # the out of an earlier run, whose masks are ranked for or added to
    # the id in result to rank for, or the id of the first drawn object; null is the next free one
    object: Annotated[int, Meta(ge=1, le=MAX_OBJECTS)] | None = None
    ranking: RankingSettings = RankingSettings()

    mask: Path | None = None  # the drawing: a PNG, or a folder of PNGs named as their frames
    frame: Natural | None = None  # the frame that the PNG shows; null goes by its name
    segmenter: Literal["one_shot", "sam2"] = "one_shot"  # what segments the other frames
    one_shot: OneShotSettings = OneShotSettings()
    sam2: TrackerSettings = TrackerSettings(stride=1)

    labels: Path | None = None  # a labels.json from action=label; null makes the labels
    training: TrainingSettings = TrainingSettings()
    evaluation: EvaluationSettings = EvaluationSettings()

    @property
    def given_paths(self) -> dict[str, Path]:
        paths = {key: getattr(self, key) for key in ("model", "result", "mask", "labels")}
        return {key: path for key, path in paths.items() if path}
