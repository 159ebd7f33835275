"""From a few drawn frames to masks for the whole video. The drawn frames stay as they are."""

from collections.abc import Collection

import numpy as np
from tqdm import tqdm

from deva_ftio.core.label_map import LabelMap, Shape
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.drawings import Drawing
from deva_ftio.guidance.one_shot.segmenter import Logits, OneShotSegmenter, upsampled
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.settings import NetworkSettings, RetrackSettings


def segment_one_shot(pictures: Pictures, drawing: Drawing, segmenter: OneShotSegmenter) -> Tracks:
    """Each object is fine-tuned for on its own, and a pixel goes to the most confident one."""
    tracks, drawn = drawing.tracks, drawing.maps
    annotations = [
        {index: runs.to_array() == label for index, runs in drawn.items()}
        for label in range(1, tracks.count + 1)
    ]
    logits = segmenter.logits(pictures, annotations)
    shown = tqdm(logits, total=len(pictures), unit="frame", leave=False, disable=None)
    return tracks.with_maps(
        drawn.get(index) or _most_confident(maps, tracks.shape) for index, maps in enumerate(shown)
    )


def segment_with_sam2(
    pictures: Pictures,
    drawing: Drawing,
    network: NetworkSettings = NetworkSettings(),
    hardware: Hardware = Hardware(),
    *,
    cuts: Collection[int] = (),
) -> Tracks:
    """Track forwards and backwards through each shot, from an object's largest drawing in it."""
    from deva_ftio.stages.retrack import retrack

    tracks, drawn = drawing.tracks, drawing.maps
    empty = LabelMap.from_array(np.zeros(tracks.shape, np.uint8))
    seeds = tracks.with_maps(drawn.get(index, empty) for index in range(len(pictures)))
    settings = RetrackSettings(**network.as_plain(), objects=tracks.count)
    tracked = retrack(seeds, pictures, settings, hardware, cuts=cuts)
    return tracks.with_maps(drawn.get(index, runs) for index, runs in enumerate(tracked.maps))


def _most_confident(maps: Logits, shape: Shape) -> LabelMap:
    labels, highest = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
    for label, coarse in enumerate(maps, 1):
        logits = upsampled(coarse, shape)
        labels[logits > highest] = label
        np.maximum(highest, logits, out=highest)
    return LabelMap.from_array(labels)
