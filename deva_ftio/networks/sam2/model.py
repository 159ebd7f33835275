"""SAM 2's layers as transformers ships them, called on windows of a picture's feature grid."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

import torch
import transformers
from torch import Tensor

from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, resize_picture
from deva_ftio.core.threads import thread_budget
from deva_ftio.networks.hardware import Hardware, memory_errors
from deva_ftio.networks.hub import Weights, quiet_transformers
from deva_ftio.networks.sam2 import encoder
from deva_ftio.networks.sam2.bounds import PixelBounds, slices_of
from deva_ftio.networks.sam2.encoder import as_cells, as_maps
from deva_ftio.networks.sam2.settings import NetworkSettings
from deva_ftio.networks.sam2.weights import weights_of

Item = TypeVar("Item")

TRAINED_SIZE = 1024
CELL = 16  # pixels of the network's input on a side of a cell of the feature grid
LOGITS_PER_CELL = 4
NOT_A_POINT, EXCLUDED, INCLUDED, TOP_LEFT, BOTTOM_RIGHT = range(-1, 4)  # kinds of click

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
_GPU_BATCH = 16
# A CPU keeps a compiled kernel with its buffers for each shape that it meets. At torch's default of
# 1,024 kernels, our many crops and windows would hold over a gigabyte.
_KERNEL_CACHES, _KERNELS = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"), 256


class Positions(NamedTuple):
    """The position encodings of a grid's cells, each (rows, columns, channels)."""

    image: Tensor
    memory: Tensor
    decoder: Tensor
    rotary: Tensor  # with a last axis for cosine and sine


@dataclass(frozen=True)
class Features:
    """One picture, encoded. Each tensor is (height, width, channels)."""

    fine: Tensor  # at stride 4
    middle: Tensor  # at stride 8
    embedding: Tensor  # at stride 16
    positions: Positions

    @property
    def grid(self) -> Shape:
        return self.embedding.shape[0], self.embedding.shape[1]


class Decoded(NamedTuple):
    """SAM's four answers for each row: one for a clear prompt, then three for an ambiguous one."""

    logits: Tensor  # (rows, 4, height, width)
    ious: Tensor  # (rows, 4): as SAM estimates them
    pointers: Tensor  # (rows, 4, 256): each answer as a vector for the memory
    is_present: Tensor  # (rows,)


