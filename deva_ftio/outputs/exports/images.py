"""The frames as the image files that COCO and YOLO datasets hold."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2

from deva_ftio.core.threads import map_ahead
from deva_ftio.io.frames import Frames
from deva_ftio.io.images import PLAIN_FORMATS


def image_name(frames: Frames, index: int) -> str:
    """A JPEG or PNG frame keeps its name, and any other becomes a JPEG."""
    file = frames.image_file(index)
    is_kept = file and file.suffix.lower() in PLAIN_FORMATS
    return file.name if file and is_kept else f"{frames.names[index]}.jpg"


def write_images(frames: Frames, folder: Path, paths: Sequence[Callable[[str], str]]) -> None:
    """Write each frame where each of `paths` puts its name. It is encoded once, if at all."""

    def write(index: int) -> None:
        name = image_name(frames, index)
        if file := frames.plain_file(index):
            data = file.read_bytes()
        else:
            bgr = cv2.cvtColor(frames.at_input_size(index), cv2.COLOR_RGB2BGR)
            data = cv2.imencode(Path(name).suffix, bgr)[1].tobytes()
        for path_of in paths:
            (folder / path_of(name)).write_bytes(data)

    for path_of in paths:
        (folder / path_of(image_name(frames, 0))).parent.mkdir(parents=True, exist_ok=True)
    for _ in map_ahead(write, range(len(frames))):
        pass
