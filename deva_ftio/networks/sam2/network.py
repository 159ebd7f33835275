"""SAM 2's parts as transformers ships them, called on a batch of prompts or objects."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
import transformers
from torch import Tensor
from torch.nn.functional import interpolate

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Labels, Shape
from deva_ftio.core.pictures import Picture
from deva_ftio.core.threads import thread_budget
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.settings import NetworkSettings
from deva_ftio.networks.sam2.weights import weights_folder

Item = TypeVar("Item")

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
_STRIDES = (4, 8, 16)  # of the three levels of features
_TRAINED_SIZE = 1024
_CPU_SIZE = 768  # half the time


@dataclass(frozen=True)
class Features:
    """One picture, encoded. Each tensor is (1, channels, height, width)."""

    details: list[Tensor]  # at strides 4 and 8
    embedding: Tensor  # at stride 16
    positions: Tensor  # of `embedding`

    def repeated(self, rows: int) -> Tensor:
        return self.embedding.expand(rows, -1, -1, -1)


class Decoded(NamedTuple):
    """SAM's three answers to each prompt or object."""

    logits: Tensor  # (rows, 3, *mask_shape)
    qualities: Tensor  # (rows, 3): the estimated IoU
    tokens: Tensor  # (rows, 3, 256)
    is_present: Tensor  # (rows,)


class Network:
    def __init__(self, folder: Path, size: int, hardware: Hardware) -> None:
        torch.set_num_threads(min(torch.get_num_threads(), thread_budget()))
        self.size, self.device = size, hardware.torch_device()
        self.mask_shape = size // _STRIDES[0], size // _STRIDES[0]
        self.model = _read_model(folder, size).to(self.device)
        self._is_mixed = hardware.number_format() == "bfloat16"
        self._grid_positions = self.model.get_image_wide_positional_embeddings()

    @contextmanager
    def running(self) -> Iterator[None]:
        """The context for every call of the model's parts."""
        mixed = torch.autocast(self.device.type, torch.bfloat16, enabled=self._is_mixed)
        with torch.no_grad(), mixed:  # under inference_mode, weights are cast anew on each call
            yield

    def batches(self, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """A CPU is fastest on what fits its cache; a GPU needs a batch to be busy."""
        size = 1 if self.device.type == "cpu" else 16
        return (items[start : start + size] for start in range(0, len(items), size))

    def pixels(self, picture: Picture) -> Tensor:
        """The picture as SAM 2 takes it: square and normalised."""
        colours = torch.from_numpy(picture.copy()).to(self.device).permute(2, 0, 1) / 255
        mean, deviation = colours.new_tensor([_MEAN, _DEVIATION])[..., None, None]
        return ((resized(colours, (self.size, self.size)) - mean) / deviation)[None]

    def encode(self, picture: Picture) -> Features:
        decoder = self.model.mask_decoder
        with self.running():
            encoded = self.model.vision_encoder(self.pixels(picture))
            fine, middle, coarse = encoded.fpn_hidden_states
            details = [decoder.conv_s0(fine), decoder.conv_s1(middle)]
        return Features(details, coarse, encoded.fpn_position_encoding[-1])

    def decode(
        self,
        features: Features,
        embeddings: Tensor,
        *,
        points: Tensor | None = None,
        masks: Tensor | None = None,
    ) -> Decoded:
        """Segment each of `embeddings`. `points` are (rows, 2): x and y between 0 and 1."""
        rows = len(embeddings)
        labels = torch.full((rows, 1, 1), -1 if points is None else 1, device=self.device)
        points = torch.zeros(rows, 2, device=self.device) if points is None else points
        with torch.autocast(self.device.type, enabled=False):  # bfloat16 would move the points
            sparse, dense = self.model.prompt_encoder(
                points[:, None, None] * self.size, labels, None, masks
            )
        logits, qualities, tokens, presence = self.model.mask_decoder(
            image_embeddings=embeddings,
            image_positional_embeddings=self._grid_positions,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=True,
            high_resolution_features=features.details,
        )
        return Decoded(
            logits[:, 0].float(), qualities[:, 0].float(), tokens[:, 0], presence[:, 0, 0] > 0
        )

    def paint(self, logits: Mapping[int, Tensor], shape: Shape) -> Labels:
        """Masks, by label, as one frame of `shape`. Where they overlap, the earlier one shows."""
        frame = torch.zeros(shape, dtype=torch.int32, device=self.device)
        for label, one in reversed(list(logits.items())):
            frame.masked_fill_(resized(one[None], shape)[0] > 0, label)
        return frame.cpu().numpy()


def network_for(settings: NetworkSettings, hardware: Hardware) -> Network:
    """The network, loaded once in each process."""
    size = settings.image_size
    if size == "auto":
        size = _CPU_SIZE if hardware.torch_device().type == "cpu" else _TRAINED_SIZE
    return _network(weights_folder(settings.weights), size, hardware)


_network = cache(Network)


def resized(images: Tensor, shape: Shape) -> Tensor:
    """A stack of one-channel images at another size."""
    shrinks = shape[0] < images.shape[1] or shape[1] < images.shape[2]
    return interpolate(images[:, None], shape, mode="bilinear", antialias=shrinks)[:, 0]


def _read_model(folder: Path, size: int) -> transformers.Sam2VideoModel:
    grids = [[size // stride] * 2 for stride in _STRIDES]
    try:
        with _quiet():
            config: Any = transformers.Sam2VideoConfig.from_pretrained(folder)
            config.image_size = config.prompt_encoder_config.image_size = size
            config.vision_config.backbone_feature_sizes = grids
            config.memory_attention_rope_feat_sizes = grids[-1]
            loaded: Any = transformers.Sam2VideoModel.from_pretrained(
                folder, config=config, dtype=torch.float32, output_loading_info=True
            )
        model, report = loaded
        if report["missing_keys"] or not config.enable_occlusion_spatial_embedding:
            raise ValueError("parts of the model are missing")
    except Exception as error:  # json, safetensors and transformers each have their own
        reason = str(error).strip().partition("\n")[0]
        raise FtioError(
            f"{folder} is damaged or does not hold SAM 2.1 for videos ({reason}); "
            f"give weights such as {NetworkSettings().weights}."
        ) from None
    return model


@contextmanager
def _quiet() -> Iterator[None]:
    """Without transformers' progress bar, and its warnings about the published configs."""
    logs = transformers.logging
    verbosity, had_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        if had_bars:
            logs.enable_progress_bar()
