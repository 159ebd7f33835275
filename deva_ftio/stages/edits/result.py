"""The outcome that a video's edits leave."""

from dataclasses import replace

import numpy as np

from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.edits.state import State
from deva_ftio.stages.outcome import EditedObject, Outcome


def outcome_of(state: State, maps: list[LabelMap]) -> Outcome:
    """`maps` are the painted frames. The candidates gain labels and classes, but no masks."""
    automatic, old = state.automatic, state.automatic.candidates
    source_ids = np.pad(old.source_ids, (0, state.added))
    candidates = Tracks(old.maps, source_ids, old.id_format, {**old.info, **state.info})
    labels = {id_: label for label, id_ in state.ids.items()}
    kept = tuple(labels.get(id_, 0) for id_ in range(1, max(labels, default=0) + 1))
    info = {id_: state.info_of(label) for id_, label in labels.items()}
    ranking = dict.fromkeys((*automatic.ranking, *sorted(state.layers)))
    return replace(
        automatic,
        tracks=Tracks(maps, _source_ids(source_ids, kept), old.id_format, info),
        candidates=candidates,
        kept=kept,
        ranking=tuple(label for label in ranking if label not in state.joins),
        joins=tuple(replace(one, whole=state.whole_of(one.whole)) for one in state.joins.values()),
        findings=tuple(one for one in state.findings if one.label in state.ids),
        reasons=state.reasons,
        added=state.added,
        edited={label: _measured(state, label) for label in state.layers},
    )


def _source_ids(by_label: Labels, kept: tuple[int, ...]) -> list[int]:
    """An object that an edit made has none, and takes its own id unless another has that."""
    ids = by_label[[0, *kept]].tolist()
    for id_, label in enumerate(kept, 1):
        if label and not ids[id_]:
            ids[id_] = max(ids) + 1 if id_ in ids else id_
    return ids


def _measured(state: State, label: int) -> EditedObject:
    return EditedObject(*state.extent(state.layers[label]), state.prompted.get(label, frozenset()))
