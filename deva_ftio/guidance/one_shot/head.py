"""The last layer of the one-shot network: a logistic regression on each grid cell."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from deva_ftio.core.label_map import Mask

_NEWTON_STEPS = 6
L2_WEIGHT = 0.01  # of the penalty on the distance from the parent network's head
_BIAS_INPUT = 3.0  # above 1, so that the bias is penalised less than the other weights


def hypercolumns(sides: Sequence[Tensor]) -> Tensor:
    """The side outputs at the size of the first, and a constant: (height, width, channels)."""
    maps = [
        functional.interpolate(
            side.float()[None].permute(0, 3, 1, 2), sides[0].shape[:2], mode="bilinear"
        )[0].permute(1, 2, 0)
        for side in sides
    ]
    return torch.cat([*maps, torch.full_like(maps[0][..., :1], _BIAS_INPUT)], dim=-1)


def cell_coverage(mask: Mask, like: Tensor) -> Tensor:
    """The proportion of each grid cell of the feature map `like` that the mask covers."""
    size = (like.shape[1], like.shape[0])
    proportions = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return torch.from_numpy(proportions).to(like.device)


def class_balanced(covered: Tensor) -> tuple[Tensor, Tensor]:
    """The targets and weights of class-balanced cross-entropy. The weights sum to 1.

    OSVOS weighs a class by the inverse of its frequency. On a coarse grid that makes small objects
    too large, so this takes the square root.
    """
    frequency = covered.mean().clamp(1e-4, 1 - 1e-4)
    inside = covered * frequency.rsqrt()
    weights = inside + (1 - covered) * (1 - frequency).rsqrt()
    return inside / weights, weights / weights.sum()


def fit_head(columns: Tensor, covered: Tensor, prior: Tensor) -> Tensor:
    """The weights, near `prior`, that predict `covered` (cells,) from (cells, channels)."""
    targets, importance = class_balanced(covered)
    penalty = L2_WEIGHT * torch.eye(len(prior), device=prior.device)
    weights = torch.zeros_like(prior)  # from the prior, Newton's method can overshoot
    for _ in range(_NEWTON_STEPS):
        probability = torch.sigmoid(columns @ weights)
        gradient = (importance * (probability - targets)) @ columns + penalty @ (weights - prior)
        hessian = (columns.T * (importance * probability * (1 - probability))) @ columns + penalty
        # The system is small, and torch 2.6 cannot solve it on Apple's GPUs.
        weights = weights - torch.linalg.solve(hessian.cpu(), gradient.cpu()).to(prior.device)
    return weights
