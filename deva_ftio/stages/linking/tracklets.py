"""What is measured of a track in each frame. The measures are sums over pixels, so they add up."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from deva_ftio.stages.linking.series import Rows, Series


class Column(IntEnum):
    AREA = 0
    X = 1  # from the centre of the picture
    Y = 2
    FLOW_X = 3  # less the camera's; 0 in the last frame of a shot
    FLOW_Y = 4
    MOVING = 5  # pixels that their flow explains clearly better than the camera's motion does
    PERIMETER = 6
    BORDER = 7  # the part of the perimeter on the picture's edge


@dataclass(frozen=True)
class Tracklet:
    """The measurements of one track, or of several that were joined."""

    series: Series

    @cached_property
    def _totals(self) -> list[float]:
        return self.series.totals.tolist()

    @property
    def frame_count(self) -> int:
        return self.series.frame_count

    @property
    def volume(self) -> float:
        """Its area, summed over frames."""
        return self._totals[Column.AREA]

    @property
    def border_share(self) -> float:
        return self._totals[Column.BORDER] / self._totals[Column.PERIMETER]

    @cached_property
    def perimeter_ratio(self) -> float:
        """Perimeter² / area as a multiple of a square's: about 2 for a shirt and 5 for a person."""
        sides = np.sqrt(self.series.merged.rows[:, Column.AREA]).sum()
        return (self._totals[Column.PERIMETER] / float(sides) / 4) ** 2

    def is_still(self, min_speed: float, min_moving: float) -> bool:
        """Whether it follows the camera: it is slow, or too few of its pixels clearly move."""
        if self._totals[Column.MOVING] < min_moving * self.volume:
            return True
        return bool(np.abs(velocities(self.series.merged.rows)).mean() < min_speed)

    def in_shared_frames(self, other: "Tracklet") -> tuple[Rows, Rows]:
        if other.frame_count < self.frame_count:
            return other.in_shared_frames(self)[::-1]
        frames, ours = self.series.merged
        theirs, is_shared = other.series.at(frames)
        return ours[is_shared], theirs[is_shared]

    def joined(self, other: "Tracklet", seam: Series | None) -> "Tracklet":
        """Both tracks as one, whose perimeter no longer runs along their seam."""
        series = self.series + other.series
        if seam is None:
            return Tracklet(series)
        frames, lengths = seam.merged
        rows = np.zeros((len(frames), len(Column)), np.float32)
        rows[:, Column.PERIMETER] = -2 * lengths[:, 0]
        return Tracklet(series + Series.of(frames, rows))


def centroids(rows: Rows) -> Rows:
    return rows[:, Column.X : Column.Y + 1] / rows[:, Column.AREA, None]


def velocities(rows: Rows) -> np.ndarray:
    """The mean flow against the camera, as x + iy."""
    return (rows[:, Column.FLOW_X] + 1j * rows[:, Column.FLOW_Y]) / rows[:, Column.AREA]
