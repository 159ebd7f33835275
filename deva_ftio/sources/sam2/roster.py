"""Which objects are alive: key frames confirm them, bring in new ones and retire the rest."""

from collections.abc import Iterator

import numpy as np

from deva_ftio.core.label_map import Labels

_SAME = 0.5  # IoU


class Roster:
    """The objects of one shot. New ones take their labels from `unused`."""

    def __init__(self, unused: Iterator[int], patience: int) -> None:
        self._unused, self._patience = unused, patience
        self.misses: dict[int, int] = {}  # by living label: key frames since it was confirmed

    def update(
        self, shared: Labels, object_areas: Labels, segment_areas: Labels, least_iou: float = _SAME
    ) -> list[int]:
        """The label of each segment of a key frame.

        `shared[i, j]` counts the pixels of both the i-th object in `misses` and the j-th segment.
        A segment that fits no object well may still continue one at an IoU above `least_iou`.
        """
        ious = shared / np.maximum(1, object_areas[:, None] + segment_areas - shared)
        owners = _pairs(ious, {}, _SAME)
        # SAM often finds only the parts of an object that it found whole before.
        for row in np.argsort(object_areas, kind="stable").tolist():
            inside = np.flatnonzero(2 * shared[row] > segment_areas).tolist()
            parts = [column for column in inside if column not in owners]
            if row not in owners.values() and 2 * shared[row, parts].sum() > object_areas[row]:
                owners |= dict.fromkeys(parts, row)
        owners |= _pairs(ious, owners, least_iou)

        known = list(self.misses)
        labels = [
            known[owners[column]] if column in owners else next(self._unused)
            for column in range(len(segment_areas))
        ]
        misses = {one: self.misses[one] + 1 for one in known} | dict.fromkeys(labels, 0)
        self.misses = {one: misses[one] for one in sorted(misses) if misses[one] <= self._patience}
        return labels


def _pairs(ious: np.ndarray, taken: dict[int, int], least_iou: float) -> dict[int, int]:
    """For segments, the object that each fits best: one to one, and apart from those `taken`."""
    rows, columns = np.nonzero(ious > least_iou)
    order = np.argsort(-ious[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    used = set(taken.values())
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in used and column not in pairs and column not in taken:
            pairs[column] = row
            used.add(row)
    return pairs
