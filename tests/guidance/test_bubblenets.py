import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

pytest.importorskip("timm")

import torch
from torch.nn.functional import leaky_relu

from deva_ftio.guidance.ranking.bubblenets import (
    VARIANTS,
    BubbleNet,
    bubble_sort,
    sort_frames,
    with_other_frames,
)
from deva_ftio.guidance.settings import TrainingSettings
from deva_ftio.guidance.training.train import train_bubblenet

pytestmark = pytest.mark.guide

QUICK = TrainingSettings(steps=120, batch=128)


def features_of(length, seed):
    return torch.randn(length, 8, generator=torch.Generator().manual_seed(seed))


def test_shared_products_equal_the_plain_network_on_10245_numbers():
    torch.manual_seed(0)
    network = BubbleNet(VARIANTS["bn0"], 2048).eval()
    features, positions = torch.randn(9, 2048), torch.arange(9) / 9
    frames = torch.tensor([[4, 1, 0, 8, 2], [7, 3, 5, 6, 1]])
    plain = torch.cat([features, positions[:, None]], 1)[frames].flatten(1)
    assert plain.shape[1] == 10_245
    plain = leaky_relu(network.first(plain), 0.2)
    for layer, width in zip(network.hidden, (128, 64, 32), strict=True):
        plain = leaky_relu(layer(torch.cat([plain, positions[frames]], 1)), 0.2)
        assert plain.shape[1] == width
    ours = network(network.products(features, positions), positions, frames)
    torch.testing.assert_close(ours, network.last(plain)[:, 0])


def test_references_are_even_draws_from_the_frames_not_compared():
    rows = with_other_frames(np.tile([5, 2], (6000, 1)), 3, 8, np.random.default_rng(0))
    assert all(len(set(row)) == 5 for row in rows.tolist())
    for column in rows.T[2:]:
        frequencies = np.bincount(column) / 6000
        np.testing.assert_allclose(np.delete(frequencies, [2, 5]), 1 / 6, atol=0.02)


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("length", [1, 2, 4])
def test_videos_too_short_for_references_are_sorted(name, length):
    order = sort_frames(BubbleNet(VARIANTS[name], 8).eval(), features_of(length, 0))
    assert sorted(order) == list(range(length))


@pytest.mark.parametrize("name", VARIANTS)
def test_training_recovers_a_planted_ranking_in_a_new_video(name):
    def label_of(features):
        return (1 + 0.4 * features[:, 0] - 0.3 * features[:, 3]).double().numpy()

    videos = [features_of(30 + seed, seed) for seed in range(8)]
    labels = [np.tile(label_of(video), (1 + i % 2, 1)) for i, video in enumerate(videos)]
    network = train_bubblenet(VARIANTS[name], videos, labels, QUICK)
    new = features_of(40, 99)
    order = sort_frames(network, new)
    assert spearmanr(np.argsort(order), -label_of(new)).statistic > 0.9
    assert order[0] in np.argsort(-label_of(new))[:2]


def test_lf_prefers_the_middle_of_equal_frames():
    videos = [torch.zeros(41, 8)]
    network = train_bubblenet(VARIANTS["lf"], videos, [np.ones((1, 41))], QUICK)
    assert abs(sort_frames(network, videos[0])[0] - 20) <= 3


def test_training_is_seeded_and_leaves_the_global_generator_alone():
    def weights(seed):
        settings = TrainingSettings(steps=2, batch=8, seed=seed)
        videos, labels = [features_of(9, 0)], [np.ones((1, 9))]
        return train_bubblenet(VARIANTS["bn0"], videos, labels, settings).first.weight

    state = torch.get_rng_state()
    assert torch.equal(weights(1), weights(1))
    assert not torch.equal(weights(1), weights(2))
    assert torch.equal(state, torch.get_rng_state())


class Noisy(BubbleNet):
    """Sees the true difference, and the noise of its first reference."""

    def products(self, features, positions):
        return features

    def forward(self, products, positions, frames):
        return products[frames[:, 0], 0] - products[frames[:, 1], 0] + products[frames[:, 2], 1]


def test_the_sort_is_seeded_and_summed_batches_steady_it():
    network, features = Noisy(VARIANTS["bn0"], 8), features_of(40, 0)
    features[:, 1] = 3 * (features[:, 1] - features[:, 1].mean())

    def agreement(batch):
        return spearmanr(np.argsort(sort_frames(network, features, batch=batch)), -features[:, 0])[
            0
        ]

    first, again, other = (sort_frames(network, features, seed=seed).tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert agreement(20) > agreement(1) + 0.1


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=80, unique=True))
def test_a_perfect_comparator_gives_the_true_order(labels):
    values = np.array(labels, float)
    order = bubble_sort(len(values), lambda first, second: values[first] - values[second])
    assert order.tolist() == np.argsort(-values).tolist()


@given(st.integers(1, 25), st.integers(0, 100))
def test_overlapping_passes_equal_passes_in_turn_even_if_comparisons_conflict(count, seed):
    verdicts = np.random.default_rng(seed).normal(size=(count, count))
    expected = list(range(count))
    for _ in range(count - 1):
        for i in range(count - 1):
            if verdicts[expected[i], expected[i + 1]] > 0:
                expected[i], expected[i + 1] = expected[i + 1], expected[i]
    order = bubble_sort(count, lambda first, second: verdicts[first, second])
    assert order.tolist() == expected[::-1]


def test_all_comparisons_are_made_in_few_calls():
    sizes = []
    bubble_sort(70, lambda first, second: sizes.append(len(first)) or np.ones(len(first)))
    assert sum(sizes) == 69 * 69
    assert len(sizes) < 3 * 70
