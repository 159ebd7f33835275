"""Stage 3: giving the smaller mask the part that it lacks."""

from dataclasses import dataclass

import cv2
import numpy as np

from deva_ftio.core.label_map import LabelMap, Labels, Mask
from deva_ftio.stages.consistency.footage import Box
from deva_ftio.stages.consistency.pair import Pair, enclosing
from deva_ftio.stages.consistency.refine import distance, histogram
from deva_ftio.stages.consistency.settings import ConsistencySettings

_EROSION_RADIUS = 2  # pixels at 480p
_EXCESS_SHARE = 0.5  # of the pixels taken from an object, by which it must have grown


@dataclass(frozen=True)
class Addition:
    box: Box
    mask: Mask  # cut to the box
    absorbed: tuple[int, ...]  # the proposals that are taken whole


def missing_region(pair: Pair, settings: ConsistencySettings) -> Mask | None:
    """The reliable part of what the target lacks, or None if that is minor."""
    least = least_pixels(pair, settings)
    enough = max(least, settings.min_gain * pair.larger_area)
    if np.count_nonzero(pair.missing) < enough:
        return None
    region = clean(pair.missing, least, max(1, pair.footage.scaled(_EROSION_RADIUS)))
    return region if np.count_nonzero(region) >= enough else None


def find_addition(
    pair: Pair,
    region: Mask,
    proposals: LabelMap,
    settings: ConsistencySettings,
    *,
    whole_proposals_only: bool,
) -> Addition | None:
    """What the object may take for its missing `region`, or None if that is minor."""
    addition = Addition(pair.box, np.zeros_like(region) if whole_proposals_only else region, ())
    if settings.use_all_objects:
        addition = absorb(addition, region, proposals, settings.absorb_cover)
    addition = respect_owners(addition, pair)
    return addition if np.count_nonzero(addition.mask) >= least_pixels(pair, settings) else None


def least_pixels(pair: Pair, settings: ConsistencySettings) -> float:
    return max(1, settings.min_component * pair.footage.area_scale)


def clean(region: Mask, least: float, radius: int) -> Mask:
    """Fill small holes, and keep whole the components that are neither small nor thin."""
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    tight = np.s_[top : top + height, left : left + width]
    gaps, gap_areas = _components(np.pad(~region[tight], 1, constant_values=True), connectivity=4)
    is_filled = gap_areas < least
    is_filled[0], is_filled[gaps[0, 0]] = True, False  # the region itself, and the outside
    filled = is_filled.take(gaps)
    components, areas = _components(filled, connectivity=8)
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    is_kept = np.zeros(len(areas), bool)
    is_kept[components[cv2.erode(filled.view(np.uint8), disk).view(bool)]] = True
    is_kept &= areas >= least
    cleaned = np.zeros_like(region)
    cleaned[tight] = is_kept.take(components[1:-1, 1:-1])
    return cleaned


def _components(mask: Mask, connectivity: int) -> tuple[Labels, Labels]:
    """The connected components as labels from 1, and by label their areas."""
    _, found = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    labels = found.astype(np.intp)
    return labels, np.bincount(labels.ravel())


def absorb(addition: Addition, region: Mask, proposals: LabelMap, cover: float) -> Addition:
    """Add whole each unlimited proposal that `region` covers enough: it was over-segmented."""
    rows, columns = addition.box
    under, covered = _count(proposals.to_array(rows)[:, columns][region])
    taken = proposals.regions.of(under[covered >= cover * proposals.regions.of(under).areas])
    if not len(taken.labels):
        return addition
    corners = np.array([[columns.start, rows.start, columns.stop, rows.stop]])
    box = enclosing(np.concatenate([taken.boxes, corners]), 0, proposals.shape)
    is_taken = LabelMap(
        proposals.shape, proposals.lengths, np.isin(proposals.labels, taken.labels).view(np.uint8)
    )
    mask = is_taken.to_array(box[0])[:, box[1]].view(bool)
    top, left = rows.start - box[0].start, columns.start - box[1].start
    in_region = mask[top : top + region.shape[0], left : left + region.shape[1]]
    # Where the tracker's pieces explain most of the region, their outline is the better one.
    if np.count_nonzero(in_region & region) < cover * np.count_nonzero(region):
        in_region |= addition.mask
    return Addition(box, mask, tuple(taken.labels.tolist()))


def respect_owners(addition: Addition, pair: Pair) -> Addition:
    """Take another object's pixels only if it has the weaker claim, and they suit the colours."""
    owners = pair.target.labels[addition.box]
    mask = addition.mask & (owners != pair.label)
    for owner, pixels in zip(*_count(owners[mask]), strict=True):
        theirs = mask & (owners == owner)
        if not (_must_yield(owner, pixels, pair) and _suits(pair, addition.box, theirs)):
            mask ^= theirs
    return Addition(addition.box, mask, addition.absorbed)


def _must_yield(owner: int, pixels: int, pair: Pair) -> bool:
    here, there = pair.target.areas[owner], pair.donor.areas[owner]
    appearances, volumes = pair.selected.appearances, pair.selected.volumes
    # What outlasts an object is no flicker of it, and a part that has joined its whole again
    # has not vanished.
    swallows_a_lasting_one = 2 * pixels > here and appearances[owner] > appearances[pair.label]
    carves_a_larger_one = pair.has_vanished and volumes[owner] > volumes[pair.label]
    return here - there >= _EXCESS_SHARE * pixels and not (
        swallows_a_lasting_one or carves_a_larger_one
    )


def _suits(pair: Pair, box: Box, mask: Mask) -> bool:
    colours = histogram(pair.footage.picture(pair.target.index)[box], mask)
    wanted = histogram(pair.picture(pair.donor), pair.larger)
    held = histogram(pair.picture(pair.target), pair.smaller)
    return distance(held + colours, wanted) < distance(held, wanted)


def _count(labels: Labels) -> tuple[Labels, Labels]:
    """The labels that occur, but for the background, and how often."""
    counts = np.bincount(labels)
    present = np.flatnonzero(counts[1:]) + 1
    return present, counts[present]
