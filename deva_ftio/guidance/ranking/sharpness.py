"""How sharp a picture is, whatever it shows."""

import cv2
import numpy as np
from numpy.typing import NDArray

from deva_ftio.core.flow import to_grey
from deva_ftio.core.pictures import Picture, shrunk_shape

_SHORT_SIDE = 480
_BLUR = 1.5  # pixels
_NOISE = 1  # grey levels: keeps what rounding and JPEG leave from passing for detail
_SHARP_ENOUGH = 2
_PROPORTION_OF_SHARPEST = 0.65

_ALONG = np.array([[0, 0, 0], [1, -2, 1], [0, 0, 0]], np.float32)
_ACROSS = np.diag(_ALONG[1])
_CURVATURES = (_ALONG, _ALONG.T, _ACROSS, _ACROSS[::-1])


def sharpness(picture: Picture) -> float:
    """The factor by which a little blur lowers the detail, in the direction where it does least.

    A blurred picture has little left to lose, and motion blurs in one direction only.
    """
    grey = to_grey(picture, shrunk_shape((picture.shape[0], picture.shape[1]), _SHORT_SIDE))
    crisp = grey.astype(np.float32)
    soft = cv2.GaussianBlur(crisp, (0, 0), _BLUR)
    return min(
        float(
            cv2.filter2D(crisp, -1, kernel).std() / (cv2.filter2D(soft, -1, kernel).std() + _NOISE)
        )
        for kernel in _CURVATURES
    )


def is_blurred(sharpnesses: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Frames that are soft, and much softer than the video's sharpest."""
    return sharpnesses < min(_SHARP_ENOUGH, _PROPORTION_OF_SHARPEST * sharpnesses.max())
