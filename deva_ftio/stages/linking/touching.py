"""Tracks that touch and move together: a head on a body, a shirt on trousers."""

from deva_ftio.core.names import name_of
from deva_ftio.stages.linking.groups import Evidence, Groups
from deva_ftio.stages.linking.settings import LinkingSettings


def join_touching(groups: Groups, settings: LinkingSettings) -> None:
    """Join groups to larger neighbours, smallest first, until none is left to join.

    A sizeable group with an intricate outline and a long seam passes no rule: it is an object of
    its own, such as a rider, however closely it follows its neighbour.
    """
    histories = groups.histories
    while True:
        before = len(histories)
        for part in sorted(histories, key=lambda group: histories[group].volume):
            if part in histories:
                _join_to_a_neighbour(groups, part, settings)
        if len(histories) == before:
            return


def _join_to_a_neighbour(groups: Groups, part: int, settings: LinkingSettings) -> None:
    history = groups.histories[part]
    for whole in groups.neighbours(part, settings.min_touching * len(history.frames)):
        if groups.histories[whole].volume < history.volume:
            continue
        evidence = groups.evidence(part, whole)
        if evidence and (rule := _rule(evidence, settings)):
            reason = (
                f"{name_of(part)} has {evidence.size:.0%} of the area of {name_of(whole)}, "
                f"touches it in {evidence.touching:.0%} of its frames "
                f"and moves with it (slip {evidence.slip:.2f})."
            )
            groups.join(part, whole, rule, reason)
            return


def _rule(evidence: Evidence, settings: LinkingSettings) -> str | None:
    if (
        evidence.border > settings.scenery_border
        or evidence.slip > settings.limb_slip
        or not evidence.both_move(settings)
    ):
        return None
    rules = {"attach": attaches, "assemble": assembles, "stack": stacks}
    return next((name for name, rule in rules.items() if rule(evidence, settings)), None)


def attaches(evidence: Evidence, settings: LinkingSettings) -> bool:
    """A small part: a head, a shoe, a strap."""
    return (
        settings.attach
        and evidence.size <= settings.small_part
        and evidence.contact >= settings.min_contact
    )


def assembles(evidence: Evidence, settings: LinkingSettings) -> bool:
    """A plain piece that is fixed to its neighbour: a shirt, a panel, a wheel."""
    return (
        settings.assemble
        and evidence.intricacy[0] <= settings.plain_outline
        and evidence.contact >= settings.min_contact
        and evidence.slip <= settings.rigid_slip
    )


def stacks(evidence: Evidence, settings: LinkingSettings) -> bool:
    """The halves of an upright body: alike in size, one above the other, with a short seam."""
    return (
        settings.stack
        and evidence.size >= settings.stack_size
        and evidence.lean <= settings.stack_lean
        and settings.stack_contact <= evidence.contact < settings.long_seam
        and max(evidence.intricacy) <= settings.stack_outline
    )
