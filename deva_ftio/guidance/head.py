"""The last layer of the one-shot network: a logistic regression on each place of a frame."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from deva_ftio.core.label_map import Mask

_NEWTON_STEPS = 6
_PULL = 0.01  # toward the parent's weights
_BIAS_INPUT = 3.0  # above 1, so that the pull holds the bias less than the other weights


def hypercolumns(sides: Sequence[Tensor]) -> Tensor:
    """The side outputs at the size of the first, and a constant: (height, width, channels)."""
    maps = [
        functional.interpolate(
            side.float()[None].permute(0, 3, 1, 2), sides[0].shape[:2], mode="bilinear"
        )[0].permute(1, 2, 0)
        for side in sides
    ]
    return torch.cat([*maps, torch.full_like(maps[0][..., :1], _BIAS_INPUT)], dim=-1)


def coverage(mask: Mask, like: Tensor) -> Tensor:
    """The share of each place of the map `like` that the mask covers."""
    size = (like.shape[1], like.shape[0])
    shares = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return torch.from_numpy(shares).to(like.device)


def balanced(covered: Tensor) -> tuple[Tensor, Tensor]:
    """The targets and weights of class-balanced cross-entropy. The weights sum to 1.

    OSVOS weighs a class by the inverse of its share. That swells small objects on a coarse grid,
    so this takes the square root.
    """
    share = covered.mean().clamp(1e-4, 1 - 1e-4)
    inside = covered * share.rsqrt()
    weights = inside + (1 - covered) * (1 - share).rsqrt()
    return inside / weights, weights / weights.sum()


def fit_head(columns: Tensor, covered: Tensor, prior: Tensor) -> Tensor:
    """The weights that tell `covered` (places,) from `columns` (places, channels), near `prior`."""
    targets, importance = balanced(covered)
    pull = _PULL * torch.eye(len(prior), device=prior.device)
    weights = torch.zeros_like(prior)  # from the prior, Newton's method can overshoot
    for _ in range(_NEWTON_STEPS):
        chance = torch.sigmoid(columns @ weights)
        gradient = (importance * (chance - targets)) @ columns + pull @ (weights - prior)
        hessian = (columns.T * (importance * chance * (1 - chance))) @ columns + pull
        weights = weights - torch.linalg.solve(hessian, gradient)
    return weights
