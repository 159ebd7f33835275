"""Training the selectors, and the whole model, on labelled videos."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from deva_ftio.guidance.model_file import Model, Provenance
from deva_ftio.guidance.pca import PCA
from deva_ftio.guidance.ranking.bubblenets import VARIANTS, BubbleNet, Variant, with_other_frames
from deva_ftio.guidance.ranking.cues import standardised
from deva_ftio.guidance.ranking.selectors import Selectors
from deva_ftio.guidance.settings import TrainingSettings
from deva_ftio.guidance.training.folds import LabelledVideo, Labeller
from deva_ftio.guidance.training.labels import Performance

_RIDGE = 0.3


def train_model(
    labeller: Labeller, videos: Sequence[LabelledVideo], settings: TrainingSettings
) -> Model:
    seen = {video.name: video.annotated.video.frames.digest for video in videos}
    parent = labeller.parent([video.annotated for video in videos])
    return Model(parent, train_selectors(videos, settings), Provenance(seen, settings))


def train_selectors(videos: Sequence[LabelledVideo], settings: TrainingSettings) -> Selectors:
    labels = [video.labels[:, video.features.candidates] for video in videos]
    blend = fit_blend([video.features.cues.table() for video in videos], labels)
    if not settings.variants:
        return Selectors(blend, None, {})
    features, components = [video.features.pooled for video in videos], None
    if settings.components:
        components = PCA.fit(torch.cat(features), settings.components)
        features = list(map(components, features))
    networks = {
        str(name): train_bubblenet(VARIANTS[name], features, labels, settings)
        for name in settings.variants
    }
    return Selectors(blend, components, networks)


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
        targets = all_labels[torch.from_numpy(drawn + label_starts[objects, None])]
        targets -= variant.middle_bias * (positions[frames] - 0.5).abs()
        predicted = network(network.products(all_features, positions), positions, frames)
        return (targets[:, : variant.compared] @ signs - predicted).abs().mean()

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


def fit_blend(
    tables: Sequence[NDArray[np.float64]], labels: Sequence[Performance]
) -> NDArray[np.float64]:
    """Ridge regression from each video's cues to each of its objects' standardised labels."""
    pairs = zip(tables, labels, strict=True)
    cues = np.concatenate([np.tile(table, (len(objects), 1)) for table, objects in pairs])
    targets = np.concatenate([standardised(objects).ravel() for objects in labels])
    ridge = _RIDGE * len(cues) * np.eye(cues.shape[1])
    return np.asarray(np.linalg.solve(cues.T @ cues + ridge, cues.T @ targets), np.float64)
