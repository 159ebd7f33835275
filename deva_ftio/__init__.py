"""Select, repair and score the object tracks of DEVA and other video trackers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deva_ftio.api import (
        apply_edits,
        ftio,
        ftio_plus,
        make_consistent,
        score,
        segment_video,
        select,
    )
    from deva_ftio.core.errors import FtioError
    from deva_ftio.core.tracks import Tracks
    from deva_ftio.guidance.api import rank_frames
    from deva_ftio.guidance.settings import RankingSettings
    from deva_ftio.stages.consistency.settings import ConsistencySettings
    from deva_ftio.stages.linking.settings import LinkingSettings
    from deva_ftio.stages.selection import SelectionSettings

__version__ = "0.2.0"

__all__ = [
    "ConsistencySettings",
    "FtioError",
    "LinkingSettings",
    "RankingSettings",
    "SelectionSettings",
    "Tracks",
    "apply_edits",
    "ftio",
    "ftio_plus",
    "make_consistent",
    "rank_frames",
    "score",
    "segment_video",
    "select",
]


def __getattr__(name: str) -> Any:
    """Load the API when it is first used, so that importing the package is instant."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "guidance.api" if name in ("rank_frames", "RankingSettings") else "api"
    return getattr(import_module(f"deva_ftio.{module}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
