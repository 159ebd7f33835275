"""DEVA's own evaluation script, and a network to put under it, for tests and the benchmark."""

import contextlib
import io
import runpy
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import Mock, patch

import deva
import torch
from deva.inference import consensus_automatic
from deva.model import resnet
from torch import Tensor
from torch.nn import functional

SCRIPT = Path(deva.__file__).parents[1] / "evaluation" / "eval_with_detections.py"
STAND_IN_VALUE_DIM = 16


def run_upstream(
    frames: Path, detections: Path, weights: Path, out: Path, *options: object, device: str = "cpu"
) -> None:
    """The command that DEVA documents for DAVIS, with Gurobi off. Later `options` win."""
    arguments = [SCRIPT, "--dataset", "unsup_davis17", "--chunk_size", 4, "--model", weights]
    arguments += ["--img_path", frames, "--mask_path", detections, "--output", out, *options]
    with (
        patch.object(sys, "argv", list(map(str, arguments))),
        patch.object(consensus_automatic, "use_gurobi", False),
        patch.multiple(resnet, model_zoo=Mock(), load_weights_add_extra_dim=Mock()),
        _without_cuda() if device == "cpu" else contextlib.nullcontext(),
        torch.enable_grad(),  # restores what the script turns off
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        runpy.run_path(str(SCRIPT), run_name="__main__")


@contextlib.contextmanager
def _without_cuda() -> Iterator[None]:
    event = Mock(return_value=Mock(elapsed_time=lambda end: 1))
    with (
        patch.object(Tensor, "cuda", lambda self: self),
        patch.object(torch.nn.Module, "cuda", lambda self: self),
        patch.multiple(torch.cuda, Event=event, synchronize=Mock(), max_memory_allocated=lambda: 0),
    ):
        yield


def stand_in_network() -> contextlib.AbstractContextManager[Any]:
    """Give DEVA's class layers without parameters, which track by colour and position.

    Random weights give degenerate masks; these give real ones, and use every kind of memory.
    Its checkpoint is an empty dict.
    """
    return patch.multiple(
        deva.DEVA,
        create=True,
        __init__=lambda self, config: torch.nn.Module.__init__(self),
        pixel_encoder=staticmethod(_encode_pixels),
        key_proj=staticmethod(_project_keys),
        mask_encoder=staticmethod(_encode_masks),
        mask_decoder=staticmethod(_decode_masks),
    )


def _encode_pixels(image: Tensor) -> tuple[Sequence[Tensor], Tensor]:
    return (), functional.avg_pool2d(image, 16)


def _project_keys(colours: Tensor, **_: object) -> tuple[Tensor, Tensor, Tensor]:
    axes = [torch.arange(float(side), device=colours.device) for side in colours.shape[-2:]]
    key = torch.cat([colours, 2 * torch.stack(torch.meshgrid(*axes, indexing="ij"))[None]], dim=1)
    return key, torch.ones_like(key[:, :1]), torch.ones_like(key)


def _encode_masks(
    image: Tensor, features: object, sensory: Tensor, masks: Tensor, **_: object
) -> tuple[Tensor, Tensor]:
    """A cell's 16 values are its mask, at 4×4."""
    value = functional.pixel_unshuffle(functional.avg_pool2d(masks, 4)[:, :, None], 4)
    return value, (sensory + value) / 2


def _decode_masks(
    features: object, readout: Tensor, sensory: Tensor, last_mask: Tensor, **_: object
) -> tuple[Tensor, Tensor]:
    masks = functional.pixel_shuffle(0.8 * readout + 0.15 * sensory + 0.05 * last_mask, 4)
    return (sensory + readout) / 2, 12 * (masks[:, :, 0] - 0.4)
