"""The features of a video's frames, encoded when first needed and kept while there is room."""

from collections.abc import Callable
from functools import lru_cache, partial

from deva_ftio.core.pictures import Picture, Pictures
from deva_ftio.networks.sam2.bounds import bounds_of, slices_of
from deva_ftio.networks.sam2.model import Features, Model
from deva_ftio.networks.sam2.views import View

_CAPACITY = 256 * 2**20  # bytes: 128 frames at 512 pixels in bfloat16
_VALUES_PER_PIXEL = 4  # in the features, for each pixel of the network's input
_CROPS = 2  # few, since no other object or pass is likely to need the same one
_PICTURES = 4


class FeatureStore:
    def __init__(self, model: Model, pictures: Pictures, side: int) -> None:
        self.model, self._side = model, side
        self.picture = lru_cache(_PICTURES)(pictures.__getitem__)
        height, width, _ = self.picture(0).shape
        self.shape = height, width
        # Not a method: a reference cycle would hold the features after the video is done.
        encode = partial(_encode, model, self.picture)
        frame_bytes = _VALUES_PER_PIXEL * side**2 * model.dtype.itemsize
        self._frames = lru_cache(_CAPACITY // frame_bytes)(encode)
        self._crops = lru_cache(_CROPS)(encode)

    def whole(self, frame: int) -> View:
        return View(frame, bounds_of(self.shape), (self._side, self._side))

    def __getitem__(self, view: View) -> Features:
        return (self._frames if view == self.whole(view.frame) else self._crops)(view)


def _encode(model: Model, picture: Callable[[int], Picture], view: View) -> Features:
    return model.encode(picture(view.frame)[slices_of(view.crop)], view.size)
