"""The only file that imports DEVA: its network and memory, with our matching and vote."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import torch
from deva.inference.consensus_associated import spatial_alignment
from deva.inference.image_feature_store import ImageFeatureStore
from deva.inference.inference_core import DEVAInferenceCore
from deva.inference.kv_memory_store import KeyValueMemoryStore
from deva.model import network, resnet
from torch import Tensor

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.sources.deva import matching
from deva_ftio.sources.deva.canvas import Canvas, best_labels, one_hot
from deva_ftio.sources.deva.ids import ObjectIds
from deva_ftio.sources.deva.installation import WEIGHTS_URL
from deva_ftio.sources.deva.matching import Segments
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.deva.solver import best_supported

log = logging.getLogger(__name__)

# DEVA warns of an old spelling of autocast, and of every frame on which nothing is tracked.
warnings.filterwarnings("ignore", r"`torch\.cuda\.amp", FutureWarning, r"deva\.")
warnings.filterwarnings("ignore", "Empty object mask|Trying to segment", RuntimeWarning, r"deva\.")


def build_network(settings: DevaSettings) -> Any:
    """DEVA's network with random weights, without the two ImageNet ResNets that it would fetch."""
    small, large = resnet.resnet18, resnet.resnet50
    with (
        patch.object(resnet, "resnet18", lambda pretrained, **options: small(False, **options)),
        patch.object(resnet, "resnet50", lambda pretrained, **options: large(False, **options)),
    ):
        return network.DEVA(settings.as_plain()).eval()


def load_network(weights: Path, settings: DevaSettings) -> Any:
    remedy = f"give source.weights a whole copy of {WEIGHTS_URL}"
    try:
        state = torch.load(weights, map_location="cpu", weights_only=True)
    except Exception:  # pickle, zipfile and torch each have their own
        raise FtioError(f"{weights} is damaged or holds more than weights; {remedy}") from None
    model = build_network(settings)
    try:
        model.load_weights(state)
    except (RuntimeError, TypeError):
        raise FtioError(
            f"{weights} does not fit DEVA's network; check source.key_dim, source.value_dim and "
            f"source.pix_feat_dim, or {remedy}"
        ) from None
    return model


class Candidates(NamedTuple):
    """Segments that may become objects, on the canvas."""

    segments: Segments
    ids: Sequence[int]  # each keeps this id as an object, if it is free
    has_long_ids: bool


class Core(DEVAInferenceCore):  # type: ignore[misc]
    """DEVA's state for one video. `vote` and `incorporate` replace its two slow methods.

    It takes each frame once and in order, on the `canvas`, and gives its ids at the frame's size.
    """

    def __init__(
        self, model: Any, settings: DevaSettings, canvas: Canvas, frame_count: int, chunk_size: int
    ) -> None:
        consolidations = frame_count / (settings.max_mid_term_frames - settings.min_mid_term_frames)
        may_fill_up = consolidations * settings.num_prototypes >= settings.max_long_term_elements
        config = settings.as_plain() | {
            "chunk_size": chunk_size,
            "enable_long_term": not settings.disable_long_term,
            "enable_long_term_count_usage": may_fill_up and not settings.disable_long_term,
        }
        store = ImageFeatureStore(model, no_warning=True)
        super().__init__(model, config, image_feature_store=store)
        self.memory.long_mem = _LongTermMemory(save_usage=may_fill_up)
        self._canvas = canvas
        self._ids = ObjectIds()
        self._is_over_limit = False

    def propagate(self, image: Tensor, *, is_last: bool) -> LabelMap:
        return self._as_ids(self._canvas.frame_labels(self.step(image, end=is_last)))

    def vote(self, images: Sequence[Tensor], frames: Sequence[Candidates]) -> Candidates:
        """The consensus of the next few frames, on the first of them."""
        aligned = []
        for offset, (segments, _, _) in enumerate(frames):
            labels = segments.map.to_array()
            if offset and segments.size:
                labels = self._aligned(one_hot(labels, segments.size, images[0]), images, offset)
            aligned.append(Segments(self._canvas.cropped(labels), segments.size))
        chosen, winners = matching.vote(aligned, best_supported)
        padded = Segments(self._canvas.padded(chosen.map.to_array()), chosen.size)
        return Candidates(padded, (winners + 1).tolist(), frames[0].has_long_ids)

    def incorporate(self, image: Tensor, candidates: Candidates) -> LabelMap:
        """Track into the next frame, merge the candidates in, and commit the result to memory."""
        self.curr_ti += 1
        image, store = image[None], self.image_feature_store
        features = store.get_ms_features(self.curr_ti, image)
        key, shrinkage, selection = store.get_key(self.curr_ti, image)
        store.delete(self.curr_ti)

        tracked: Labels = np.zeros(self._canvas.shape, np.int32)
        if self.memory.engaged:
            tracked = best_labels(self._segment(key, selection, features))
        labels = self._delete_lost_tracks(self._merged(tracked, candidates))

        self.last_mask = one_hot(labels, self.object_manager.num_obj, key)[None]
        self._add_memory(image, features, self.last_mask, key, shrinkage, selection)
        if not self._canvas.is_scaled:
            return self._as_ids(self._canvas.cropped(labels))
        scores = self.network.aggregate(self.last_mask[0], dim=0)
        return self._as_ids(self._canvas.frame_labels(scores))

    def _as_ids(self, labels: LabelMap) -> LabelMap:
        """Labels shift whenever a track is deleted, and ids never do."""
        return labels.relabel(np.array([0, *self.object_manager.all_obj_ids]))

    def _aligned(self, masks: Tensor, images: Sequence[Tensor], offset: int) -> Labels:
        first = self.curr_ti + 1
        source, target = (first + offset, images[offset], masks), (first, images[0])
        context = (self.network, self.image_feature_store, self.config)
        return best_labels(spatial_alignment(*source, *target, *context)[0])

    def _merged(self, tracked: Labels, candidates: Candidates) -> Labels:
        objects, detected = list(self.object_manager.obj_to_tmp_id), candidates.segments
        if 0 < self.max_num_objects < len(objects) + detected.size:
            if not self._is_over_limit:
                log.warning("DEVA ignores the detections of frames past source.max_num_objects.")
            self._is_over_limit = True
            detected = Segments(LabelMap.from_array(np.zeros_like(tracked)), 0)
        merge = matching.merge(Segments(LabelMap.from_array(tracked), len(objects)), detected)
        for one, is_confirmed in zip(objects, merge.is_confirmed, strict=True):
            one.poke_count = 0 if is_confirmed else one.poke_count + 1
        self.object_manager.add_new_objects(
            [self._ids.take(candidates.ids[i], is_long=candidates.has_long_ids) for i in merge.new]
        )
        return merge.labels

    def _delete_lost_tracks(self, labels: Labels) -> Labels:
        manager = self.object_manager
        table = np.zeros(manager.num_obj + 1, np.int64)
        any_lost, kept, kept_ids = manager.purge_inactive_objects(self.max_missed_detection_count)
        if any_lost:
            self.memory.purge_except(kept_ids)
        table[kept] = np.arange(1, len(kept) + 1)
        return table[labels]


class _LongTermMemory(KeyValueMemoryStore):  # type: ignore[misc]
    def remove_obsolete_features(self, bucket_id: int, max_size: int) -> None:
        # Upstream fails when the memory is exactly full, and there is nothing to remove.
        if self.size(bucket_id) > max_size:
            super().remove_obsolete_features(bucket_id, max_size)
