"""The frozen ImageNet ResNet-50 whose features rank frames and drive one-shot segmentation."""

from functools import cache, cached_property
from math import sqrt

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.pictures import Picture, resize_picture
from deva_ftio.networks.hardware import Hardware

NAME = "resnet50.a1_in1k"
STAGE_CHANNELS = (256, 512, 1024, 2048)

Stages = list[Tensor]  # each (height, width, channels), at 1/8, 1/8, 1/16 and 1/32 of the size

_CROP_PROPORTION = 0.875
_CROP_SHAPE = (224, 224)


class Backbone:
    """Loads its weights when first used, so that a run from the cache needs none."""

    def __init__(self, hardware: Hardware = Hardware()) -> None:
        self.device = hardware.torch_device()
        self._hardware = hardware

    @property
    def fingerprint(self) -> tuple[str, ...]:
        return NAME, self.device.type, self._hardware.number_format()

    @cached_property
    def network(self) -> nn.Module:
        try:
            network = timm.create_model(
                NAME, pretrained=True, features_only=True, out_indices=(1, 2, 3, 4)
            )
        except Exception as error:  # the hub and its HTTP client each have their own
            raise FtioError(
                f"timm/{NAME} could not be fetched from Hugging Face ({type(error).__name__}); "
                "connect once, or set HF_HOME to a folder that holds it."
            ) from error
        return network.eval().requires_grad_(False).to(self.device)

    def stages(self, picture: Picture, size: int) -> Stages:
        """The four feature maps, of unit vectors, at the area of a 16:9 frame `size` high."""
        first, *others = self._run(resize_picture(picture, _working_shape(picture, size)))
        maps = [functional.avg_pool2d(first, 3, stride=2, padding=1), *others]
        return [functional.normalize(one[0].permute(1, 2, 0).float(), dim=-1) for one in maps]

    def pooled(self, picture: Picture) -> Tensor:
        """BubbleNets' 2,048 numbers: the last stage's mean over the central 87.5 %, at 224×224."""
        height, width = picture.shape[:2]
        top, left = (int(side * (1 - _CROP_PROPORTION) / 2) for side in (height, width))
        crop = resize_picture(picture[top : height - top, left : width - left], _CROP_SHAPE)
        return self._run(crop)[-1].float().mean((0, 2, 3))

    def _run(self, picture: Picture) -> list[Tensor]:
        mean, deviation = (
            torch.tensor(values, device=self.device)
            for values in (timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD)
        )
        pixels = (torch.tensor(picture.copy(), device=self.device) / 255 - mean) / deviation
        with self._hardware.autocast():
            return self.network(pixels[None].permute(0, 3, 1, 2))


@cache
def backbone_on(hardware: Hardware) -> Backbone:
    """The backbone, loaded once in each process."""
    return Backbone(hardware)


def _working_shape(picture: Picture, size: int) -> Shape:
    height, width = picture.shape[:2]
    scale = size * sqrt(16 / 9 / (height * width))
    return max(1, round(height * scale)), max(1, round(width * scale))
