"""SAM 2's tracker, on all objects at once and with a memory of fixed size for each.

With `recent_frames=6` it computes what transformers' `Sam2VideoModel` does on a streamed video.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers.models.sam2_video.modeling_sam2_video import NO_OBJ_SCORE, get_1d_sine_pe

from deva_ftio.core.label_map import Labels
from deva_ftio.networks.sam2.network import Decoded, Features, Network, resized


@dataclass
class _Memory:
    """What is kept of one object. The recent frames are held oldest first."""

    anchor: Tensor  # (tokens, 64): the frame on which its mask was given
    anchor_pointer: Tensor  # (256,)
    recent: deque[Tensor]
    pointers: deque[Tensor]
    age: int = 1  # frames from the anchor to the next one that is tracked


class MemoryTracker:
    """Follows objects through frames given one at a time, forwards or backwards alike."""

    def __init__(self, network: Network, recent_frames: int) -> None:
        self._network, self._model = network, network.model
        self._recent_frames = recent_frames
        self._recent_pointers = self._model.config.max_object_pointers_in_encoder - 1
        self._memories: dict[int, _Memory] = {}
        grid = torch.Size((1, self._model.mem_dim, *self._model.backbone_feature_sizes[-1]))
        self._positions = _as_tokens(
            self._model.memory_encoder.position_encoding(grid, network.device, torch.float32)
        )[0]

    def add(self, features: Features, frame: Labels, labels: Sequence[int]) -> dict[int, Tensor]:
        """Start these objects from their masks in the current frame. Gives what `step` would."""
        network, logits = self._network, dict[int, Tensor]()
        with network.running():
            ids = torch.from_numpy(frame.astype("int32")).to(network.device)
            for batch in network.batches(labels):
                masks = ids == ids.new_tensor(batch)[:, None, None]
                masks = (resized(masks.float(), (network.size, network.size)) >= 0.5).float()
                prompts = self._model.mask_downsample(masks[:, None]).float()
                decoded = network.decode(features, features.repeated(len(batch)), masks=prompts)
                _, pointers = self._best(decoded)
                is_present = torch.ones_like(decoded.is_present)
                anchors = self._remember(features, masks, is_present)
                for label, anchor, pointer in zip(batch, anchors, pointers, strict=True):
                    self._memories[label] = _Memory(
                        anchor.clone(),  # a view would keep its whole batch alive
                        pointer,
                        deque(maxlen=self._recent_frames),
                        deque(maxlen=self._recent_pointers),
                    )
                logits.update(zip(batch, resized(masks - 0.5, network.mask_shape), strict=True))
        return logits

    def drop(self, labels: Collection[int]) -> None:
        for label in labels:
            del self._memories[label]

    def step(self, features: Features) -> dict[int, Tensor]:
        """Move on to the next frame. Gives each object's logits, by label."""
        # Memories of one length stack without padding, so that attention needs no mask.
        by_length = defaultdict(list)
        for label, memory in self._memories.items():
            by_length[len(memory.pointers)].append(label)
        logits: dict[int, Tensor] = {}
        with self._network.running():
            for labels in by_length.values():
                for batch in self._network.batches(labels):
                    memories = [self._memories[label] for label in batch]
                    logits.update(zip(batch, self._track(features, memories), strict=True))
        return logits

    def _track(self, features: Features, memories: list[_Memory]) -> Tensor:
        decoded = self._network.decode(features, self._recall(features, memories))
        logits, pointers = self._best(decoded)
        masks = resized(logits, (self._network.size, self._network.size)).sigmoid()
        frames = self._remember(features, masks, decoded.is_present)
        for memory, frame, pointer in zip(memories, frames, pointers, strict=True):
            memory.recent.append(frame)
            memory.pointers.append(pointer)
            memory.age += 1
        return logits

    def _recall(self, features: Features, memories: list[_Memory]) -> Tensor:
        """The frame's embedding for each object, after attention to that object's memory."""
        frames, frame_positions = self._frame_tokens(memories)
        pointers, pointer_positions = self._pointer_tokens(memories)
        positions = torch.cat([frame_positions, pointer_positions], 1)
        embeddings = features.repeated(len(memories))
        recalled = self._model.memory_attention(  # it takes (tokens, objects, channels)
            current_vision_features=_as_tokens(embeddings).transpose(0, 1),
            current_vision_position_embeddings=_as_tokens(features.positions).transpose(0, 1),
            memory=torch.cat([frames, pointers], 1).transpose(0, 1),
            memory_posision_embeddings=positions.transpose(0, 1),
            num_object_pointer_tokens=pointers.shape[1],
        )
        return recalled[0].transpose(1, 2).view(embeddings.shape)

    def _frame_tokens(self, memories: list[_Memory]) -> tuple[Tensor, Tensor]:
        frames = torch.stack([torch.cat([one.anchor, *one.recent]) for one in memories])
        # Entry k encodes "k + 1 frames ago", and the last stands for the anchor.
        times = self._model.memory_temporal_positional_encoding[:, 0]
        times = torch.cat([times[-1:], times[: len(memories[0].recent)].flip(0)])
        return frames, (self._positions + times).flatten(0, 1).expand_as(frames)

    def _pointer_tokens(self, memories: list[_Memory]) -> tuple[Tensor, Tensor]:
        pointers = torch.stack(
            [torch.stack([one.anchor_pointer, *one.pointers]) for one in memories]
        )
        ages = [[one.age, *range(len(one.pointers), 0, -1)] for one in memories]
        times = torch.tensor(ages).to(pointers.device, non_blocking=True) / self._recent_pointers
        positions = self._model.temporal_positional_encoding_projection_layer(
            get_1d_sine_pe(times, pointers.shape[-1])
        )
        pieces = pointers.shape[-1] // self._model.mem_dim  # a pointer is wider than a token
        tokens = pointers.view(len(memories), -1, self._model.mem_dim)
        return tokens, positions.repeat_interleave(pieces, 1)

    def _best(self, decoded: Decoded) -> tuple[Tensor, Tensor]:
        """Each object's logits and pointer, from the mask that SAM rates highest."""
        rows = torch.arange(len(decoded.logits), device=self._network.device)
        best = rows, decoded.qualities.argmax(1)
        is_present = decoded.is_present[:, None]
        pointers = self._model.object_pointer_proj(decoded.tokens[best])
        return (
            torch.where(is_present[..., None], decoded.logits[best], NO_OBJ_SCORE),
            torch.where(is_present, pointers, self._model.no_object_pointer),
        )

    def _remember(self, features: Features, masks: Tensor, is_present: Tensor) -> Tensor:
        """The tokens that stand for this frame in each object's memory."""
        config = self._model.config
        masks = masks * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        encoded, _ = self._model.memory_encoder(features.embedding, masks[:, None])
        hidden = ~is_present[:, None, None] * self._model.occlusion_spatial_embedding_parameter
        return (_as_tokens(encoded) + hidden).bfloat16()  # as SAM 2 stores it


def _as_tokens(maps: Tensor) -> Tensor:
    """(batch, channels, height, width) as (batch, tokens, channels)."""
    return maps.flatten(2).transpose(1, 2)