class Model:
    def __init__(self, layers: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.layers, self.device, self.dtype = layers.to(device), device, dtype
        # The prompt encoder stays in float32, since bfloat16 would move the points.
        attention = layers.memory_attention
        halved = layers.vision_encoder, layers.memory_encoder, layers.mask_decoder
        ages = layers.temporal_positional_encoding_projection_layer
        for part in (*halved, attention.layers, attention.layer_norm, ages):
            part.to(dtype, memory_format=torch.channels_last)
        self._positions = lru_cache(maxsize=16)(self._positions_of)

    @contextmanager
    def running(self) -> Iterator[None]:
        """The context for every call of the layers."""
        with torch.no_grad(), memory_errors():
            yield

    def batches(self, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """A CPU is fastest on what fits its cache; a GPU needs a batch to be busy."""
        size = 1 if self.device.type == "cpu" else _GPU_BATCH
        return (items[start : start + size] for start in range(0, len(items), size))

    def tensor(self, values: Any) -> Tensor:
        """A float32 copy on the device."""
        return torch.tensor(values, dtype=torch.float32, device=self.device)

    def pixels(self, picture: Picture, size: Shape) -> Tensor:
        """The picture as SAM 2 takes it: stretched to `size`, and normalised."""
        colours = torch.from_numpy(resize_picture(picture, size).copy()).to(self.device).float()
        mean, deviation = 255 * self.tensor([_MEAN, _DEVIATION])
        return colours.sub_(mean).div_(deviation).to(self.dtype)

    def encode(self, picture: Picture, size: Shape) -> Features:
        fine, middle, embedding = encoder.encode(self.layers, self.pixels(picture, size))
        return Features(fine, middle, embedding, self._positions(*embedding.shape[:2]))

    def prompt(
        self,
        features: Features,
        windows: Sequence[PixelBounds],
        clicks: Tensor,
        hints: Tensor | None = None,
    ) -> Decoded:
        """Segment without a memory. `clicks` are (rows, count, 3): x and y in 0 to 1, and kind."""
        prompts = self.layers.prompt_encoder
        places = clicks[:, None, :, :2] * prompts.input_image_size - 0.5  # it adds that half again
        points = prompts._embed_points(places, clicks[:, None, :, 2].long(), pad=True)
        embeddings = cut(features.embedding, windows) + self.layers.no_memory_embedding
        return self.decode(features, windows, embeddings.to(self.dtype), points, hints)

    def decode(
        self,
        features: Features,
        windows: Sequence[PixelBounds],
        embeddings: Tensor,
        points: Tensor | None = None,
        hints: Tensor | None = None,
    ) -> Decoded:
        """Segment `embeddings`, one a window, with embedded `points` and logits as `hints`."""
        prompts, decoder = self.layers.prompt_encoder, self.layers.mask_decoder
        rows = len(windows)
        if points is None:
            points = prompts.not_a_point_embed.weight.expand(rows, 1, 2, -1)
        dense = prompts.no_mask_embed.weight[..., None, None]
        if hints is not None:
            dense = prompts.mask_embed(hints[:, None])
        # The decoder's own `forward` gives either the first answer or the other three.
        outputs = (decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens)
        tokens = torch.cat([one.weight for one in outputs]).expand(rows, 1, -1, -1)
        tokens, cells = decoder.transformer(
            torch.cat([tokens, points.to(self.dtype)], 2),
            as_maps(embeddings) + dense.to(self.dtype),
            as_maps(cut(features.positions.decoder, windows)),
            None,
        )
        presence, ious, answers = tokens[:, 0, 0], tokens[:, 0, 1], tokens[:, 0, 2:6]
        heads = enumerate(decoder.output_hypernetworks_mlps)
        weights = torch.stack([head(answers[:, index]) for index, head in heads], 2)
        upscaled = self._upscaled(features, windows, cells.reshape(embeddings.shape))
        return Decoded(
            as_maps(upscaled @ weights[:, None]).float(),
            decoder.iou_prediction_head(ious).float(),
            self.layers.object_pointer_proj(answers.float()),
            decoder.pred_obj_score_head(presence)[:, 0] > 0,
        )

    def _upscaled(
        self, features: Features, windows: Sequence[PixelBounds], cells: Tensor
    ) -> Tensor:
        decoder = self.layers.mask_decoder
        maps = decoder.upscale_conv1(as_maps(cells)) + as_maps(cut(features.middle, windows, 2))
        maps = decoder.activation(decoder.upscale_layer_norm(maps))
        maps = decoder.upscale_conv2(maps) + as_maps(cut(features.fine, windows, 4))
        return as_cells(decoder.activation(maps))

    def _positions_of(self, rows: int, columns: int) -> Positions:
        layers, like = self.layers, torch.Size((1, 1, rows, columns))
        sines = (layers.vision_encoder.neck, layers.memory_encoder)
        image, memory = (
            as_cells(part.position_encoding(like, self.device, torch.float32))[0] for part in sines
        )
        cells = torch.meshgrid(self.tensor(range(columns)), self.tensor(range(rows)), indexing="xy")
        points = torch.stack(cells, -1)
        decoder = layers.shared_image_embedding((points + 0.5) / self.tensor([columns, rows]))
        angles = (points[..., None] * layers.memory_attention.rotary_emb.inv_freq).flatten(2)
        rotary = torch.stack([angles.cos(), angles.sin()], -1)
        image, memory, decoder = (
            one.to(self.dtype).contiguous() for one in (image, memory, decoder)
        )
        return Positions(image, memory, decoder, rotary)


def cut(cells: Tensor, windows: Sequence[PixelBounds], scale: int = 1) -> Tensor:
    """A stack of windows of one size. `cells` has `scale` entries on each side of a grid cell."""
    scaled = ((scale * a, scale * b, scale * c, scale * d) for a, b, c, d in windows)
    return torch.stack([cells[slices_of(window)] for window in scaled])


def load_model(settings: NetworkSettings, hardware: Hardware) -> Model:
    """The model, loaded once in each process."""
    for variable in _KERNEL_CACHES:
        os.environ.setdefault(variable, str(_KERNELS))
    torch.set_num_threads(min(torch.get_num_threads(), thread_budget()))
    return _load(weights_of(settings), hardware.torch_device(), hardware.dtype())


@cache
def _load(weights: Weights, device: torch.device, dtype: torch.dtype) -> Model:
    with quiet_transformers(), weights.loading() as folder, memory_errors():
        loaded: Any = transformers.Sam2VideoModel.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True
        )
        layers, report = loaded
        if report["missing_keys"] or not layers.config.enable_occlusion_spatial_embedding:
            raise ValueError("parts of SAM 2.1 for videos are missing")
    with memory_errors():
        return Model(layers, device, dtype)
