"""The rows of the tables: each a file in `configs/experiment`, with its title."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from deva_ftio.core.errors import refuse_if
from deva_ftio.core.settings import Settings
from deva_ftio.pipeline.settings import RunSettings

Overrides = Mapping[str, Any]  # nested, as in an experiment's file

METHODS = {
    "deva_cut": "DEVA's cut",
    "first20": "First {limit} objects",
    "os": "FTIO (OS)",
    "ftio": "FTIO",
    "ftio_plus": "ftio_plus",
}

ABLATIONS = {
    "count_only": "Single criterion: count (OS)",
    "size_only": "Single criterion: size (OS)",
    "alpha_1": "Combined: α = 1",
    "alpha_3": "Combined: α = 3",
    "alpha_5": "Combined: α = 5",
    "alpha_13": "Combined: α = 13",
    "alpha_50": "Combined: α = 50",
    "no_refining": "No refining",
    "not_use_all_objects": "Not use all objects",
    "propagation_1": "Propagation: 1",
    "propagation_5": "Propagation: 5",
    "propagation_10": "Propagation: 10",
}

LINKING_ABLATIONS = {
    "plus_no_assemble": "Without assembling plain pieces",
    "plus_no_attach": "Without attaching small parts",
    "plus_no_backfill": "Without carrying masks back in time",
    "plus_no_carve": "Without joining a track to the one that it was cut from",
    "plus_no_motion_rank": "Without motion in the ranking",
    "plus_no_resume": "Without joining tracks across a gap",
    "plus_no_riders": "Without keeping late riders apart from their mounts",
    "plus_no_seal": "Without closing the seams between joined tracks",
    "plus_no_stack": "Without joining upper and lower halves",
    "plus_rank_only": "The ranking alone, with no linking",
}

# The settings that stand between the proposals and a row's masks, apart from the method.
_STAGES = ("selection", "consistency", "linking", "retrack", "retracking", "edits")


def settings_of_rows(
    settings: RunSettings, experiments: Mapping[str, Overrides]
) -> dict[str, RunSettings]:
    """Each row's settings. The user may not change a key that the rows compare."""
    changed = changes_in(settings)
    compared = {key for overrides in experiments.values() for key in _flattened(overrides)}
    refuse_if(
        [
            f"The tables' rows compare values of {key}, and {key}={value} would make their "
            "titles untrue; leave it out, or sweep it with deva-ftio -m."
            for key, value in changed.items()
            if key in compared
        ]
    )
    return {name: _overridden(settings, overrides) for name, overrides in experiments.items()}


def changes_in(settings: RunSettings) -> dict[str, str]:
    """The stages' settings that are not the defaults, as they are typed, by dotted key."""
    given, defaults = (_flattened(one.as_plain()) for one in (settings, RunSettings()))
    return {
        key: _as_typed(value)
        for key, value in given.items()
        if key.partition(".")[0] in _STAGES and value != defaults[key]
    }


def _overridden(settings: Any, overrides: Overrides) -> Any:
    if not isinstance(settings, Settings):
        return overrides
    fields = {key: _overridden(getattr(settings, key), one) for key, one in overrides.items()}
    return replace(settings, **fields)


def _flattened(nested: Overrides, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        is_group = isinstance(value, Mapping)
        flat |= _flattened(value, f"{prefix}{key}.") if is_group else {prefix + key: value}
    return flat


def _as_typed(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace('"', "").removesuffix(".0")
