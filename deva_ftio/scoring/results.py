"""Scores, in percent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Statistics:
    mean: float
    recall: float  # frames above 50
    decay: float  # first quarter less last quarter

    @classmethod
    def of(cls, per_frame: NDArray[np.float64]) -> "Statistics":
        """From values between 0 and 1. The quarters overlap by a frame, as the official ones do."""
        edges = (np.round(np.linspace(1, len(per_frame), 5) + 1e-10) - 1).astype(int)
        decay = per_frame[: edges[1] + 1].mean() - per_frame[edges[3] :].mean()
        values = per_frame.mean(), (per_frame > 0.5).mean(), decay
        return cls(*(100 * float(value) for value in values))

    @classmethod
    def average(cls, many: Sequence["Statistics"]) -> "Statistics":
        return cls(
            fmean(one.mean for one in many),
            fmean(one.recall for one in many),
            fmean(one.decay for one in many),
        )


@dataclass(frozen=True)
class ObjectScore:
    video: str
    id: int  # in the truth
    proposal: int | None  # the id in the result that it was matched with
    j: Statistics
    f: Statistics
    place: int  # among the video's objects, from 1, in the order of their proposals

    @property
    def official_name(self) -> str:
        """The official evaluator numbers objects by their proposals, and not by their own ids."""
        return f"{self.video}_{self.place}"

    @property
    def name(self) -> str:
        return f"{self.video}_{self.id}"

    @property
    def j_and_f(self) -> float:
        return (self.j.mean + self.f.mean) / 2


@dataclass(frozen=True)
class Scores:
    """The scores of one video or many. Means are over objects, not over videos."""

    objects: tuple[ObjectScore, ...]
    foreground_ious: dict[str, float] = field(default_factory=dict)  # by video

    @classmethod
    def joined(cls, many: Iterable["Scores"]) -> "Scores":
        """The scores of several videos as one."""
        many = list(many)
        return cls(
            tuple(one for scores in many for one in scores.objects),
            {video: iou for scores in many for video, iou in scores.foreground_ious.items()},
        )

    @property
    def foreground_iou(self) -> float:
        """The IoU of all result pixels with all truth pixels of a video, averaged over videos.

        J and F charge nothing for keeping the sky as an object; this does.
        """
        return fmean(self.foreground_ious.values())

    @property
    def j(self) -> Statistics:
        return Statistics.average([one.j for one in self.objects])

    @property
    def f(self) -> Statistics:
        return Statistics.average([one.f for one in self.objects])

    @property
    def j_and_f(self) -> float:
        return (self.j.mean + self.f.mean) / 2

    def headline(self) -> dict[str, float]:
        return {"J&F": self.j_and_f, "J": self.j.mean, "F": self.f.mean}
