"""The objects on transparency, as ProRes 4444, which video editors import with its alpha."""

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.boxes import enclosing
from deva_ftio.core.label_map import LabelMap, Mask
from deva_ftio.core.pictures import Picture
from deva_ftio.outputs.exports.parts import Part, TrackedVideo

_SIDE_PER_FEATHER = 540  # an edge is soft for one pixel each way at this size, and so in proportion
_INTERIOR_WEIGHT = 100  # against 1 for an edge pixel, which counts only where no interior is near
# Profile 4444. A fixed quantiser of 3, in FFmpeg's units of 1/118, is far faster than a bit rate.
_PRORES_OPTIONS = {"profile": "4", "flags": "+qscale", "global_quality": str(3 * 118)}


def path_of(video: str) -> str:
    return f"exports/cutout/{video}.mov"


def write_part(video: TrackedVideo, part: Part) -> None:
    import av  # PyAV is slow to import

    from deva_ftio.outputs.movies import BT709, MovieFormat, write_movie

    prores = MovieFormat("prores_ks", "yuva444p10le", BT709, "pcm_s16le", _PRORES_OPTIONS)

    def render(index: int) -> av.VideoFrame:
        rgba = cut_out(video.frames.at_input_size(index), video.tracks.maps[index])
        frame = av.VideoFrame.from_numpy_buffer(rgba, format="rgba")
        return frame.reformat(format=prores.pixel_format, dst_colorspace=BT709, threads=1)

    path = part.finished_files / path_of(video.name)
    write_movie(path, video.frames, render, video.tracks.shape, prores)


def cut_out(picture: Picture, runs: LabelMap) -> NDArray[np.uint8]:
    """RGBA, not premultiplied. Nothing of the background is left in it, even where it is hidden."""
    rgba = np.zeros((*runs.shape, 4), np.uint8)
    if not len(runs.regions.boxes):
        return rgba
    feather = max(1, round(min(runs.shape) / _SIDE_PER_FEATHER))
    reach = 3 * feather
    box = enclosing(runs.regions.boxes, runs.shape, reach)
    mask = (runs.crop(box) > 0).view(np.uint8)
    alpha = cv2.GaussianBlur(mask * 255, (2 * feather + 1, 2 * feather + 1), 0)
    rgba[box] = _without_fringe(picture[box], mask, alpha == 255, reach)
    # Thin parts would fade away, so every pixel of the mask stays at least half opaque.
    rgba[box][..., 3] = np.maximum(alpha, mask * 128)
    return rgba


def _without_fringe(
    picture: Picture, mask: NDArray[np.uint8], is_interior: Mask, reach: int
) -> NDArray[np.uint8]:
    """Pixels on an edge are mixed with the background, so they take the interior's colours."""
    opaque = cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)
    weights = np.maximum(mask, is_interior.view(np.uint8) * _INTERIOR_WEIGHT)
    weighted = cv2.multiply(opaque, cv2.merge([weights] * 4), dtype=cv2.CV_16U)
    sums = cv2.boxFilter(weighted, cv2.CV_32F, (2 * reach + 1, 2 * reach + 1), normalize=False)
    # The fourth channel began as 255, so it now holds 255 times the sum of the weights.
    edge = np.flatnonzero((sums[..., 3] > 0) & ~is_interior)
    edge_sums = sums.reshape(-1, 4)[edge]
    colours = np.asarray(cv2.copyTo(opaque, is_interior.view(np.uint8)), np.uint8)
    colours.reshape(-1, 4)[edge] = np.rint(255 * edge_sums / edge_sums[:, 3:])
    return colours
