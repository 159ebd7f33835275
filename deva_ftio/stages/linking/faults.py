"""Evidence that the tracker made a mistake. Without it, tracks are left as they are.

Shape and motion cannot tell a head on a body from a child beside a parent. What tells them apart
is whether the tracker cuts things into pieces at all, and that shows in the rest of the video.
"""

import cv2
import numpy as np

from deva_ftio.core.boxes import box_around
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.pictures import Picture, Pictures
from deva_ftio.core.tracks import Tracks
from deva_ftio.stages.linking.groups import Groups
from deva_ftio.stages.linking.measure import Measurements, Onset
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.linking.tracklets import Column

_LEAST_AREA = 64  # working pixels; a smaller mask matches the frame before by chance
_LOOK_AHEAD = 10  # frames
_LEAST_SIZE = 0.6  # of the largest of those frames' masks
_LEAST_MATCHED = 0.5  # of a mask
_FEWEST_FAULTS = 2
_FAULTS_PER_TRACK = 0.1
_LEAST_BACKGROUND = 0.25  # of the picture
_SAMPLED_FRAMES = 5
_SHORTEST_CUT = 20  # pixels
_STRAIGHT = 0.35  # pixels from a line, as a root mean square; a drawn line has up to 0.29
_PROBES = np.arange(-4, 5)  # pixels from one side of a seam
_EDGE_CONTRAST = 1.4  # times the usual change from one pixel to the next


def is_late(onset: Onset, measured: Measurements) -> bool:
    """Whether the object was in plain view before its mask: the tracker missed or split it.

    What comes into view begins as a sliver, on pixels that looked different a frame earlier.
    """
    frames = np.arange(onset.frame, onset.frame + _LOOK_AHEAD)
    areas = measured.tracklets[onset.label].series.at(frames)[0][:, Column.AREA]
    is_full_size = areas[0] >= max(_LEAST_AREA, _LEAST_SIZE * areas.max())
    return bool(is_full_size and onset.matched >= _LEAST_MATCHED * areas[0])


def oversegments(measured: Measurements, late: list[Onset], settings: LinkingSettings) -> bool:
    """Whether the tracker follows regions rather than objects, as a grid of prompts makes it.

    Such a tracker labels the still background too, in pieces that come and go.
    """
    still = {
        label: tracklet
        for label, tracklet in measured.tracklets.items()
        if tracklet.is_still(settings.min_speed, settings.sure_motion)
    }
    pixels = measured.shape[0] * measured.shape[1] * len(measured.flows)
    background = sum(tracklet.volume for tracklet in still.values()) / pixels
    faulty = {onset.label for onset in late if onset.label in still}
    enough = max(_FEWEST_FAULTS, _FAULTS_PER_TRACK * len(still))
    return background >= _LEAST_BACKGROUND and len(faulty) >= enough


def is_cut(tracks: Tracks, pictures: Pictures, groups: Groups, one: int, other: int) -> bool:
    """Whether two groups meet along a straight line with no edge under it, as tiles do.

    Where one object hides another, the seam is its contour, and the colours change there.
    """
    frames = groups.touching_frames(one, other)
    probes = {}
    for index in frames[:: 1 + len(frames) // _SAMPLED_FRAMES].tolist():
        points = _seam_points(tracks.maps[index], groups, one, other)
        if len(points) < _SHORTEST_CUT:
            return False
        variances, directions = np.linalg.eigh(np.cov(points.T))
        if variances[0] > _STRAIGHT**2:
            return False
        probes[index] = points + _PROBES[:, None, None] * directions[:, 0]
    contrasts = np.sum([_contrasts(pictures[t], probes[t]) for t in probes], axis=0)
    across, beside = contrasts[3:5], np.delete(contrasts, [3, 4])
    return bool(across.max() <= _EDGE_CONTRAST * beside.mean())


def _seam_points(runs: LabelMap, groups: Groups, one: int, other: int) -> np.ndarray:
    """The row and column of each pixel of `one` that has a side on `other`."""
    ours, theirs = groups.members(one, runs), groups.members(other, runs)
    box = box_around(runs, ours, margin=1)
    labels, cross = runs.crop(box), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    is_beside = cv2.dilate(np.isin(labels, theirs).view(np.uint8), cross) > 0
    return np.argwhere(np.isin(labels, ours) & is_beside) + np.array([box[0].start, box[1].start])


def _contrasts(picture: Picture, probes: np.ndarray) -> np.ndarray:
    """The change of colour from each line of `probes` to the next."""
    rows, columns = np.clip(probes.round().astype(int), 0, np.subtract(picture.shape[:2], 1)).T
    return np.abs(np.diff(picture[rows, columns].astype(int), axis=1)).sum(axis=(0, 2))
