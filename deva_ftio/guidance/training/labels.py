"""BubbleNets' labels: how well a video is segmented after fine-tuning on one of its frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.threads import map_ahead
from deva_ftio.core.tracks import Tracks
from deva_ftio.guidance.one_shot.segmenter import Logits, OneShotSegmenter, upsampled
from deva_ftio.guidance.tensor_cache import fetch_tensors
from deva_ftio.io.video import Video
from deva_ftio.scoring.measures import Layer, measure

Performance = NDArray[np.float64]  # [object, choice of frames]: mean J + F, from 0 to 2
# The content of labels.json: by video and object id, a label for each frame.
LabelsFile = dict[str, dict[int, list[Annotated[float, Meta(ge=0, le=2)]]]]


@dataclass(frozen=True)
class AnnotatedVideo:
    video: Video
    objects: dict[int, Tracks]  # by id, each alone with the label 1

    @classmethod
    def read(cls, video: Video) -> "AnnotatedVideo":
        truth = video.read_truth()
        if truth is None or len(truth.frame_indices) < len(video.frames):
            raise FtioError(
                f"{video.name} lacks truth; labels need a mask for every frame, "
                "as in dataset=davis17_train, or in dataset.truth=DIR for your own videos."
            )
        present = {id_: one for id_, one in truth.objects.items() if one <= truth.tracks.count}
        if not present:
            raise FtioError(f"The truth of {video.name} holds no object; leave the video out.")
        return cls(video, {id_: truth.tracks.keep([one]) for id_, one in present.items()})

    @cached_property
    def fingerprint(self) -> tuple[str, ...]:
        return self.video.frames.digest, *(tracks.digest for tracks in self.objects.values())


def performance(
    annotated: AnnotatedVideo, segmenter: OneShotSegmenter, choices: Sequence[Sequence[int]]
) -> Performance:
    """Fine-tune on each choice of frames and score all frames. Each finished batch is cached."""
    frames, at_once = annotated.video.frames, segmenter.batch_size
    batches = [choices[first : first + at_once] for first in range(0, len(choices), at_once)]

    def score(truth: Tracks, batch: Sequence[Sequence[int]]) -> list[Tensor]:
        annotations = [{index: truth[index] > 0 for index in choice} for choice in batch]
        by_frame = map(_j_plus_f, segmenter.logits(frames, annotations), truth.maps)
        return [torch.from_numpy(np.array(list(by_frame))).mean(0)]

    def cached(truth: Tracks, batch: Sequence[Sequence[int]]) -> Tensor:
        key = frames.digest, truth.digest, batch, segmenter.fingerprint
        return fetch_tensors(segmenter.cache, "labels", key, partial(score, truth, batch))[0]

    work = list(product(annotated.objects.values(), batches))
    shown = tqdm(work, annotated.video.name, unit="batch", leave=False, disable=None)
    return torch.cat([cached(*one) for one in shown]).view(-1, len(choices)).numpy()


def read_labels(path: Path, videos: Sequence[AnnotatedVideo]) -> dict[str, Performance]:
    remedy = "give the labels.json that action=label wrote for this dataset"
    try:
        content = msgspec.json.decode(path.read_bytes(), type=LabelsFile)
    except msgspec.DecodeError as error:
        raise FtioError(f"{path} holds no labels ({error}); {remedy}.") from None
    labels = {}
    for annotated in videos:
        name, length = annotated.video.name, len(annotated.video.frames)
        rows = [content.get(name, {}).get(id_, []) for id_ in annotated.objects]
        if any(len(row) != length for row in rows):
            raise FtioError(f"{path} lacks {length} labels for each object of {name}; {remedy}.")
        labels[name] = np.array(rows)
    return labels


def _j_plus_f(maps: Logits, truth: LabelMap) -> NDArray[np.float64]:
    """For each prediction of one frame. The scorer takes them as if they were a video's frames."""

    def mask_of(logits: Logits) -> LabelMap:
        return LabelMap.from_array((upsampled(logits, truth.shape) > 0).view(np.uint8))

    masks, labels = list(map_ahead(mask_of, maps)), np.arange(2)
    j, f = measure([Layer(masks, labels)], [Layer([truth] * len(masks), labels)], (2, 2))
    return (j.by_frame(labels) + f.by_frame(labels))[:, 1]
