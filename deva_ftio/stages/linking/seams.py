"""Closing the hairlines that are left between joined tracks."""

from collections.abc import Collection

import cv2
import numpy as np

from deva_ftio.core.boxes import box_around
from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.stages.linking.motion import reference_scale

_REACH = 2  # pixels at 480p: gaps of up to twice this are closed


def sealed(runs: LabelMap, table: Labels, groups: Collection[int]) -> LabelMap:
    """`runs`, with each narrow gap between two members of one of `groups` given to the group.

    `table` holds each label's group. Gaps within one track's mask are the tracker's, and stay.
    """
    labels = runs.regions.labels
    owners, counts = np.unique(table[labels], return_counts=True)
    in_pieces = [group for group in owners[counts > 1].tolist() if group in groups]
    if not in_pieces:
        return runs
    side = 2 * max(1, round(_REACH / reference_scale(runs.shape))) + 1
    window = np.ones((side, side), np.uint8)
    frame = runs.to_array()
    for group in in_pieces:
        members = labels[table[labels] == group]
        inside = frame[box_around(runs, members)]
        numbers = np.zeros(len(table), np.uint8)
        numbers[members] = np.arange(len(members)) % 255 + 1
        pieces = numbers.take(inside)
        # Negation turns the order of 1 to 255 round and leaves 0, so this is the lowest near.
        highest, lowest = cv2.dilate(pieces, window), -cv2.dilate(-pieces, window)
        is_gap = (inside == 0) & (cv2.erode(highest, window) > 0)
        inside[is_gap & (highest != lowest)] = group
    return LabelMap.from_array(frame)
