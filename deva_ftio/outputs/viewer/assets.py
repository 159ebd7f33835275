"""The files that the viewer loads for a video: `video.js`, `<frame>.jpg` and `<layer>-<n>.js`.

A page that is opened from disk may run scripts but not fetch, so each script holds JSON.
"""

import zlib
from collections.abc import KeysView, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import msgspec
import numpy as np

from deva_ftio.core.label_map import LabelMap, Labels, Shape
from deva_ftio.core.pictures import resize_picture
from deva_ftio.io.images import open_image
from deva_ftio.outputs.viewer.description import Json, describe
from deva_ftio.outputs.viewer.view import VideoView

_CHUNK = 32  # frames in a file of masks
_JPEG_QUALITY = 75
_MOST_BYTES_A_PIXEL = 0.75  # of a JPEG file that is copied as it is


@dataclass(frozen=True)
class Assets:
    view: VideoView
    long_side: int  # at most
    step: int = 1  # only every step-th frame is shown
    version: int = 0  # lets the review page tell that its masks are out of date

    @cached_property
    def shape(self) -> Shape:
        height, width = self.view.frames.shape
        scale = min(1.0, self.long_side / max(height, width))
        return max(1, round(height * scale)), max(1, round(width * scale))

    @cached_property
    def names(self) -> KeysView[str]:
        """Pictures come in order, which is how a video file is decoded fastest."""
        chunks = range(-(-self._length // _CHUNK))
        masks = [f"{layer}-{chunk}.js" for layer in self.view.layers for chunk in chunks]
        pictures = [f"{frame}.jpg" for frame in range(self._length)]
        return dict.fromkeys(["video.js", *masks, *pictures]).keys()

    def read(self, name: str) -> bytes:
        """The content of one of `names`."""
        stem, _, suffix = name.partition(".")
        if suffix == "jpg":
            return self._jpeg(int(stem) * self.step)
        if stem == "video":
            own = {"shape": self.shape, "chunk": _CHUNK, "version": self.version}
            return script(describe(self.view, self.step) | own)
        layer, _, chunk = stem.partition("-")
        start, stop = (_CHUNK * self.step * edge for edge in (int(chunk), int(chunk) + 1))
        return script(pack(self.view.layers[layer].maps[start : stop : self.step], self.shape))

    @property
    def _length(self) -> int:
        return -(-len(self.view.frames) // self.step)

    def _jpeg(self, index: int) -> bytes:
        if data := self._plain_jpeg(index):
            return data
        picture = resize_picture(self.view.frames.at_input_size(index), self.shape)
        options = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
        return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()

    def _plain_jpeg(self, index: int) -> bytes | None:
        """The frame's own file if it will do, which spares decoding it.

        Tags can tell who took a picture and where, so a file with any is not copied.
        """
        frames = self.view.frames
        if frames.input_shape != self.shape or not (file := frames.plain_file(index)):
            return None
        with open_image(file) as (image, data):
            is_plain = image.format == "JPEG" and not {"exif", "xmp"} & image.info.keys()
            is_small = len(data) <= _MOST_BYTES_A_PIXEL * image.width * image.height
            return data if is_plain and is_small else None


def pack(maps: Sequence[LabelMap | None], shape: Shape) -> Json:
    """The runs of these frames at `shape`, for `static/masks.js`."""
    resized = [runs and runs.resized(shape) for runs in maps]
    present = [runs for runs in resized if runs]
    return {
        "counts": [len(runs.lengths) if runs else 0 for runs in resized],
        "lengths": _deflated([runs.lengths for runs in present]),
        "labels": _deflated([runs.labels for runs in present]),
    }


def _deflated(arrays: Sequence[Labels]) -> Json:
    values = np.concatenate([np.zeros(0, np.uint8), *arrays])
    smallest = np.min_scalar_type(values.max(initial=0)).newbyteorder("<")
    return {"size": smallest.itemsize, "data": zlib.compress(values.astype(smallest).data, 1)}


def script(data: Json) -> bytes:
    return b"document.currentScript.data = " + msgspec.json.encode(data) + b";\n"
