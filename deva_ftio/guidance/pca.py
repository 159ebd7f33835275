"""Principal components, which shrink the backbone's features for the parent and BubbleNets."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class PCA:
    mean: Tensor  # (features,)
    axes: Tensor  # (features, components), scaled so that the components' mean variance is 1

    @classmethod
    def fit(cls, samples: Tensor, count: int) -> "PCA":
        # In single precision, eigh fails to converge when many channels never fire.
        variances, axes = torch.linalg.eigh(torch.cov(samples.T, correction=0).cpu().double())
        scale = variances[-count:].mean().clamp(min=1e-8).rsqrt()
        return cls(samples.mean(0), (axes[:, -count:] * scale).to(samples))

    def __call__(self, features: Tensor) -> Tensor:
        return (features - self.mean) @ self.axes
