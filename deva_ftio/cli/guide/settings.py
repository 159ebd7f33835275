"""All that `deva-ftio-guide` takes. `docs/guidance.md` explains each."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field

from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.settings import Count, Natural, NonNegative, Settings
from deva_ftio.guidance.settings import (
    EvaluationSettings,
    OneShotSettings,
    RankingSettings,
    TrainingSettings,
)
from deva_ftio.io.dataset_settings import DatasetSettings, Demo
from deva_ftio.io.files import default_cache_folder
from deva_ftio.networks.hardware import DeviceName, Hardware
from deva_ftio.networks.sam2.settings import NetworkSettings


class GuideSettings(Settings, frozen=True):
    action: Literal["rank", "segment", "label", "train", "evaluate"] = "rank"
    dataset: DatasetSettings = Demo()
    model: Path | None = None  # None is the one that is shipped
    result: Path | None = None  # masks from an earlier run
    object: Annotated[int, Meta(ge=1, le=MAX_OBJECTS)] | None = None  # an id in those
    ranking: RankingSettings = RankingSettings()

    mask: Path | None = None  # a PNG, or a folder of PNGs that are named as their frames
    frame: Natural | None = None  # the frame that the PNG shows, unless its name tells
    segmenter: Literal["one_shot", "sam2"] = "one_shot"
    one_shot: OneShotSettings = OneShotSettings()
    sam2: NetworkSettings = NetworkSettings()

    labels: Path | None = None  # an earlier labels.json
    training: TrainingSettings = TrainingSettings()
    evaluation: EvaluationSettings = EvaluationSettings()

    out: Path | None = None
    cache: Path | None = field(default_factory=default_cache_folder)
    cache_gigabytes: NonNegative = 20
    workers: Count | None = None  # cores to use; None is all
    device: DeviceName = "auto"
    precision: Literal["full", "mixed"] = "full"

    @property
    def hardware(self) -> Hardware:
        return Hardware(self.device, mixed_precision=self.precision == "mixed")

    @property
    def given_paths(self) -> dict[str, Path]:
        paths = {key: getattr(self, key) for key in ("model", "result", "mask", "labels")}
        return {key: path for key, path in paths.items() if path}
