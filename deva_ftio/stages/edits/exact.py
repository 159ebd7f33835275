"""The edits that need no network: they only move pixels that are known from object to object."""

from dataclasses import replace

from deva_ftio.core.edits import Classify, Detach, Drop, Keep, Merge, Split
from deva_ftio.core.errors import FtioError
from deva_ftio.stages.edits.geometry import Geometry
from deva_ftio.stages.edits.layers import Layer, divided, flattened, without
from deva_ftio.stages.edits.state import State
from deva_ftio.stages.outcome import Join


def drop(state: State, edit: Drop) -> None:
    label = state.object_named(edit.name)
    state.ids.pop(label, None)
    state.reasons[label] = "dropped by an edit"


def keep(state: State, edit: Keep) -> None:
    state.show(state.object_named(edit.name), "kept by an edit")


def classify(state: State, edit: Classify) -> None:
    state.change_info(state.object_named(edit.name), class_name=edit.class_name)


def merge(state: State, edit: Merge) -> None:
    """The whole takes the id and the class of the first object that has one."""
    whole, *parts = labels = [state.object_named(name) for name in edit.names]
    infos = [state.info_of(label) for label in labels]
    state.change_info(
        whole,
        class_name=next((info.class_name for info in infos if info.class_name), None),
        frame_confidences={t: c for one in infos[::-1] for t, c in one.frame_confidences.items()},
    )
    state.layers.update({label: state.layers_of(label) for label in labels})
    state.layers[whole] = tuple(layer for label in labels for layer in state.layers[label])
    state.prompted[whole] = frozenset().union(*(state.prompted.get(x, ()) for x in labels))
    if ids := [state.ids.pop(label) for label in labels if label in state.ids]:
        state.ids[whole] = ids[0]
    for part in parts:
        state.joins[part] = Join(part, whole, "merge", "merged by an edit")
        state.reasons.pop(part, None)
        state.move_findings(part, range(len(state.proposals)), whole)
    state.show(whole, f"merged with {', '.join(edit.names[1:])} by an edit")


def detach(state: State, edit: Detach) -> None:
    """Take a proposal out of what linking, a merge or FTIO's repair made it part of."""
    label = state.label_of(edit.name)
    wholes = {one.label for one in state.findings if label in one.absorbed}
    if label in state.joins:
        wholes.add(state.joins.pop(label).whole)
        state.layers.setdefault(label, (Layer.of(state.proposals, label),))
    if not wholes:
        parts = [state.names.of(part) for part in state.joins if state.whole_of(part) == label]
        remedy = (
            f"its own parts are {', '.join(parts)}" if parts else "objects.json lists the joins"
        )
        raise FtioError(f"{edit.name} is not joined to another object; {remedy}.")
    taken = flattened(state.layers_of(label))
    for holder in _holders(state, wholes) - {label}:
        state.layers[holder] = without(state.layers_of(holder), taken)
    state.findings = tuple(
        replace(one, absorbed=tuple(other for other in one.absorbed if other != label))
        for one in state.findings
    )
    state.show(label, "detached by an edit")


def _holders(state: State, wholes: set[int]) -> set[int]:
    """`wholes`, and the objects that merges and splits have since passed their pixels to."""
    heirs = {state.joins[label].whole for label in wholes if label in state.joins}
    heirs |= {label for label, origin in state.split_from.items() if origin in wholes}
    return wholes if heirs <= wholes else _holders(state, wholes | heirs)


def split(state: State, edit: Split, geometry: Geometry) -> None:
    label = state.kept_object_named(edit.name)
    frames = range(geometry.first_from(edit.frame), len(state.proposals))
    later, earlier = divided(state.layers_of(label), frames)
    if not (earlier and later):
        side = f"from frame {edit.frame} on" if earlier else f"before frame {edit.frame}"
        raise FtioError(f"{edit.name} has no mask {side}; give a frame within its track.")
    new = state.new_label()
    state.layers.update({label: earlier, new: later})
    state.info[new], state.split_from[new] = state.info_of(label), label
    confidences = state.info_of(label).frame_confidences.items()
    state.change_info(label, frame_confidences={t: c for t, c in confidences if t not in frames})
    state.change_info(new, frame_confidences={t: c for t, c in confidences if t in frames})
    prompted = state.prompted.get(label, frozenset())
    state.prompted[new] = frozenset(frame for frame in prompted if frame in frames)
    state.prompted[label] = prompted - state.prompted[new]
    state.move_findings(label, frames, new)
    state.show(new, f"split from {edit.name} by an edit")
