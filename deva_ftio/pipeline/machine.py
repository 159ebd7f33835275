"""The overrides that say where a command works and with what, which several commands share."""

from pathlib import Path
from typing import Literal

from msgspec import field

from deva_ftio.core.settings import Count, NonNegative, Settings
from deva_ftio.io.cache import Cache
from deva_ftio.io.files import default_cache_folder
from deva_ftio.networks.hardware import DeviceName, Hardware


class MachineSettings(Settings, frozen=True):
    out: Path | None = None  # the folder for the results; null is outputs/<date>/<time>
    cache: Path | None = field(default_factory=default_cache_folder)  # its folder; null is none
    cache_gigabytes: NonNegative = 20  # the cache's size limit
    workers: Count | None = None  # cores to use; null is all
    device: DeviceName = "auto"  # cpu, mps, cuda or cuda:1; auto is CUDA if there is one
    precision: Literal["full", "mixed"] = "full"  # of networks; mixed is 16 bits where native

    @property
    def hardware(self) -> Hardware:
        return Hardware(self.device, mixed_precision=self.precision == "mixed")

    def open_cache(self) -> Cache:
        return Cache(self.cache, self.cache_gigabytes)
