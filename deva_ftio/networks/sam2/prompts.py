"""What tells SAM 2 which object is meant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from deva_ftio.core.label_map import Mask
from deva_ftio.networks.sam2.bounds import Bounds
from deva_ftio.networks.sam2.segments import Segment

Point = tuple[float, float]  # x, y


@dataclass(frozen=True, eq=False)
class Prompt:
    """One object on one frame, in the picture's pixels.

    A `mask` or a `segment` alone is that frame's result, and an empty one says that the object is
    absent. With a box or points it is a hint, which they correct.
    """

    frame: int
    box: Bounds | None = None
    points: Sequence[Point] = ()  # on the object
    exclude: Sequence[Point] = ()  # not on it
    mask: Mask | None = None
    segment: Segment | None = None

    @property
    def has_clicks(self) -> bool:
        return self.box is not None or len(self.points) + len(self.exclude) > 0

    def given_segment(self) -> Segment | None:
        return self.segment if self.mask is None else Segment.from_mask(self.mask)


Prompts = Mapping[int, Sequence[Prompt]]  # by object label, with one prompt a frame
