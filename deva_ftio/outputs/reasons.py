"""Why each object of a video was kept or dropped, in a few words."""

from deva_ftio.stages import selection
from deva_ftio.stages.methods import MethodSettings
from deva_ftio.stages.outcome import Outcome

NO_PIXELS = "no pixels are left of it"


def reasons_for(outcome: Outcome, settings: MethodSettings) -> dict[int, str]:
    """By label: the candidates, best first, and then the parts that were joined to them."""
    rule, kept = settings.selection, outcome.ids
    reasons = {
        label: _by_method(outcome, label, rank, settings, is_kept=label in kept)
        for rank, label in enumerate(outcome.ranking, 1)
    }
    for override, names in (("keep", rule.keep), ("drop", rule.drop)):
        reasons.update({selection.label_of(name): f"selection.{override}" for name in names})
    reasons.update(outcome.reasons)
    for join in outcome.joins:
        whole = outcome.names.of(join.whole)
        is_merge = join.rule == "merge"
        reasons[join.part] = f"merged into {whole} by an edit" if is_merge else f"joined to {whole}"
    return reasons


def _by_method(
    outcome: Outcome, label: int, rank: int, settings: MethodSettings, *, is_kept: bool
) -> str:
    rule, info = settings.selection, outcome.candidates.info_of(label)
    if rule.classes and not (is_kept or selection.has_class(outcome.candidates, label, rule)):
        is_doubted = info.saliency is not None and not info.is_trusted
        return "not trusted to be a whole object" if is_doubted else "not in selection.classes"
    if rule.classes and is_kept:
        return "in selection.classes"
    if settings.method == "none":
        return "method=none keeps every object"
    ranked = f"rank {rank} by {_measure(settings)}"
    if settings.method == "deva_cut" and not is_kept:
        return f"{ranked}; DEVA's cut was full"
    if settings.method == "ftio_plus" and info.saliency is not None:
        if info.is_subject:
            return f"a subject; {ranked}"
        verdict = "not a subject" if info.is_trusted else "not trusted to be a whole object"
        return f"{verdict}; {ranked}"
    return ranked


def _measure(settings: MethodSettings) -> str:
    if settings.method in ("os", "ftio"):
        return {"combined": "C", "count": "N", "size": "S"}[settings.selection.criterion]
    return "saliency" if settings.method == "ftio_plus" else "first appearance"
