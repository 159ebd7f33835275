"""The detector's network, through transformers' auto classes."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torchvision.ops import box_convert

from deva_ftio.core.pictures import Picture, resize_picture, shrunk_shape
from deva_ftio.core.threads import thread_budget
from deva_ftio.networks.detector.detections import Detections
from deva_ftio.networks.detector.settings import DetectorSettings
from deva_ftio.networks.detector.weights import weights_of
from deva_ftio.networks.hardware import Hardware, memory_errors
from deva_ftio.networks.hub import quiet_transformers

_LEAST_SCORE = 0.1
_WIDEST = 3  # times the shorter side: a panorama is scaled down further, to bound the cost
# Sigmoid heads are trained with a focal loss, and say 0.5 where DETR's softmax says 0.9.
# These put their logits on DETR's scale, so that one set of thresholds serves both.
_FOCAL_SLOPE, _FOCAL_OFFSET = 2.5, math.log(10)


class Detector:
    def __init__(self, settings: DetectorSettings, hardware: Hardware) -> None:
        torch.set_num_threads(min(torch.get_num_threads(), thread_budget()))
        self._hardware, self._size = hardware, settings.size
        with quiet_transformers(), weights_of(settings).loading() as folder:
            self._processor = transformers.AutoImageProcessor.from_pretrained(folder)
            model, report = transformers.AutoModelForObjectDetection.from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True
            )
            if report["missing_keys"]:  # transformers would fill them in at random
                raise ValueError(f"it lacks {min(report['missing_keys'])}")
        _fold_batch_norms(model)
        _keep_boxes_in_float32(model)
        self._model = model.to(hardware.torch_device(), memory_format=torch.channels_last)

    @memory_errors()
    def detect(self, picture: Picture) -> Detections:
        with torch.no_grad(), self._hardware.autocast():
            outputs = self._model(pixel_values=self._pixels(picture))
        probabilities = self._probabilities(outputs.logits[0].float().cpu())
        scores, order = probabilities.sum(dim=1).sort(descending=True, stable=True)
        rows = order[scores >= _LEAST_SCORE]
        height, width = picture.shape[:2]
        boxes = box_convert(outputs.pred_boxes[0].float().cpu()[rows], "cxcywh", "xyxy")
        boxes = boxes.clamp(0, 1) * torch.tensor([width, height, width, height])
        return Detections(boxes.numpy(), probabilities[rows].numpy())

    def _pixels(self, picture: Picture) -> Tensor:
        size = self._processor.size
        if size.shortest_edge:
            size = {"shortest_edge": self._size, "longest_edge": _WIDEST * self._size}
            picture = resize_picture(picture, shrunk_shape(picture.shape[:2], self._size))
        inputs = self._processor(
            images=picture.copy(), size=size, input_data_format="channels_last", return_tensors="pt"
        )
        return inputs["pixel_values"].to(self._model.device, memory_format=torch.channels_last)

    def _probabilities(self, logits: Tensor) -> Tensor:
        """A softmax head has a last column for "no object", and a sigmoid head has none."""
        if logits.shape[1] == self._model.config.num_labels:
            logits = nn.functional.pad(_FOCAL_SLOPE * logits + _FOCAL_OFFSET, (0, 1))
        return logits.softmax(dim=1)[:, :-1]


@lru_cache(maxsize=1)
def load_detector(settings: DetectorSettings, hardware: Hardware) -> Detector:
    """Loaded once a process."""
    return Detector(settings, hardware)


def _fold_batch_norms(model: nn.Module) -> None:
    """Merge each frozen normalisation into its convolution, which halves the time on a CPU."""
    for parent in list(model.modules()):
        children: list[tuple[str, Any]] = list(parent.named_children())
        for (_, conv), (name, norm) in pairwise(children):
            is_pair = isinstance(conv, nn.Conv2d) and "FrozenBatchNorm" in type(norm).__name__
            if is_pair and conv.out_channels == len(norm.weight):
                conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(
                    conv.weight,
                    conv.bias,
                    norm.running_mean,
                    norm.running_var,
                    1e-5,  # the epsilon of transformers' frozen normalisations
                    norm.weight,
                    norm.bias,
                )
                setattr(parent, name, nn.Identity())


def _keep_boxes_in_float32(model: nn.Module) -> None:
    """In bfloat16, a box's edges would move in steps of 1/256 of the frame."""

    def in_float32(layer: nn.Linear, inputs: tuple[Tensor], _: Tensor) -> Tensor:
        with torch.autocast(inputs[0].device.type, enabled=False):
            return nn.functional.linear(inputs[0].float(), layer.weight, layer.bias)

    for layer in model.modules():
        if isinstance(layer, nn.Linear) and layer.out_features == 4:
            layer.register_forward_hook(in_float32)
