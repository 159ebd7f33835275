"""Labelling videos in folds, each with a parent network that was not trained on it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import torch
from torch import Tensor

from deva_ftio.core.errors import FtioError
from deva_ftio.guidance.model_file import Model
from deva_ftio.guidance.one_shot.parent import ParentNetwork, sample_cells, train_parent
from deva_ftio.guidance.one_shot.segmenter import OneShotSegmenter
from deva_ftio.guidance.ranking.features import VideoFeatures
from deva_ftio.guidance.settings import OneShotSettings, RankingSettings
from deva_ftio.guidance.tensor_cache import fetch_tensors
from deva_ftio.guidance.training.labels import AnnotatedVideo, LabelsFile, Performance, performance
from deva_ftio.io.cache import Cache
from deva_ftio.networks.backbone import Backbone

_FRAMES_PER_VIDEO = 6
_VIDEOS_IN_FULL = 16  # with more videos, fewer grid cells of each are used, to bound memory

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledVideo:
    annotated: AnnotatedVideo
    fold: int
    segmenter: OneShotSegmenter
    features: VideoFeatures
    labels: Performance  # [object, frame]

    @property
    def name(self) -> str:
        return self.annotated.video.name


@dataclass(frozen=True)
class Labeller:
    backbone: Backbone
    one_shot: OneShotSettings = OneShotSettings()
    candidates: int = RankingSettings().candidates
    cache: Cache = Cache(None)

    def cross_validated(
        self, videos: Sequence[AnnotatedVideo], folds: int, known: Mapping[str, Performance]
    ) -> list[LabelledVideo]:
        """Deal the videos to the folds in order of name, and label those that are not `known`."""
        if len(videos) < 2:
            raise FtioError(
                "A video is labelled by a network trained on the others; give at least two."
            )
        videos = sorted(videos, key=lambda annotated: annotated.video.name)
        labelled = []
        for fold in range(min(folds, len(videos))):
            parent = self.parent([one for i, one in enumerate(videos) if i % folds != fold])
            labelled += [self._labelled(one, fold, parent, known) for one in videos[fold::folds]]
        return sorted(labelled, key=lambda video: video.name)

    def held_out(
        self, videos: Sequence[AnnotatedVideo], model: Model, known: Mapping[str, Performance]
    ) -> list[LabelledVideo]:
        """One fold, under the parent of a model that was trained on other videos."""
        seen = model.provenance.videos
        videos = sorted(videos, key=lambda annotated: annotated.video.name)
        for video in (one.video for one in videos):
            if video.name in seen or video.frames.digest in seen.values():
                raise FtioError(
                    f"The model was trained on {video.name}; leave that video out, "
                    "or leave out model= to cross-validate."
                )
        parent = model.parent.to(self.backbone.device)
        return [self._labelled(one, 0, parent, known) for one in videos]

    def parent(self, videos: Sequence[AnnotatedVideo]) -> ParentNetwork:
        context = self.backbone.fingerprint, self.one_shot.size

        def cells(annotated: AnnotatedVideo) -> Tensor:
            key = annotated.fingerprint, context
            (rows,) = fetch_tensors(self.cache, "cells", key, partial(self._cells, annotated))
            return rows[:: ceil(len(videos) / _VIDEOS_IN_FULL)].clone()

        def train() -> list[Tensor]:
            return [tensor.half() for tensor in train_parent(map(cells, videos)).tensors()]

        key = [video.fingerprint for video in videos], context
        tensors = fetch_tensors(self.cache, "parents", key, train)
        return ParentNetwork.from_tensors(tensors).to(self.backbone.device)

    def _cells(self, annotated: AnnotatedVideo) -> list[Tensor]:
        frames, rows = annotated.video.frames, []
        for index in np.linspace(0, len(frames) - 1, _FRAMES_PER_VIDEO, dtype=int).tolist():
            foreground = np.any([truth[index] for truth in annotated.objects.values()], axis=0)
            rows.append(sample_cells(self.backbone, frames[index], foreground, self.one_shot.size))
        frames.close()
        return [torch.cat(rows).half()]

    def _labelled(
        self,
        annotated: AnnotatedVideo,
        fold: int,
        parent: ParentNetwork,
        known: Mapping[str, Performance],
    ) -> LabelledVideo:
        name, frames = annotated.video.name, annotated.video.frames
        segmenter = OneShotSegmenter(self.backbone, parent, self.one_shot, self.cache)
        labels = known.get(name)
        if labels is None:
            log.info("Labelling %s", name)
            labels = performance(annotated, segmenter, [(index,) for index in range(len(frames))])
            frames.close()
            self.cache.trim()
        features = VideoFeatures(frames, self.backbone, parent, self.candidates, self.cache)
        return LabelledVideo(annotated, fold, segmenter, features, labels)


def as_labels_file(videos: Sequence[LabelledVideo]) -> LabelsFile:
    return {
        video.name: dict(zip(video.annotated.objects, video.labels.tolist(), strict=True))
        for video in videos
    }
