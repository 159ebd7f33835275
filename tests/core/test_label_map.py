"""Work on runs gives what the same work on the array does."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deva_ftio.core.boxes import Patch, box_around, corners_of, within
from deva_ftio.core.label_map import LabelMap


def span(size):
    ends = st.lists(st.integers(0, size), min_size=2, max_size=2, unique=True)
    return ends.map(lambda both: slice(*sorted(both)))


@given(span(6), span(9), st.integers(0, 99))
def test_a_box_is_read_and_painted_as_in_the_array(rows, columns, seed):
    random, box = np.random.default_rng(seed), (rows, columns)
    array = random.integers(0, 4, (6, 3), np.uint8).repeat(3, axis=1)
    runs = LabelMap.from_array(array)
    assert np.array_equal(runs.crop(box), array[box])
    assert np.array_equal(runs.mask_of([1, 3], box), array[box] % 2 == 1)
    assert np.array_equal(runs.areas(5), np.bincount(array.ravel(), minlength=5))

    mask = random.random(array[box].shape) < 0.5
    painted = runs.painted(box, mask, 2)
    assert np.array_equal(runs.to_array(), array)
    array[box][mask] = 2
    assert np.array_equal(painted.to_array(), array)


def test_boxes_are_tight_and_stay_in_the_frame():
    array = np.zeros((6, 9), np.uint8)
    array[1:3, 4:8] = 1
    tight, wide = Patch.around(array > 0).box, box_around(LabelMap.from_array(array), [1], margin=2)
    assert (corners_of(tight), corners_of(wide)) == ((4, 1, 8, 3), (2, 0, 9, 5))
    assert corners_of(within(tight, wide)) == (2, 1, 6, 3)
    assert Patch.around(array > 1) is None
