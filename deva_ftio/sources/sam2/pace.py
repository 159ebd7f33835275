"""How fast this machine is, timed on one frame of the user's video."""

from collections.abc import Callable
from itertools import count
from time import perf_counter
from typing import NamedTuple, TypeVar

from deva_ftio.core.label_map import Labels
from deva_ftio.core.pictures import Picture
from deva_ftio.networks.sam2.memory import MemoryTracker
from deva_ftio.networks.sam2.network import Features, Network
from deva_ftio.sources.deva.point_grid import Detector
from deva_ftio.sources.sam2.by_flow import track_by_flow
from deva_ftio.sources.sam2.roster import Roster

Result = TypeVar("Result")


class Pace(NamedTuple):
    frame: float  # seconds for each frame
    key_frame: float  # seconds more for each key frame


def measure_pace(picture: Picture, detector: Detector, recent_frames: int | None) -> Pace:
    """The pace of the memory tracker with `recent_frames`, or for None that of the flow."""
    network = detector.network
    features = network.encode(picture)  # a first call is slower than the rest
    _, encoding = _timed(lambda: network.encode(picture).embedding.cpu())
    segments, detecting = _timed(lambda: detector.detect(picture, features))
    if recent_frames is None:
        return Pace(_flow_seconds(picture, segments), encoding + detecting)
    return Pace(encoding + _memory_seconds(features, segments, network, recent_frames), detecting)


def _flow_seconds(picture: Picture, segments: Labels) -> float:
    frames = track_by_flow([picture] * 4, (0, 3), lambda _: segments, Roster(count(1), 0))
    return _timed(lambda: list(frames))[1] / 3


def _memory_seconds(
    features: Features, segments: Labels, network: Network, recent_frames: int
) -> float:
    objects = range(1, int(segments.max()) + 1)
    if not objects:
        return 0
    some = next(network.batches(objects))
    tracker = MemoryTracker(network, recent_frames)
    tracker.add(features, segments, some)
    for _ in range(recent_frames + 1):  # the last step has a full memory
        _, seconds = _timed(lambda: network.paint(tracker.step(features), segments.shape[:2]))
    return seconds * len(objects) / len(some)


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """`work` must end with its result on the CPU, or a GPU would still be at it."""
    start = perf_counter()
    return work(), perf_counter() - start
