"""Edits on masks and pictures that are in memory, with no cache."""

from collections.abc import Collection, Iterable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from deva_ftio.core.edits import Edit
from deva_ftio.core.errors import FtioError, refuse_if
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.edit_forms import parse_edits
from deva_ftio.io.edits_file import read_edits
from deva_ftio.networks.sam2 import weights
from deva_ftio.networks.sam2.settings import TrackerSettings
from deva_ftio.pipeline.edit_checks import check_made_for
from deva_ftio.stages.edits.geometry import Geometry
from deva_ftio.stages.edits.propagation import propagate
from deva_ftio.stages.edits.replay import Replay
from deva_ftio.stages.outcome import Outcome

if TYPE_CHECKING:
    from deva_ftio.networks.sam2.tracker import Tracker


def edit_arrays(
    proposals: Tracks,
    automatic: Outcome,
    edits: Iterable[object] | str | PathLike[str],
    pictures: Pictures | None,
    cuts: Collection[int],
) -> Outcome:
    @cache
    def tracker() -> "Tracker":
        if pictures is None:
            raise FtioError("add and fix track the object through the video; give the pictures.")
        refuse_if(weights.missing(TrackerSettings()))
        from deva_ftio.networks.sam2.tracker import Tracker

        return Tracker(pictures)

    if automatic.added or automatic.edited:
        raise FtioError("This outcome is edited already; give the method's, with all the edits.")
    geometry = Geometry(range(len(proposals)), proposals.shape, proposals.shape)
    replay = Replay(proposals, automatic, geometry, lambda: cuts)
    return replay.apply(_parsed(edits, proposals), lambda request: propagate(tracker(), request))


def _parsed(edits: Iterable[object] | str | PathLike[str], proposals: Tracks) -> list[Edit]:
    if not isinstance(edits, str | PathLike):
        items = (parse_edits(item, Path(), f"edits[{i}]") for i, item in enumerate(edits))
        return [edit for item in items for edit in item]
    file = read_edits(Path(edits))
    if len(file.edits) > 1:
        raise FtioError(f"{edits} lists {len(file.edits)} videos; give the edits of one.")
    for video in file.edits:
        check_made_for(file, video, proposals)
    return [edit for video in file.edits.values() for edit in video]
