"""All that `deva-ftio-review` takes. The run's own settings come from its `run.json`."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from deva_ftio.core.settings import Settings
from deva_ftio.networks.hardware import DeviceName


class ReviewSettings(Settings, frozen=True):
    out: Path | None = None  # the run's folder; it may be given without out=
    port: Annotated[int, Meta(ge=0, le=65535)] = 0  # on 127.0.0.1; 0 is any free one
    browser: bool = True  # open the page in the default browser

    video: Path | None = None  # where the run's dataset.path or dataset.root is now
    truth: Path | None = None  # where the run's dataset.truth is now
    proposals: Path | None = None  # where the run's source.path is now
    cache: Path | None = None  # where the run's cache is now
    device: DeviceName | None = None  # in place of the run's
    from_masks: bool = False  # start from the run's masks, which needs no source and no cache
