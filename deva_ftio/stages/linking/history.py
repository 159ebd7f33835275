"""What is measured of a track, frame by frame."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.label_map import Labels

Sums = NDArray[np.float32]  # (frames, columns)


class Column(IntEnum):
    AREA = 0
    X = 1
    Y = 2
    FLOW_X = 3
    FLOW_Y = 4
    CONFIRMED = 5
    OUTLINE = 6
    BORDER = 7


@dataclass(frozen=True)
class History:
    """A row for each frame that holds the track. Rows are sums over pixels, so they add up."""

    frames: Labels  # rising
    sums: Sums

    @property
    def areas(self) -> Sums:
        return self.sums[:, Column.AREA]

    @property
    def centroids(self) -> Sums:
        """x and y from the centre of the picture."""
        return self.sums[:, [Column.X, Column.Y]] / self.areas[:, None]

    @property
    def velocities(self) -> np.ndarray:
        """Mean flow against the camera, as x + iy; 0 in the last frame of a shot."""
        return (self.sums[:, Column.FLOW_X] + 1j * self.sums[:, Column.FLOW_Y]) / self.areas

    @cached_property
    def totals(self) -> list[float]:
        """Each column, summed over frames."""
        return self.sums.sum(axis=0, dtype=np.float64).tolist()

    @property
    def volume(self) -> float:
        return self.totals[Column.AREA]

    @property
    def outline(self) -> float:
        return self.totals[Column.OUTLINE]

    @property
    def border_share(self) -> float:
        """How much of the outline lies on the picture's edge."""
        return self.totals[Column.BORDER] / self.outline

    @property
    def confirmed_share(self) -> float:
        """How many of the pixels fit their flow clearly better than the camera's motion."""
        return self.totals[Column.CONFIRMED] / self.volume

    @cached_property
    def intricacy(self) -> float:
        """Outline² / area as a multiple of a square's: about 2 for a shirt and 5 for a person."""
        return (self.outline / float(np.sqrt(self.areas).sum()) / 4) ** 2

    def beside(self, other: "History") -> tuple["History", "History"]:
        """The two tracks in the frames that hold both."""
        theirs = np.searchsorted(other.frames, self.frames)
        is_shared = other.frames.take(theirs, mode="clip") == self.frames
        frames = self.frames[is_shared]
        return History(frames, self.sums[is_shared]), History(frames, other.sums[theirs[is_shared]])

    def joined(self, other: "History", seam_frames: Labels, seam_lengths: Labels) -> "History":
        """Both tracks as one, whose outline no longer runs along their seam."""
        frames = np.union1d(self.frames, other.frames)
        sums = np.zeros((len(frames), len(Column)), np.float32)
        for history in (self, other):
            sums[np.searchsorted(frames, history.frames)] += history.sums
        sums[np.searchsorted(frames, seam_frames), Column.OUTLINE] -= 2 * seam_lengths
        return History(frames, sums)
