import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deva_ftio.guidance.bubble_sort import bubble_sort


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=80, unique=True))
def test_a_perfect_comparator_gives_the_true_order(labels):
    worth = np.array(labels, float)
    order = bubble_sort(len(worth), lambda first, second: worth[first] - worth[second])
    assert order.tolist() == np.argsort(-worth).tolist()


@given(st.integers(1, 25), st.integers(0, 100))
def test_overlapping_passes_equal_passes_in_turn_even_if_comparisons_conflict(count, seed):
    verdicts = np.random.default_rng(seed).normal(size=(count, count))
    expected = list(range(count))
    for _ in range(count - 1):
        for place in range(count - 1):
            if verdicts[expected[place], expected[place + 1]] > 0:
                expected[place], expected[place + 1] = expected[place + 1], expected[place]
    order = bubble_sort(count, lambda first, second: verdicts[first, second])
    assert order.tolist() == expected[::-1]


def test_all_comparisons_are_made_in_few_calls():
    sizes = []
    bubble_sort(70, lambda first, second: sizes.append(len(first)) or np.ones(len(first)))
    assert sum(sizes) == 69 * 69
    assert len(sizes) < 3 * 70
