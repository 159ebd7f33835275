"""The SAM 2 tracker: prompts in, masks on every frame out."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock

from msgspec.structs import replace

from deva_ftio.core import binary_masks
from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.pictures import Pictures
from deva_ftio.core.threads import map_ahead
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.bounds import joint_box
from deva_ftio.networks.sam2.decoding import answer_to
from deva_ftio.networks.sam2.interpolation import Interpolation, interpolated
from deva_ftio.networks.sam2.model import TRAINED_SIZE, load_model
from deva_ftio.networks.sam2.prompts import Prompt, Prompts
from deva_ftio.networks.sam2.propagation import Propagation
from deva_ftio.networks.sam2.segments import Segment, paint, smallest_first
from deva_ftio.networks.sam2.settings import TrackerSettings
from deva_ftio.networks.sam2.store import FeatureStore

FrameSegments = tuple[int, dict[int, Segment]]  # a frame, and its masks by label
SparseTracks = Mapping[int, Mapping[int, Segment]]  # by label, then by frame

_CPU_SIZE, _CPU_STRIDE = 512, 2
_STILL_IOU = 0.9
_MIN_AGREEMENT = 0.65  # below it, flow loses several points of J&F, so the network runs instead


@dataclass(frozen=True)
class TrackedObjects:
    maps: list[LabelMap]  # one for each frame asked for
    confidences: dict[int, dict[int, float]]  # by label, then by frame


class Tracker:
    """Segments and tracks objects in one video. Several threads may share it."""

    def __init__(
        self,
        pictures: Pictures,
        settings: TrackerSettings = TrackerSettings(),
        hardware: Hardware = Hardware(),
    ) -> None:
        model = load_model(settings, hardware)
        is_cuda = model.device.type == "cuda"
        size, stride = (TRAINED_SIZE, 1) if is_cuda else (_CPU_SIZE, _CPU_STRIDE)
        self.stride = stride if settings.stride == "auto" else settings.stride
        self.image_size = size if settings.image_size == "auto" else settings.image_size
        self._store, self._settings = FeatureStore(model, pictures, self.image_size), settings
        self._all_frames, self._lock = range(len(pictures)), RLock()

    def encode(self, frame: int) -> None:
        """Encode a frame now, so that a prompt on it is answered at once."""
        with self._running():
            self._store[self._store.whole(frame)]

    def segment(self, prompt: Prompt) -> Segment:
        """The best mask for a prompt, on its frame alone."""
        with self._running():
            return answer_to(self._store, self._store.whole(prompt.frame), prompt).segment

    def propagate(
        self, prompts: Prompts, frames: Iterable[int], *, stays_near: bool = False
    ) -> Iterator[FrameSegments]:
        """Track through exactly these frames, in their order, without zoom or flow.

        An object starts on the first of its prompted frames that is reached. With `stays_near`, one
        that is lost is looked for where it was last seen, and not in the whole frame.
        """
        settings = replace(self._settings, zoom=False)
        propagation = Propagation(self._store, prompts, settings, stays_near=stays_near)
        for frame in frames:
            with self._running():
                segments = propagation.step(frame, {})
            yield frame, segments

    def track(self, prompts: Prompts, frames: range | None = None) -> Iterator[FrameSegments]:
        """Each object's mask on every frame of one shot, once: forwards, and then backwards."""
        return self.refine({}, prompts, frames)

    def refine(
        self, coarse: SparseTracks, prompts: Prompts, frames: range | None = None
    ) -> Iterator[FrameSegments]:
        """As `track`, looking for the objects where their `coarse` masks are."""
        if not prompts:
            return
        frames = self._all_frames if frames is None else frames
        starts = {label: min(one.frame for one in own) for label, own in prompts.items()}
        yield from self._sweep(coarse, prompts, range(min(starts.values()), frames.stop))
        if late := {label: own for label, own in prompts.items() if starts[label] > frames.start}:
            backwards = range(max(starts.values()), frames.start - 1, -1)
            for frame, segments in self._sweep(coarse, late, backwards):
                if new := {label: one for label, one in segments.items() if frame < starts[label]}:
                    yield frame, new

    def fill(self, coarse: SparseTracks, frames: range) -> Iterator[FrameSegments]:
        """Masks on all of `frames` from those on some, by optical flow alone."""
        known = {label: sorted(own) for label, own in coarse.items() if own}

        def filled(frame: int) -> FrameSegments:
            ends = {
                label: {key: coarse[label][key] for key in _around(keys, frame)}
                for label, keys in known.items()
            }
            moving = {label: _unless_still(frame, one) for label, one in ends.items()}
            carried = self._between(frame, moving, is_rough=True)
            return frame, {label: one.segment for label, one in carried.items()}

        return map_ahead(filled, frames)

    def track_together(self, prompts: Prompts, frames: range) -> Iterator[FrameSegments]:
        """As `track`, but each frame comes once, when all of its masks are done."""
        pending: dict[int, dict[int, Segment]] = defaultdict(dict)
        for frame, segments in self.track(prompts, frames):
            pending[frame] |= segments
            if len(pending[frame]) == len(prompts):
                yield frame, pending.pop(frame)

    def label_maps(
        self,
        prompts: Prompts,
        frames: range | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> TrackedObjects:
        """Track, and paint the smaller masks in front. `progress` counts finished masks."""
        frames, shape = self._all_frames if frames is None else frames, self._store.shape
        maps = dict.fromkeys(frames, binary_masks.empty(shape))
        confidences: dict[int, dict[int, float]] = {label: {} for label in prompts}
        for frame, segments in self.track_together(prompts, frames):
            given = {one: segments[one] for one in prompts if _has_mask_on(prompts[one], frame)}
            maps[frame] = LabelMap.from_array(paint(given | smallest_first(segments), shape))
            for label, segment in segments.items():
                confidences[label][frame] = segment.confidence
            if progress:
                progress(len(segments))
        return TrackedObjects(list(maps.values()), confidences)

    def _sweep(
        self, coarse: SparseTracks, prompts: Prompts, frames: range
    ) -> Iterator[FrameSegments]:
        """One direction: the network on key frames, and flow between them."""
        with self._running():
            propagation = Propagation(self._store, prompts, self._settings)
        required = {frames[-1]} | {one.frame for own in prompts.values() for one in own}
        known = {label: sorted(own) for label, own in coarse.items()}
        last, before = frames[0], dict[int, Segment]()
        for key in (one for one in frames if one % self.stride == 0 or one in required):
            guides = {
                label: joint_box(coarse[label][one].box for one in _around(keys, key))
                for label, keys in known.items()
            }
            with self._running():
                after = propagation.step(key, guides)
            for frame in range(last + frames.step, key, frames.step):
                ends = {label: {last: one, key: after[label]} for label, one in before.items()}
                yield frame, self._skipped(propagation, frame, ends)
            yield key, dict(after)
            last, before = key, after

    def _skipped(
        self, propagation: Propagation, frame: int, ends: SparseTracks
    ) -> dict[int, Segment]:
        """The masks between two key frames, which are each object's `ends`."""
        carried = self._between(frame, ends, is_rough=False)
        doubtful = {
            label: joint_box(end.box for end in ends[label].values())
            for label, one in carried.items()
            if one.agreement < _MIN_AGREEMENT ** (self.stride - 1)  # flow drifts with each frame
        }
        with self._running():
            tracked = propagation.look_back(frame, doubtful)
        return {label: one.segment for label, one in carried.items()} | tracked

    def _between(
        self, frame: int, ends: SparseTracks, *, is_rough: bool
    ) -> dict[int, Interpolation]:
        picture = self._store.picture
        return {
            label: interpolated(picture, frame, known, is_rough=is_rough)
            for label, known in ends.items()
        }

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self._lock, self._store.model.running():
            yield


def _unless_still(frame: int, ends: Mapping[int, Segment]) -> Mapping[int, Segment]:
    """Masks that hardly differ need no flow: the nearer one stands for `frame`."""
    if len(ends) == 2 and Segment.iou(*ends.values()) >= _STILL_IOU:
        return {frame: ends[min(ends, key=lambda key: abs(key - frame))]}
    return ends


def _has_mask_on(prompts: Sequence[Prompt], frame: int) -> bool:
    return any(prompt.frame == frame and not prompt.has_clicks for prompt in prompts)


def _around(keys: Sequence[int], frame: int) -> Sequence[int]:
    """`frame` if it is among the sorted `keys`, or else its neighbours there."""
    index = bisect(keys, frame)
    return [frame] if index and keys[index - 1] == frame else keys[max(index - 1, 0) : index + 1]
