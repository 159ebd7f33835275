"""Tracks that are parts of one object at the same time: a head on a body, a shirt on trousers."""

from collections.abc import Callable, Collection

import cv2
import numpy as np

from deva_ftio.core.boxes import Patch, box_around, shifted
from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.names import name_of
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.groups import Groups, PairFeatures
from deva_ftio.stages.linking.motion import reference_scale
from deva_ftio.stages.linking.settings import LinkingSettings

_SEAL_REACH = 2  # pixels at 480p: gaps of up to twice this are closed


def join_detected(groups: Groups, tracks: Tracks) -> None:
    """Join the tracks that the detector found in one object, whether or not it moves."""
    first_parts: dict[int, int] = {}
    for label, info in sorted(tracks.info.items()):
        if info.instance is not None and label in groups.tracklets:
            first = first_parts.setdefault(info.instance, label)
            if first != label:
                reason = f"The detector saw {name_of(label)} and {name_of(first)} as one object."
                groups.join(label, first, "detector", reason)


def join_touching(
    groups: Groups, settings: LinkingSettings, may_join: Callable[[int, int], bool]
) -> None:
    """Join groups to larger neighbours that they move with, smallest first, until none is left."""
    tracklets = groups.tracklets
    refused: set[tuple[int, int, float]] = set()
    while True:
        before = len(tracklets)
        for part in sorted(tracklets, key=lambda group: tracklets[group].volume):
            for whole in _larger_neighbours(groups, part, settings) if part in tracklets else ():
                # A pair is looked at again only when one of the two has grown.
                attempt = part, whole, tracklets[part].volume + tracklets[whole].volume
                if attempt not in refused and _try_to_join(groups, part, whole, settings, may_join):
                    break
                refused.add(attempt)
        if len(tracklets) == before:
            return


def _larger_neighbours(groups: Groups, part: int, settings: LinkingSettings) -> list[int]:
    tracklet = groups.tracklets[part]
    touching = groups.neighbours(part, settings.min_touching * tracklet.frame_count)
    return [whole for whole in touching if groups.tracklets[whole].volume >= tracklet.volume]


def _try_to_join(
    groups: Groups,
    part: int,
    whole: int,
    settings: LinkingSettings,
    may_join: Callable[[int, int], bool],
) -> bool:
    pair = None if groups.are_distinct(part, whole) else groups.features(part, whole)
    if not (pair and (rule := _rule(pair, settings)) and may_join(part, whole)):
        return False
    reason = (
        f"{name_of(part)} has {pair.size:.0%} of the area of {name_of(whole)}, "
        f"touches it in {pair.touching:.0%} of its frames "
        f"and moves with it (relative velocity {pair.relative_velocity:.2f})."
    )
    groups.join(part, whole, rule, reason)
    return True


def _rule(pair: PairFeatures, settings: LinkingSettings) -> str | None:
    """A sizeable part with limbs and a long seam passes no rule, so a rider stays an object."""
    if (
        pair.border > settings.scenery_border
        or pair.relative_velocity > settings.limb_slip
        or not pair.both_move(settings)
    ):
        return None
    rules = {"attach": _attaches, "assemble": _assembles, "stack": _stacks}
    return next((name for name, rule in rules.items() if rule(pair, settings)), None)


def _attaches(pair: PairFeatures, settings: LinkingSettings) -> bool:
    """A small part: a head, a shoe, a strap."""
    return (
        settings.attach
        and pair.size <= settings.small_part
        and pair.contact >= settings.min_contact
    )


def _assembles(pair: PairFeatures, settings: LinkingSettings) -> bool:
    """A compact piece that is fixed to its neighbour: a shirt, a panel, a wheel."""
    return (
        settings.assemble
        and pair.perimeter_ratios[0] <= settings.plain_outline
        and pair.contact >= settings.min_contact
        and pair.relative_velocity <= settings.rigid_slip
    )


def _stacks(pair: PairFeatures, settings: LinkingSettings) -> bool:
    """The halves of an upright body: alike in size, one above the other, with a short seam."""
    return (
        settings.stack
        and pair.size >= settings.stack_size
        and pair.lean <= settings.stack_lean
        and settings.stack_contact <= pair.contact < settings.long_seam
        and max(pair.perimeter_ratios) <= settings.stack_outline
    )


def sealed(runs: LabelMap, table: Labels, groups: Collection[int]) -> LabelMap:
    """`runs` labelled by group, with the narrow gaps between the members of `groups` closed.

    `table` holds each label's group. Gaps within one track's mask are the tracker's, and stay.
    """
    labels, joined = runs.regions.labels, runs.relabel(table)
    owners, counts = np.unique(table[labels], return_counts=True)
    side = 2 * max(1, round(_SEAL_REACH / reference_scale(runs.shape))) + 1
    window = np.ones((side, side), np.uint8)
    for group in owners[counts > 1].tolist():
        if group not in groups:
            continue
        members = labels[table[labels] == group]
        box, numbers = box_around(runs, members), np.zeros(members[-1] + np.intp(2), np.uint8)
        numbers[members] = np.arange(len(members)) % 255 + 1
        pieces = runs.with_labels(numbers.take(runs.labels, mode="clip")).crop(box)
        # Negation reverses the order of 1 to 255 and leaves 0, so this finds the lowest nearby.
        highest, lowest = cv2.dilate(pieces, window), -cv2.dilate(-pieces, window)
        is_gap = (joined.crop(box) == 0) & (cv2.erode(highest, window) > 0) & (highest != lowest)
        if gap := Patch.around(is_gap):
            joined = joined.painted(shifted(gap.box, box[1].start, box[0].start), gap.mask, group)
    return joined
