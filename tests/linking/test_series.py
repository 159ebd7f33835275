from functools import reduce
from operator import add

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deva_ftio.stages.linking import series
from deva_ftio.stages.linking.series import Series


def ones(frames):
    return Series.of(np.array(sorted(frames)), np.ones((len(frames), 1), np.float32))


@given(st.lists(st.sets(st.integers(0, 39), min_size=1), min_size=1))
def test_a_sum_is_that_of_dense_arrays(frame_sets):
    total = reduce(add, map(ones, frame_sets))
    counts = np.bincount([frame for frames in frame_sets for frame in frames], minlength=40)
    frames = np.flatnonzero(counts)
    rows, is_present = total.at(np.arange(40))
    assert np.array_equal(rows[:, 0], counts)
    assert np.array_equal(is_present, counts > 0)
    assert np.array_equal(total.merged.frames, frames)
    assert np.array_equal(total.merged.rows[:, 0], counts[frames])
    assert (total.frame_count, total.totals[0]) == (len(frames), counts.sum())
    assert total.span == range(frames[0], frames[-1] + 1)


def test_adding_frame_after_frame_copies_each_only_a_few_times(monkeypatch):
    copied, merge = [], series._merge

    def counted(chunks):
        copied.extend(len(chunk.frames) for chunk in chunks)
        return merge(chunks)

    monkeypatch.setattr(series, "_merge", counted)
    reduce(add, (ones({frame}) for frame in range(1000)))
    assert 1000 < sum(copied) < 15 * 1000
