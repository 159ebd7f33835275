"""The largest input that is accepted. Each check is made before the memory is spent."""

from deva_ftio.core.errors import FtioError

MAX_SIDE = 16_384
MAX_PIXELS = 8192 * 4320
MAX_FRAMES = 200_000
MAX_IDS = 1_000_000
MAX_OBJECTS = 255  # what a palette PNG holds


def check_shape(shape: tuple[int, int], what: object) -> None:
    height, width = shape
    if not height * width:
        raise FtioError(f"{what} has no pixels; give frames of at least 1×1.")
    if max(shape) > MAX_SIDE or height * width > MAX_PIXELS:
        raise FtioError(
            f"{what} is {width}×{height}, past the limit of {MAX_PIXELS:,} pixels (8K) "
            f"and {MAX_SIDE:,} a side; scale it down."
        )


def check_length(frame_count: int, what: object) -> None:
    if frame_count > MAX_FRAMES:
        raise FtioError(f"{what} is past the limit of {MAX_FRAMES:,} frames; split it.")
