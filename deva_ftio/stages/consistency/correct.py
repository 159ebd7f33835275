"""Stage 3: giving the smaller mask the part that it lacks."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from deva_ftio.core.boxes import Patch, corners_of, enclosing, shifted, within
from deva_ftio.core.label_map import LabelMap, Labels, Mask
from deva_ftio.stages.consistency.pair import Pair
from deva_ftio.stages.consistency.settings import ConsistencySettings

_EROSION_RADIUS = 2  # pixels at 480p
_EXCESS_SHARE = 0.5  # of the pixels taken from an object, by which it must have grown


class Addition(NamedTuple):
    pixels: Patch
    absorbed: tuple[int, ...] = ()  # the proposals that are taken whole


class Totals(NamedTuple):
    """By label, over the whole video and before any repair."""

    appearances: Labels
    volumes: Labels


def least_pixels(pair: Pair, settings: ConsistencySettings) -> float:
    return max(1, settings.min_component * pair.frames.area_scale)


def missing_region(pair: Pair, settings: ConsistencySettings) -> Patch | None:
    """The reliable part of what the target lacks, in the frame; or None if that is minor."""
    least = least_pixels(pair, settings)
    enough = max(least, settings.min_gain * pair.larger_area)
    if np.count_nonzero(pair.missing) < enough or not (missing := Patch.around(pair.missing)):
        return None
    region = clean(missing.mask, least, max(1, pair.frames.scaled(_EROSION_RADIUS)))
    if np.count_nonzero(region) < enough:
        return None
    return Patch(shifted(missing.box, *corners_of(pair.box)[:2]), region)


def clean(region: Mask, least: float, radius: int) -> Mask:
    """Fill small holes, and keep whole the components that are neither small nor thin."""
    padded = cv2.copyMakeBorder(region.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT).view(bool)
    count, gaps = _components(~padded, connectivity=4)
    if count > 2:  # there are holes, besides the region itself and the outside
        runs = LabelMap.from_array(gaps)
        is_filled = runs.areas(count) < least
        is_filled[0], is_filled[gaps[0, 0]] = True, False
        padded = is_filled.take(runs.labels).repeat(runs.lengths).reshape(runs.shape)
    count, components = _components(padded, connectivity=8)
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    runs, is_kept = LabelMap.from_array(components), np.zeros(count, bool)
    is_kept[components[cv2.erode(padded.view(np.uint8), disk).view(bool)]] = True
    is_kept &= runs.areas(count) >= least
    return is_kept.take(runs.labels).repeat(runs.lengths).reshape(runs.shape)[1:-1, 1:-1]


def _components(mask: Mask, connectivity: int) -> tuple[int, Labels]:
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    return count, np.asarray(labels, np.int32)


def absorb(addition: Addition, region: Patch, proposals: LabelMap, cover: float) -> Addition:
    """Add whole each unlimited proposal that `region` covers enough: it was over-segmented."""
    labels, covered = _count(proposals.crop(region.box)[region.mask])
    under = proposals.regions.of(labels)
    is_taken = covered >= cover * under.areas
    if not is_taken.any():
        return addition
    taken = labels[is_taken]
    box = enclosing([*under.boxes[is_taken].tolist(), corners_of(region.box)], proposals.shape)
    mask = proposals.mask_of(taken, box)
    # Where the tracker's pieces explain most of the region, their outline is the better one.
    if covered[is_taken].sum() < cover * np.count_nonzero(region.mask):
        mask[within(region.box, box)] |= addition.pixels.mask
    return Addition(Patch(box, mask), tuple(taken.tolist()))


def respect_owners(
    pixels: Patch, pair: Pair, totals: Totals, suits: Callable[[Patch], bool]
) -> Patch:
    """Take another object's pixels only if it has the weaker claim, and they suit the colours."""
    owners = pair.target.runs.crop(pixels.box)
    mask = pixels.mask & (owners != pair.label)
    labels, counts = _count(owners[mask])
    for owner, count in zip(labels.tolist(), counts.tolist(), strict=True):
        theirs = mask & (owners == owner)
        if not (_must_yield(owner, count, pair, totals) and suits(Patch(pixels.box, theirs))):
            mask ^= theirs
    return Patch(pixels.box, mask)


def _must_yield(owner: int, pixels: int, pair: Pair, totals: Totals) -> bool:
    here, there = pair.target.areas[owner], pair.donor.areas[owner]
    appearances, volumes = totals
    # Never take most of a track that appears in more frames than this one.
    takes_a_longer_track = 2 * pixels > here and appearances[owner] > appearances[pair.label]
    # A part that vanishes into a larger track has joined its whole again, and is not missing.
    rejoined_its_whole = pair.has_vanished and volumes[owner] > volumes[pair.label]
    has_grown = here - there >= _EXCESS_SHARE * pixels
    return has_grown and not (takes_a_longer_track or rejoined_its_whole)


def _count(labels: Labels) -> tuple[Labels, Labels]:
    """The labels that occur, but for the background, and how often."""
    counts = np.bincount(labels[labels > 0])
    (present,) = counts.nonzero()
    return present, counts[present]
