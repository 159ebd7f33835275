"""A copy of a run's masks as the source to edit, for a run that cannot be made again.

Saving replaces the run's own masks, so the edits need a copy that stays as it is.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from msgspec import structs

from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Labels, overlaps
from deva_ftio.core.limits import MAX_OBJECTS
from deva_ftio.core.names import name_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.cache import PROPOSALS
from deva_ftio.io.files import write_atomically
from deva_ftio.io.masks.reader import read_tracks
from deva_ftio.io.video import Video
from deva_ftio.outputs.pngs import write_long_ids
from deva_ftio.pipeline.proposals import fetch_proposals, make_source
from deva_ftio.pipeline.record import RECORD
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.pipeline.video_job import files_of
from deva_ftio.review.record import Record
from deva_ftio.sources.masks import MasksSettings
from deva_ftio.stages.selection import SelectionSettings

_KEPT = "kept.json"  # written last, so it also marks a whole copy
_MOST_COVERED = 0.5  # a proposal with more of its pixels in the result is taken to be part of it


def is_taken(out: Path) -> bool:
    return (_folder_in(out) / _KEPT).exists()


def _folder_in(out: Path) -> Path:
    return out / f"unedited-{digest_of_files([out / RECORD])[:8]}"


def published_masks(out: Path, video: Video) -> Tracks:
    folder, frames = out / files_of(video.name)["masks"], video.frames
    files = [folder / f"{name}.png" for name in frames.names]
    return read_tracks(files, frames.input_shape).with_source_ids()


def take(out: Path, record: Record, settings: RunSettings, videos: Sequence[Video]) -> RunSettings:
    """Write the copy, unless it is there, and give the settings that pass it through as it is."""
    folder = _folder_in(out)
    listing = folder / _KEPT
    if not is_taken(out):
        kept: list[str] = []
        for video in videos:
            proposals = _proposals(video, record, settings)
            labels = _write(folder / "masks" / video.name, video, out, proposals)
            kept += [f"{video.name}/{name_of(label)}" for label in labels]
        write_atomically(listing, msgspec.json.encode(kept))
    names = tuple(video.name for video in videos) if record.failures else settings.dataset.videos
    return structs.replace(
        settings,
        dataset=structs.replace(settings.dataset, videos=names),
        source=MasksSettings(folder / "masks"),
        method="none",
        selection=SelectionSettings(only=msgspec.json.decode(listing.read_bytes())),
        classify=False,
        retrack="none",
        compare=(),
    )


def _proposals(video: Video, record: Record, settings: RunSettings) -> Tracks | None:
    """The run's proposals, if they are still to be had without tracking."""
    cache, source = (
        settings.open_cache(),
        make_source(settings),
    )
    if source.is_tracker:
        key = record.inputs[video.name]["proposals"]
        is_stored = cache.holds(PROPOSALS, key)
        return fetch_proposals(source, video, cache, key).tracks if is_stored else None
    with suppress(FtioError):
        return None if source.missing() else fetch_proposals(source, video, cache).tracks
    return None


def _write(folder: Path, video: Video, out: Path, proposals: Tracks | None) -> list[int]:
    """The result's objects keep their ids, and are returned by their labels in the copy."""
    frames, result = video.frames, published_masks(out, video)
    # With no object to name, `selection.only` could not leave the others out.
    is_usable = proposals and len(proposals) == len(result) and result.count
    masks = _with_dropped(result, proposals) if proposals and is_usable else result.maps
    tracks = Tracks.from_frames(masks)
    write_long_ids(folder, frames.names, tracks)
    is_kept = (tracks.source_ids <= MAX_OBJECTS) & (tracks.resized(frames.shape).appearances > 0)
    frames.close()
    return np.flatnonzero(is_kept).tolist()


def _with_dropped(result: Tracks, proposals: Tracks) -> Iterator[Labels | LabelMap]:
    """The result, and behind it the proposals that it left out, under ids that no result has."""
    proposals = proposals.resized(result.shape)
    size = (proposals.count + 1, result.count + 1)
    pairs = zip(proposals.maps, result.maps, strict=True)
    covered = sum(overlaps(*pair, size)[:, 1:].sum(axis=1) for pair in pairs)
    ids = np.arange(size[0]) + MAX_OBJECTS
    ids[covered >= _MOST_COVERED * proposals.volumes] = 0
    for front, behind in zip(result, proposals, strict=True):
        yield np.where(front > 0, front, ids[behind])
