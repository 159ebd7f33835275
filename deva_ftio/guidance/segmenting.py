"""From a few drawn frames to masks for the whole video, with either segmenter.

An object is unknown on a frame where it is not drawn, and absent from a shot where it is not.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import numpy as np
from tqdm import tqdm

from deva_ftio.core import binary_masks
from deva_ftio.core.cuts import shots
from deva_ftio.core.label_map import LabelMap, Shape
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.drawings import Drawing
from deva_ftio.guidance.one_shot.segmenter import Logits, OneShotSegmenter, upsampled
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.settings import TrackerSettings


def segment_one_shot(
    pictures: Pictures, drawing: Drawing, segmenter: OneShotSegmenter, *, cuts: Collection[int] = ()
) -> Tracks:
    """Fine-tune for each object on its own, and give a pixel to the most confident one."""

    def segment(shot: range) -> Iterator[LabelMap]:
        objects = drawing.objects_in(shot)
        logits = segmenter.logits(pictures, list(objects.values()), shot)
        for maps in tqdm(logits, total=len(shot), unit="frame", leave=False, disable=None):
            yield _most_confident(dict(zip(objects, maps, strict=True)), drawing.tracks.shape)

    return _shot_by_shot(drawing, shots(len(pictures), cuts), segment)


def segment_with_sam2(
    pictures: Pictures,
    drawing: Drawing,
    settings: TrackerSettings = TrackerSettings(),
    hardware: Hardware = Hardware(),
    *,
    cuts: Collection[int] = (),
) -> Tracks:
    """Track each object forwards and backwards, with all its drawings as prompts."""
    from deva_ftio.networks.sam2.tracker import Tracker

    tracker, shape = Tracker(pictures, settings, hardware), pictures[0].shape
    scaled = Drawing(drawing.tracks.resized((shape[0], shape[1])), drawing.frame_indices)

    def segment(shot: range) -> Iterator[LabelMap]:
        prompts = {
            label: [Prompt(frame, mask=mask) for frame, mask in masks.items()]
            for label, masks in scaled.objects_in(shot).items()
        }
        with tqdm(total=len(shot) * len(prompts), unit="mask", leave=False, disable=None) as bar:
            tracked = tracker.label_maps(prompts, shot, bar.update)
        return (runs.resized(drawing.tracks.shape) for runs in tracked.maps)

    return _shot_by_shot(drawing, shots(len(pictures), cuts), segment)


def _shot_by_shot(
    drawing: Drawing, all_shots: Iterable[range], segment: Callable[[range], Iterable[LabelMap]]
) -> Tracks:
    empty = binary_masks.empty(drawing.tracks.shape)
    maps: list[LabelMap] = []
    for shot in all_shots:
        is_drawn = any(frame in shot for frame in drawing.maps)
        maps += map(drawing.laid_over, shot, segment(shot)) if is_drawn else [empty] * len(shot)
    return drawing.tracks.with_maps(maps)


def _most_confident(maps: Mapping[int, Logits], shape: Shape) -> LabelMap:
    labels, highest = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
    for label, coarse in maps.items():
        logits = upsampled(coarse, shape)
        labels[logits > highest] = label
        np.maximum(highest, logits, out=highest)
    return LabelMap.from_array(labels)
