"""Signs that the values of a mask are not ids: soft edges, or a background that is not 0."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import LabelMap, Labels, Mask
from deva_ftio.io.folders import Entry

_WIDEST_BLEND = 4  # pixels
_FEWEST_BLENDS = 16  # runs; fewer may be chance
_FEW_OBJECTS = 8
# The shares of a mask's edges that must pass through blends. Each is above what true ids reach.
_SHARE_AMONG_FEW = 0.15
_SHARE_OF_SEAMS = 0.25
_SHARE_AMONG_MANY = 0.45  # the slivers of dense proposals reach 0.35
_SHARE_IN_PICTURE = 0.75  # where most pixels lie in narrow runs; random ids reach 0.6
_FRAMES_SAMPLED = 15


def has_soft_edges(runs: LabelMap, colours: Labels) -> bool:
    """Whether many edges pass through shades, as smooth resizing, soft brushes and JPEG leave.

    `colours` is `[channel, run]`. A shade is a narrow run that lies between the colours of its
    neighbours, or barely differs from one, and whose id makes no blob anywhere. A seam is a blend
    of two ids that equals a third, as 1 is between 0 and 2.
    """
    edges = np.count_nonzero(runs.labels[1:] != runs.labels[:-1])
    narrow = np.flatnonzero(runs.lengths[1:-1] <= _WIDEST_BLEND) + 1

    def reaches(count: int, share: float) -> bool:
        return count >= max(share * edges, _FEWEST_BLENDS)

    if not reaches(len(narrow), _SHARE_AMONG_FEW):
        return False
    widths, ids = runs.lengths[narrow], runs.labels[narrow]
    before, own, after = (colours.take(narrow + step, 1).astype(np.int32) for step in (-1, 0, 1))
    rise, onward = own - before, after - own
    contrast = np.minimum(np.abs(rise).max(axis=0), np.abs(onward).max(axis=0))
    is_between = (contrast > 0) & (np.sign(rise) * onward >= 0).all(axis=0)
    is_faint = (contrast > 0) & (contrast <= colours.max() // 8) & (widths <= 2)
    if not reaches(int(np.count_nonzero(is_between | is_faint)), _SHARE_AMONG_FEW):
        return False
    is_line, is_specks, blobs = _shapes(runs, ids)
    is_steep = np.abs(after - before).max(axis=0) > 2  # unlike a row of objects numbered in order
    shades = ids[is_between & is_line & is_steep | is_faint & is_specks]
    beside = np.minimum(runs.lengths[narrow - 1], runs.lengths[narrow + 1])
    seams = np.count_nonzero(is_between & (widths <= 2) & (beside >= 3 * widths))
    if 2 * widths.sum() > runs.lengths.sum():
        return reaches(len(shades), _SHARE_IN_PICTURE)
    is_drawn = blobs <= _FEW_OBJECTS and colours.max() >= 128  # a few bright shapes
    share = _SHARE_AMONG_FEW if is_drawn else _SHARE_AMONG_MANY
    has_shades = reaches(len(shades), share) and len(np.unique(shades)) > 1
    return has_shades or (blobs <= _FEW_OBJECTS and reaches(int(seams), _SHARE_OF_SEAMS))


def _shapes(runs: LabelMap, ids: Labels) -> tuple[Mask, Mask, int]:
    """Whether each of `ids` is a line, and whether it is specks; and how many ids are blobs."""
    labels, areas, boxes, _ = runs.regions
    _, run_counts = np.unique(runs.labels[runs.labels != 0], return_counts=True)
    sides = (boxes[:, 2:] - boxes[:, :2]).astype(np.int64)
    is_narrow = areas <= _WIDEST_BLEND * run_counts
    is_line = is_narrow & (4 * areas < sides.max(axis=1) ** 2)
    is_specks = is_narrow & ((4 * areas < sides.prod(axis=1)) | (areas < 4))
    rows, is_object = labels.searchsorted(ids), ids != 0
    return is_line[rows] & is_object, is_specks[rows] & is_object, int(np.count_nonzero(~is_narrow))


def surrounding_id(maps: Sequence[LabelMap]) -> int | None:
    """The id that lies around everything else in most frames, as a background does."""
    sample = maps[:: 1 + len(maps) // _FRAMES_SAMPLED]
    id_, count = Counter(map(_surrounding_id, sample)).most_common(1)[0]
    return id_ if 2 * count > len(sample) else None


def _surrounding_id(runs: LabelMap) -> int | None:
    frame = runs.to_array()
    border = np.concatenate([frame[0], frame[-1], frame[:, 0], frame[:, -1]])
    ids, counts = np.unique(border, return_counts=True)
    id_ = ids[counts.argmax()]
    is_large = 3 * runs.lengths[runs.labels == id_].sum() > frame.size
    return int(id_) if is_large and counts.max() > 0.6 * len(border) else None


def background_error(file: Entry) -> FtioError:
    return FtioError(
        f"What lies around everything in {file} is not black or transparent, so the background "
        "would be an object; make it black or, if it is an object, save the masks with a palette."
    )
