"""The SAM 2 tracker: prompts in, masks on every frame out."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock

import numpy as np
from msgspec.structs import replace

from deva_ftio.core.label_map import LabelMap, Labels
from deva_ftio.core.pictures import Pictures
from deva_ftio.networks.hardware import Hardware
from deva_ftio.networks.sam2.bounds import joint_box, shape_of, slices_of, whole_pixels
from deva_ftio.networks.sam2.decoding import answers_to
from deva_ftio.networks.sam2.interpolation import interpolated
from deva_ftio.networks.sam2.model import load_model
from deva_ftio.networks.sam2.prompts import Prompt, Prompts
from deva_ftio.networks.sam2.propagation import Propagation
from deva_ftio.networks.sam2.segments import Segment, smallest_first
from deva_ftio.networks.sam2.settings import TrackerSettings
from deva_ftio.networks.sam2.store import FeatureStore

FrameSegments = tuple[int, dict[int, Segment]]  # a frame, and its masks by label
SparseTracks = Mapping[int, Mapping[int, Segment]]  # by label, then by frame

_CPU_SIZE, _TRAINED_SIZE = 512, 1024
_CPU_STRIDE = 2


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
        size, stride = (
            (_TRAINED_SIZE, 1) if model.device.type == "cuda" else (_CPU_SIZE, _CPU_STRIDE)
        )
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
        return self.candidates([prompt])[0][0]

    def candidates(self, prompts: Sequence[Prompt]) -> list[list[Segment]]:
        """SAM's masks for each prompt, best first."""
        alike = defaultdict(list)
        for one in prompts:
            has_hint = one.mask is not None or one.segment is not None
            alike[one.frame, bool(one.box), len(one.points) + len(one.exclude), has_hint].append(
                one
            )
        found: dict[Prompt, list[Segment]] = {}
        for (frame, *_), group in alike.items():
            for batch in self._store.model.batches(group):
                with self._running():
                    rows = answers_to(self._store, self._store.whole(frame), batch)
                for prompt, answers in zip(batch, rows, strict=True):
                    found[prompt] = [answer.segment for answer in answers]
        return [found[prompt] for prompt in prompts]

    def propagate(self, prompts: Prompts, frames: Iterable[int]) -> Iterator[FrameSegments]:
        """Track through exactly these frames, in their order, without zoom or flow.

        An object starts on the first of its prompted frames that is reached.
        """
        propagation = Propagation(self._store, prompts, replace(self._settings, zoom=False))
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
        for frame in frames:
            ends = {
                label: {key: coarse[label][key] for key in _around(keys, frame)}
                for label, keys in known.items()
            }
            yield frame, {label: self._between(frame, one) for label, one in ends.items()}

    def paint(self, frame: int, segments: Mapping[int, Segment]) -> Labels:
        """The masks as one label map. Where they overlap, the earlier one shows."""
        labels = np.zeros(self._store.shape, np.min_scalar_type(max(segments, default=0)))
        for label, segment in reversed(list(segments.items())):
            box = whole_pixels(segment.bounds, segment.shape)
            if not segment.is_empty:
                labels[slices_of(box)][segment.logits(box, shape_of(box)) > 0] = label
        return labels

    def label_maps(
        self,
        prompts: Prompts,
        frames: range | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> TrackedObjects:
        """Track, and paint the smaller masks in front. `progress` counts finished masks."""
        frames = self._all_frames if frames is None else frames
        pending: dict[int, dict[int, Segment]] = defaultdict(dict)
        maps = dict.fromkeys(frames, LabelMap.from_array(self.paint(0, {})))
        confidences: dict[int, dict[int, float]] = {label: {} for label in prompts}
        for frame, segments in self.track(prompts, frames):
            pending[frame] |= segments
            for label, segment in segments.items():
                confidences[label][frame] = segment.confidence
            if len(pending[frame]) == len(prompts):
                given = [label for label, own in prompts.items() if _has_mask_on(own, frame)]
                ordered = smallest_first(pending.pop(frame))
                ordered = {label: ordered[label] for label in given} | ordered
                maps[frame] = LabelMap.from_array(self.paint(frame, ordered))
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
                yield frame, {label: self._between(frame, one) for label, one in ends.items()}
            yield key, dict(after)
            last, before = key, after

    def _between(self, frame: int, known: Mapping[int, Segment]) -> Segment:
        with self._lock:
            return known.get(frame) or interpolated(self._store.picture, frame, known)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self._lock, self._store.model.running():
            yield


def _has_mask_on(prompts: Sequence[Prompt], frame: int) -> bool:
    return any(prompt.frame == frame and not prompt.has_clicks for prompt in prompts)


def _around(keys: Sequence[int], frame: int) -> Sequence[int]:
    """`frame` if it is among the sorted `keys`, or else its neighbours there."""
    index = bisect(keys, frame)
    return [frame] if index and keys[index - 1] == frame else keys[max(index - 1, 0) : index + 1]
