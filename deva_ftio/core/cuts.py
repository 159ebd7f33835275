"""Finding hard cuts between shots."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from deva_ftio.core.pictures import Picture, Pictures, resize_picture
from deva_ftio.core.threads import map_ahead

_THUMBNAIL = (30, 52)
_QUANTILE = 0.65  # over a third of the picture must change, which a new object seldom does
_LEAST_CHANGE = 25  # grey levels
_TIMES_USUAL = 1.8  # fast motion changes much too, but in the frames around as well
_AROUND = 3  # frames
_FEWEST_KEY_FRAMES = 4


def find_cuts(pictures: Pictures) -> tuple[int, ...]:
    """The frames that begin a new shot. Fades and dissolves are not found."""
    thumbnails = map_ahead(lambda i: resize_picture(pictures[i], _THUMBNAIL), range(len(pictures)))
    changes = [_change(*pair) for pair in pairwise(thumbnails)]
    cuts = []
    for index, change in enumerate(changes):
        around = changes[max(0, index - _AROUND) : index] + changes[index + 1 : index + 1 + _AROUND]
        if change >= _LEAST_CHANGE and change >= _TIMES_USUAL * _usual(around):
            cuts.append(index + 1)
    return tuple(cuts)


def shots(frame_count: int, cuts: Collection[int]) -> list[range]:
    cuts = [cut for cut in cuts if 0 < cut < frame_count]
    return [range(*ends) for ends in pairwise(sorted({0, *cuts, frame_count}))]


def key_frames(shot: range, interval: int) -> list[int]:
    """Every `interval`-th frame of a shot, and closer ones where a short shot would have few."""
    return list(shot[:: max(1, min(interval, len(shot) // _FEWEST_KEY_FRAMES))])


def _change(before: Picture, after: Picture) -> float:
    differences = np.abs(before.astype(np.int16) - after).max(axis=2).ravel()
    rank = int(_QUANTILE * len(differences))
    return float(np.partition(differences, rank)[rank])


def _usual(changes: list[float]) -> float:
    """The second largest: one may be another cut, and converted footage repeats frames."""
    return sorted(changes)[-2:][0] if changes else 0
