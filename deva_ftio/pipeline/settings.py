"""All that `deva-ftio` takes. `docs/overrides.md` explains each."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field

from deva_ftio.core.settings import Count, NonNegative
from deva_ftio.io.dataset_settings import DatasetSettings, Demo
from deva_ftio.io.files import default_cache_folder
from deva_ftio.networks.hardware import DeviceName, Hardware
from deva_ftio.networks.sam2.settings import RetrackSettings
from deva_ftio.sources.demo import DemoSettings
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.masks import MasksSettings
from deva_ftio.sources.sam2.settings import Sam2Settings
from deva_ftio.stages.methods import Method, MethodSettings

SourceSettings = DemoSettings | MasksSettings | DevaSettings | Sam2Settings


class RunSettings(MethodSettings, frozen=True):
    dataset: DatasetSettings = Demo()
    source: SourceSettings = DemoSettings()
    retrack: Literal["none", "sam2"] = "none"
    retracking: RetrackSettings = RetrackSettings()

    out: Path | None = None
    score: bool = True
    compare: tuple[Method, ...] = ()  # also scored, for the closing table
    report: bool = True
    overlay: bool = False
    youtube_vis: bool = False
    save_proposals: bool = False

    cache: Path | None = field(default_factory=default_cache_folder)
    cache_gigabytes: NonNegative = 20
    workers: Count | None = None  # cores to use; None is all
    ray: Annotated[str, Meta(min_length=1)] | None = None  # the address of a Ray cluster
    device: DeviceName = "auto"
    precision: Literal["full", "mixed"] = "full"

    @property
    def hardware(self) -> Hardware:
        return Hardware(self.device, mixed_precision=self.precision == "mixed")
