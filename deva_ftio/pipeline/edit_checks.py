"""All that can be said against an edits file before any video is tracked."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NoReturn
from unicodedata import normalize

from msgspec import structs

from deva_ftio.core.binary_masks import digest_of_masks
from deva_ftio.core.edits import Add, Edit, Fix, Split, located, names_in
from deva_ftio.core.errors import FtioError, refuse_if
from deva_ftio.core.names import Names
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import PROPOSALS
from deva_ftio.io.datasets.catalogue import open_dataset
from deva_ftio.io.edits_file import EditsFile, MadeFor
from deva_ftio.io.video import Dataset, Video
from deva_ftio.networks.sam2 import weights
from deva_ftio.pipeline.proposals import Proposals, fetch_proposals
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.sources.base import Source
from deva_ftio.stages.edits.geometry import Geometry

_DIGITS = 16  # of a digest in the file
_NO_PROPOSALS = "none"  # so that added objects replay at any size and stride


def missing(edits: Iterable[Edit], settings: RunSettings) -> list[str]:
    """What must be installed first. Only add and fix need the tracker."""
    first = next((edit for edit in edits if isinstance(edit, Add | Fix)), None)
    if first is None:
        return []
    return [f"{first.where}: {problem}" for problem in weights.missing(settings.retracking)]


def checked_edits(
    file: EditsFile, settings: RunSettings, dataset: Dataset, source: Source
) -> EditsFile:
    """`file`, with its videos named as in `dataset`, once it has passed the checks."""
    file = _for_videos(file, settings, dataset)
    edited = [(video, edits) for video in dataset.videos if (edits := file.edits.get(video.name))]
    for video, edits in edited:
        geometry_of(video).check(edits)
        _check_names(edits, Names(sys.maxsize))
    refuse_if(missing((edit for _, edits in edited for edit in edits), settings))
    for video, _ in edited:
        _check_against_proposals(file, video, source, settings)
    return file


def geometry_of(video: Video) -> Geometry:
    frames = video.frames
    return Geometry(frames.input_indices, frames.input_shape, frames.shape)


def made_for(proposals: Proposals) -> MadeFor:
    return MadeFor(_digest(proposals.tracks), proposals.fingerprint[:_DIGITS])


def _digest(proposals: Tracks) -> str:
    return digest_of_masks(proposals.maps)[:_DIGITS] if proposals.count else _NO_PROPOSALS


def check_made_for(file: EditsFile, video: str, proposals: Tracks) -> None:
    if video in file.made_for and file.made_for[video].masks != _digest(proposals):
        _refuse_other_proposals(file, video)


def _check_against_proposals(
    file: EditsFile, video: Video, source: Source, settings: RunSettings
) -> None:
    """Proposals that must be tracked first are judged by the source's input and settings."""
    cache, fingerprint = settings.open_cache(), source.fingerprint(video)
    if not source.is_tracker or cache.holds(PROPOSALS, fingerprint):
        proposals = fetch_proposals(source, video, cache, fingerprint)
        check_made_for(file, video.name, proposals.tracks)
        _check_names(file.edits[video.name], Names(proposals.tracks.count))
    elif (recorded := file.made_for.get(video.name)) and recorded.source != fingerprint[:_DIGITS]:
        _refuse_other_proposals(file, video.name)
    video.frames.close()


def _refuse_other_proposals(file: EditsFile, video: str) -> NoReturn:
    raise FtioError(
        f"{file.place_of(video)}: the edits of {video} were made for other "
        "proposals, in which the same names may be other objects. Use the source and dataset "
        f"settings that they were made with or, if the names still hold, delete {video} from "
        "made_for in that file."
    )


def _check_names(edits: Sequence[Edit], names: Names) -> None:
    added = 0
    for edit in edits:
        with located(edit.where):
            for name in names_in(edit):
                names.existing(name, added)
        added += isinstance(edit, Add | Split)


def _for_videos(file: EditsFile, settings: RunSettings, dataset: Dataset) -> EditsFile:
    """A file may also cover the videos that `dataset.videos` leaves out."""
    known = [video.name for video in dataset.videos]
    if dataset.is_subset and not file.edits.keys() <= set(known):
        whole = open_dataset(structs.replace(settings.dataset, videos=None), None)
        known = [video.name for video in whole.videos]
    typed: dict[str, str] = {}  # by video, its name in the file
    for name in file.edits:
        with located(file.place_of(name)):
            if typed.setdefault(_video_named(name, known), name) != name:
                raise FtioError(f"{name} is listed twice; put its edits in one list.")
    return replace(
        file,
        edits={video: file.edits[name] for video, name in typed.items()},
        made_for={v: file.made_for[name] for v, name in typed.items() if name in file.made_for},
        places={video: file.place_of(name) for video, name in typed.items()},
    )


def _video_named(name: str, videos: Sequence[str]) -> str:
    """A file's name may hold an é or a space in another form than the one that a keyboard types."""
    if name in videos:
        return name
    alike = [video for video in videos if normalize("NFKC", video) == normalize("NFKC", name)]
    if len(alike) == 1:
        return alike[0]
    nearest = get_close_matches(name, videos, 3, cutoff=0)
    raise FtioError(f"the dataset has no video {name!r}; did you mean {' or '.join(nearest)}?")
