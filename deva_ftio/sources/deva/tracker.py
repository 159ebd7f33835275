"""Running DEVA through a video."""

import gc
import logging
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Final

import torch
from torch import Tensor
from tqdm import tqdm

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.pictures import Picture
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.io.video import Video
from deva_ftio.networks.hardware import Hardware, memory_errors
from deva_ftio.sources.deva.adapter import Candidates, Core, load_network
from deva_ftio.sources.deva.canvas import Canvas
from deva_ftio.sources.deva.detections import Detection
from deva_ftio.sources.deva.schedule import voting_clips
from deva_ftio.sources.deva.settings import DevaSettings

log = logging.getLogger(__name__)

Detections = Callable[[int], Detection]  # by frame; called on threads

_HALF: Final = "float16"  # as with upstream's --amp
_DOCUMENTED_CHUNK = 4
_LARGE_CHUNK = 32


class Tracker:
    """DEVA's network on its device."""

    def __init__(self, weights: Path, settings: DevaSettings, hardware: Hardware) -> None:
        self._settings = settings
        self._device = hardware.torch_device()
        self._hardware = hardware
        is_mixed = hardware.number_format(_HALF) == _HALF
        self._network = load_network(weights, settings).to(self._device)
        if is_mixed:  # the layout that tensor cores work in
            self._network.to(memory_format=torch.channels_last)
        automatic = _LARGE_CHUNK if is_mixed else _DOCUMENTED_CHUNK
        self.chunk_size = automatic if settings.chunk_size == "auto" else settings.chunk_size

    def track(self, video: Video, detections: Detections) -> Tracks:
        """All of the video's objects. If memory runs out, it starts again in smaller chunks.

        A step that fails has already changed DEVA's memory, so it cannot be repeated alone.
        """
        while True:
            try:
                return self._track_once(video, detections)
            except MemoryError:
                self._shrink_chunks(video)
            gc.collect()
            torch.cuda.empty_cache()

    def _shrink_chunks(self, video: Video) -> None:
        if self.chunk_size == 1:
            raise FtioError(
                f"The memory of {self._device} is too small for {video.name}, even an object at a "
                "time; try precision=mixed, a smaller source.size or source.max_num_objects=100."
            ) from None
        self.chunk_size = max(1, self.chunk_size // 4) if self.chunk_size > 0 else _LARGE_CHUNK
        log.warning(
            "Out of memory; tracking %s again with source.chunk_size=%d.",
            video.name,
            self.chunk_size,
        )

    def _track_once(self, video: Video, detections: Detections) -> Tracks:
        maps = self._id_maps(video, detections)
        with memory_errors(), torch.no_grad(), self._hardware.autocast(_HALF):
            shown = tqdm(maps, video.name, len(video.frames), leave=False, disable=None)
            tracks = Tracks.from_frames(shown)
        return Tracks(tracks.maps, tracks.source_ids, "rgb")

    def _id_maps(self, video: Video, detections: Detections) -> Iterator[LabelMap]:
        count = len(video.frames)
        canvas = Canvas(video.frames.shape, self._settings.size)
        _check_size(canvas, self._settings, video)
        core = Core(self._network, self._settings, canvas, count, self.chunk_size)
        clips = voting_clips(count, self._settings)
        voters = {index for clip in clips for index in clip}

        def load(index: int, picture: Picture) -> tuple[Tensor, Candidates | None]:
            if index not in voters:
                return canvas.image(picture), None
            found = detections(index)
            candidates = Candidates(canvas.segments(found), found.ids, found.has_long_ids)
            return canvas.image(picture), candidates

        loaded = map_ahead(lambda frame: load(*frame), enumerate(video.frames))
        frames = ((image.to(self._device), candidates) for image, candidates in loaded)
        for clip, stop in zip(clips, [*(clip.start for clip in clips[1:]), count], strict=True):
            images, votes = zip(*islice(frames, len(clip)), strict=True)
            yield core.incorporate(images[0], core.vote(images, votes) if votes[1:] else votes[0])
            following = chain(images[1:], (image for image, _ in frames))
            for index in range(clip.start + 1, stop):
                yield core.propagate(next(following), is_last=index == count - 1)


def _check_size(canvas: Canvas, settings: DevaSettings, video: Video) -> None:
    consolidated = canvas.cells * (settings.max_mid_term_frames - settings.min_mid_term_frames)
    has_prototypes = settings.disable_long_term or consolidated >= settings.num_prototypes
    if canvas.cells < settings.top_k or not has_prototypes:
        raise FtioError(
            f"At source.size={settings.size}, a frame of {video.name} has only {canvas.cells} "
            "cells of memory; raise it, or lower source.top_k and source.num_prototypes."
        )
