"""The CPU's tracker: the segments of key frames, carried along the optical flow."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from deva_ftio.core.flow import Grey, optical_flow, to_grey
from deva_ftio.core.label_map import LabelMap, Labels, overlaps
from deva_ftio.core.pictures import Picture, shrunk_shape
from deva_ftio.sources.sam2.roster import Roster

_LEAST_IOU = 0.1  # the flow loses much of a fast or half hidden object between key frames
_FLOW_SIDE = 240


def track_by_flow(
    pictures: Iterable[Picture],
    keys: Collection[int],
    detect: Callable[[Picture], Labels],
    roster: Roster,
) -> Iterator[LabelMap]:
    """The frames of one shot, whose first and last are among `keys`.

    Each frame takes its masks from the nearer key frame, before or after it.
    """
    last_key: Labels | None = None
    greys: list[Grey] = []  # since the last key frame
    for index, picture in enumerate(pictures):
        shape = picture.shape[0], picture.shape[1]
        greys.append(to_grey(picture, shrunk_shape(shape, _FLOW_SIDE)))
        if index not in keys:
            continue
        ahead = [] if last_key is None else list(_carried(last_key, greys))
        expected = ahead[-1] if ahead else LabelMap.from_array(np.zeros(shape, np.int32))
        last_key = _named(detect(picture), expected, roster)
        middle = (len(greys) - 1) // 2
        yield from ahead[:middle]
        yield from reversed(list(_carried(last_key, greys[:middle:-1])))
        yield LabelMap.from_array(last_key)
        greys = greys[-1:]


def _carried(frame: Labels, greys: Sequence[Grey]) -> Iterator[LabelMap]:
    """`frame`, which belongs to the first of `greys`, moved to each of the others in turn."""
    height, width = frame.shape
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    for source, target in pairwise(greys):
        flow = optical_flow(target, source, finest_level=0)
        scale = np.diag([width / target.shape[1], height / target.shape[0]])
        origins = pixels + cv2.resize(cv2.transform(flow, scale), (width, height))
        moved = cv2.remap(frame, origins, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        frame = np.asarray(moved, np.int32)
        yield LabelMap.from_array(frame)


def _named(segments: Labels, expected: LabelMap, roster: Roster) -> Labels:
    """A key frame's segments under their objects' labels, and missed objects in the gaps."""
    known = [0, *roster.misses]
    rows = LabelMap(expected.shape, expected.lengths, np.searchsorted(known, expected.labels))
    shared = overlaps(rows, LabelMap.from_array(segments), (len(known), int(segments.max()) + 1))
    labels = roster.update(shared[1:, 1:], shared.sum(1)[1:], shared.sum(0)[1:], _LEAST_IOU)
    missed = np.array([one if roster.misses.get(one) else 0 for one in known], np.int32)
    found = np.array([0, *labels], np.int32)[segments]
    return np.where(found > 0, found, rows.relabel(missed).to_array())
