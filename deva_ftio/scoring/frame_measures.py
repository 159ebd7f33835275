"""The measures of one frame, and a memo of them: the results of a sweep share most frames."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

from deva_ftio.core.label_map import Labels, Mask
from deva_ftio.scoring.segments import Runs

Values = NDArray[np.float64]
_Stored = tuple[list[int], list[int], list[int], list[int], list[float]]
Memo = dict[str, list[_Stored]]


class FrameMeasure(NamedTuple):
    has_proposal: Mask
    has_object: Mask
    proposals: Labels  # with `objects`, the pairs that meet
    objects: Labels
    values: Values


def remembered(
    memo: Memo,
    frame: int,
    proposals: Runs,
    size: tuple[int, int],
    measure: Callable[[], list[FrameMeasure]],
) -> list[FrameMeasure]:
    """What `measure` gives for the frame, which is called only for masks that `memo` lacks.

    The memo numbers the proposals by their place in the frame, so their rank plays no part.
    """
    first_runs = np.full(size[0], len(proposals.labels))
    np.minimum.at(first_runs, proposals.labels, np.arange(len(proposals.labels)))
    first_runs[0] = -1
    by_place = np.argsort(first_runs, kind="stable")
    places = np.argsort(by_place).astype(np.uint16)
    digest = xxh3_128(proposals.starts.data, seed=frame)
    digest.update(places.take(proposals.labels).data)
    if stored := memo.get(key := digest.hexdigest()):
        return [_restored(one, by_place, size) for one in stored]
    measures = measure()
    memo[key] = [_stored(one, places) for one in measures]
    return measures


def _stored(measure: FrameMeasure, places: Labels) -> _Stored:
    has_proposal, has_object, proposals, objects, values = measure
    return (
        places[has_proposal].tolist(),
        np.flatnonzero(has_object).tolist(),
        places[proposals].tolist(),
        objects.tolist(),
        values.tolist(),
    )


def _restored(stored: _Stored, by_place: Labels, size: tuple[int, int]) -> FrameMeasure:
    shown, annotated, proposals, objects, values = stored
    has_proposal, has_object = np.zeros(size[0], bool), np.zeros(size[1], bool)
    has_proposal[by_place[shown]] = has_object[annotated] = True
    return FrameMeasure(
        has_proposal, has_object, by_place[proposals], np.array(objects, np.intp), np.array(values)
    )
