"""Annotated videos in folds, each labelled and looked at by a parent that has not seen it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import torch
from torch import Tensor

from deva_ftio.core.errors import FtioError
from deva_ftio.guidance.backbone import Backbone
from deva_ftio.guidance.caching import fetch_tensors
from deva_ftio.guidance.evidence import Evidence
from deva_ftio.guidance.labels import AnnotatedVideo, Performance, performance
from deva_ftio.guidance.model import Model
from deva_ftio.guidance.one_shot import OneShot
from deva_ftio.guidance.parent import Parent, sample_places, train_parent
from deva_ftio.guidance.settings import OneShotSettings, RankingSettings
from deva_ftio.io.cache import Cache

_FRAMES_PER_VIDEO = 6
_VIDEOS_IN_FULL = 16  # from more videos the parent takes fewer places, so memory is bounded

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Case:
    annotated: AnnotatedVideo
    fold: int
    segmenter: OneShot
    evidence: Evidence
    labels: Performance  # [object, frame]

    @property
    def name(self) -> str:
        return self.annotated.video.name


@dataclass(frozen=True)
class Study:
    backbone: Backbone
    one_shot: OneShotSettings = OneShotSettings()
    candidates: int = RankingSettings().candidates
    cache: Cache = Cache(None)

    def cross_validated(
        self, videos: Sequence[AnnotatedVideo], folds: int, known: Mapping[str, Performance]
    ) -> list[Case]:
        """The videos, in order of name, are dealt to the folds. `known` labels are not made."""
        if len(videos) < 2:
            raise FtioError("A parent may not see the video that it labels; give at least two.")
        videos = sorted(videos, key=lambda annotated: annotated.video.name)
        cases = []
        for fold in range(min(folds, len(videos))):
            parent = self.parent([one for i, one in enumerate(videos) if i % folds != fold])
            cases += [self._case(one, fold, parent, known) for one in videos[fold::folds]]
        return sorted(cases, key=lambda case: case.name)

    def held_out(
        self, videos: Sequence[AnnotatedVideo], model: Model, known: Mapping[str, Performance]
    ) -> list[Case]:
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
        return [self._case(one, 0, parent, known) for one in videos]

    def parent(self, videos: Sequence[AnnotatedVideo]) -> Parent:
        context = self.backbone.fingerprint, self.one_shot.size

        def places(annotated: AnnotatedVideo) -> Tensor:
            key = annotated.fingerprint, context
            (rows,) = fetch_tensors(self.cache, "places", key, partial(self._places, annotated))
            return rows[:: ceil(len(videos) / _VIDEOS_IN_FULL)].clone()

        def train() -> list[Tensor]:
            return [tensor.half() for tensor in train_parent(map(places, videos)).tensors()]

        key = [video.fingerprint for video in videos], context
        tensors = fetch_tensors(self.cache, "parents", key, train)
        return Parent.from_tensors(tensors).to(self.backbone.device)

    def _places(self, annotated: AnnotatedVideo) -> list[Tensor]:
        frames, rows = annotated.video.frames, []
        for index in np.linspace(0, len(frames) - 1, _FRAMES_PER_VIDEO, dtype=int).tolist():
            foreground = np.any([truth[index] for truth in annotated.objects.values()], axis=0)
            rows.append(sample_places(self.backbone, frames[index], foreground, self.one_shot.size))
        frames.close()
        return [torch.cat(rows).half()]

    def _case(
        self, annotated: AnnotatedVideo, fold: int, parent: Parent, known: Mapping[str, Performance]
    ) -> Case:
        name, frames = annotated.video.name, annotated.video.frames
        segmenter = OneShot(self.backbone, parent, self.one_shot, self.cache)
        labels = known.get(name)
        if labels is None:
            log.info("Labelling %s", name)
            labels = performance(annotated, segmenter, [(index,) for index in range(len(frames))])
            frames.close()
            self.cache.trim()
        evidence = Evidence(frames, self.backbone, parent, self.candidates, self.cache)
        return Case(annotated, fold, segmenter, evidence, labels)
