"""The colour frames of a video, as the stages see them."""

from collections.abc import Iterable
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Shape
from deva_ftio.core.tracks import Tracks

Picture = NDArray[np.uint8]  # (height, width, 3), RGB


class Pictures(Protocol):
    """What a stage needs of a video. A (frames, height, width, 3) uint8 RGB array will do."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Picture: ...


def as_pictures(pictures: Pictures | Iterable[Any], masks: Tracks | None = None) -> Pictures:
    """A caller's frames as `Pictures`, checked against the `masks` that go with them.

    A frame is a uint8 RGB array of shape (height, width, 3), a PIL image, or a torch tensor on
    any device. A tensor may also be (3, height, width), and hold floats from 0 to 1, as
    torchvision's are. Frames are converted as they are read, so the video is never copied.
    """
    is_indexable = hasattr(pictures, "__len__") and hasattr(pictures, "__getitem__")
    if isinstance(pictures, str) or not (is_indexable or isinstance(pictures, Iterable)):
        raise FtioError(f"The pictures are a {type(pictures).__name__}; give a sequence of frames.")
    frames: Any = pictures
    frames = frames if is_indexable else list(frames)
    if not len(frames):
        raise FtioError("There are no pictures; give at least one.")
    shape = _as_picture(frames[0], 0).shape
    if masks is not None and (len(frames), *shape[:2]) != (len(masks), *masks.shape):
        raise FtioError(
            f"The pictures have the shape {(len(frames), *shape)}; give uint8 RGB of shape "
            f"{(len(masks), *masks.shape, 3)}, one for each mask."
        )
    return _ConvertedPictures(frames, shape)


class _ConvertedPictures:
    def __init__(self, frames: Any, shape: tuple[int, ...]) -> None:
        self._frames, self._shape = frames, shape

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Picture:
        picture = _as_picture(self._frames[int(index)], index)
        if picture.shape != self._shape:
            raise FtioError(
                f"Picture {index} has the shape {picture.shape} and picture 0 {self._shape}; "
                "give pictures of one size."
            )
        return picture


def _as_picture(frame: Any, index: int) -> Picture:
    # Pillow's conversion would clip the values of its 16- and 32-bit modes.
    if isinstance(frame, Image.Image) and not frame.mode.startswith(("I", "F")):
        frame = frame.convert("RGB")
    elif hasattr(frame, "detach"):
        frame = _tensor_as_array(frame.detach(), index)
    picture = np.ascontiguousarray(frame)
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
        raise FtioError(
            f"Picture {index} is {picture.dtype} of shape {picture.shape}; "
            "give uint8 RGB as (frames, height, width, 3)."
        )
    return picture


def _tensor_as_array(tensor: Any, index: int) -> NDArray[Any]:
    if tensor.ndim == 3 and tensor.shape[0] == 3 and tensor.shape[2] != 3:
        tensor = tensor.permute(1, 2, 0)
    if tensor.is_floating_point():
        levels = (tensor.float() * 255).round()
        if not ((levels >= 0) & (levels <= 255)).all():
            raise FtioError(
                f"Picture {index} holds floats outside 0 to 1; give uint8 RGB, "
                "or the frames as they were before normalising."
            )
        tensor = levels.byte()
    return tensor.cpu().numpy()


def resize_picture(picture: Picture, shape: Shape) -> Picture:
    """Colour or grey at another size, without aliasing."""
    # Halving is OpenCV's fast case, and many times quicker than one INTER_AREA at another ratio.
    while picture.shape[0] >= 2 * shape[0] and picture.shape[1] >= 2 * shape[1]:
        half = (picture.shape[1] // 2, picture.shape[0] // 2)
        picture = np.asarray(cv2.resize(picture, half, interpolation=cv2.INTER_LINEAR), np.uint8)
    if picture.shape[:2] == shape:
        return picture
    return np.asarray(cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_LINEAR), np.uint8)


def shrunk_shape(shape: Shape, short_side: int) -> Shape:
    """`shape` scaled down until its shorter side is at most `short_side`."""
    scale = min(1.0, short_side / min(shape))
    return round(shape[0] * scale), round(shape[1] * scale)
