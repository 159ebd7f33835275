"""Training the selectors, and the whole model, on labelled videos."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from deva_ftio.guidance.bubble_training import train_bubblenet
from deva_ftio.guidance.bubblenets import VARIANTS
from deva_ftio.guidance.components import Components
from deva_ftio.guidance.cues import standardised
from deva_ftio.guidance.labels import Performance
from deva_ftio.guidance.model import Model, Provenance
from deva_ftio.guidance.selectors import Selectors
from deva_ftio.guidance.settings import TrainingSettings
from deva_ftio.guidance.study import Case, Study

_RIDGE = 0.3


def train_model(study: Study, cases: Sequence[Case], settings: TrainingSettings) -> Model:
    seen = {case.name: case.annotated.video.frames.digest for case in cases}
    parent = study.parent([case.annotated for case in cases])
    return Model(parent, train_selectors(cases, settings), Provenance(seen, settings))


def train_selectors(cases: Sequence[Case], settings: TrainingSettings) -> Selectors:
    labels = [case.labels[:, case.evidence.candidates] for case in cases]
    blend = fit_blend([case.evidence.cues.table() for case in cases], labels)
    if not settings.variants:
        return Selectors(blend, None, {})
    features, components = [case.evidence.features for case in cases], None
    if settings.components:
        components = Components.of(torch.cat(features), settings.components)
        features = list(map(components, features))
    networks = {
        str(name): train_bubblenet(VARIANTS[name], features, labels, settings)
        for name in settings.variants
    }
    return Selectors(blend, components, networks)


def fit_blend(
    tables: Sequence[NDArray[np.float64]], labels: Sequence[Performance]
) -> NDArray[np.float64]:
    """Ridge regression from each video's cues to each of its objects' standardised labels."""
    pairs = zip(tables, labels, strict=True)
    cues = np.concatenate([np.tile(table, (len(objects), 1)) for table, objects in pairs])
    targets = np.concatenate([standardised(objects).ravel() for objects in labels])
    ridge = _RIDGE * len(cues) * np.eye(cues.shape[1])
    return np.asarray(np.linalg.solve(cues.T @ cues + ridge, cues.T @ targets), np.float64)
