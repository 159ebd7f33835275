"""Training BubbleNets on labelled videos."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from deva_ftio.guidance.bubblenets import BubbleNet, Variant, with_other_frames
from deva_ftio.guidance.labels import Performance
from deva_ftio.guidance.settings import TrainingSettings


def train_bubblenet(
    variant: Variant,
    features: Sequence[Tensor],
    labels: Sequence[Performance],
    settings: TrainingSettings = TrainingSettings(),
) -> BubbleNet:
    """Learn from each video's `features` (frames, width) and `labels` (objects, frames)."""
    lengths = np.array([len(video) for video in features])
    positions = torch.cat([torch.arange(length) / length for length in lengths.tolist()])
    # An example is drawn from one object, so a video counts once for each of its objects.
    video_of_object = np.repeat(np.arange(len(labels)), [len(video) for video in labels])
    object_lengths = lengths[video_of_object]
    frame_starts = (np.cumsum(lengths) - lengths)[video_of_object]
    label_starts = np.cumsum(object_lengths) - object_lengths
    all_features = torch.cat(list(features))
    all_labels = torch.from_numpy(np.concatenate([video.ravel() for video in labels])).float()
    signs = torch.tensor([1.0, -1.0])[: variant.compared]
    random = np.random.default_rng(settings.seed)

    def error(network: BubbleNet) -> Tensor:
        objects = random.integers(len(video_of_object), size=settings.batch)
        nothing = np.empty((settings.batch, 0), np.int64)
        drawn = with_other_frames(nothing, variant.slots, object_lengths[objects], random)
        frames = torch.from_numpy(drawn + frame_starts[objects, None])
        worth = all_labels[torch.from_numpy(drawn + label_starts[objects, None])]
        worth -= variant.middle_bias * (positions[frames] - 0.5).abs()
        predicted = network(network.products(all_features, positions), positions, frames)
        return (worth[:, : variant.compared] @ signs - predicted).abs().mean()

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        network = BubbleNet(variant, all_features.shape[1])
        weights = [weight for weight in network.parameters() if weight.ndim == 2]
        optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate)
        for _ in range(settings.steps):
            optimiser.zero_grad()
            (error(network) + settings.l1 * sum(one.abs().sum() for one in weights)).backward()
            optimiser.step()
    return network.eval()
