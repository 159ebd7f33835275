"""Following objects from frame to frame, in one direction, with SAM 2's memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from deva_ftio.networks.sam2.bounds import Bounds, bounds_of, joint_box
from deva_ftio.networks.sam2.decoding import (
    Answer,
    answer_to,
    as_entries,
    expected_box,
    tracked_answers,
)
from deva_ftio.networks.sam2.memory_bank import Entry, MemoryBank
from deva_ftio.networks.sam2.prompts import Prompt, Prompts
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.networks.sam2.settings import TrackerSettings
from deva_ftio.networks.sam2.store import FeatureStore
from deva_ftio.networks.sam2.views import View, views_of
from deva_ftio.networks.sam2.windows import is_cut_off, windows_around

Boxes = Mapping[int, Bounds | None]  # by label, where objects are expected, if that is known

_CROP_SHARE = 7 / 8  # 448 of 512, at which Hiera's windows need no padding
_PROMPTED_FRAMES = 2  # the nearest ones are in an object's memory


@dataclass
class _Track:
    memory: MemoryBank
    last: Segment


class Propagation:
    """An object starts on the first of its prompted frames that `step` is given."""

    def __init__(self, store: FeatureStore, prompts: Prompts, settings: TrackerSettings) -> None:
        self._store, self._settings = store, settings
        self._prompts = {
            label: {prompt.frame: self._with_box(prompt) for prompt in own}
            for label, own in prompts.items()
        }
        self._answers: dict[Prompt, tuple[Segment, Entry]] = {}
        self._tracks: dict[int, _Track] = {}

    def step(self, frame: int, guides: Boxes) -> dict[int, Segment]:
        """The masks on the next frame. `guides` tell roughly where some of the objects are."""
        prompted = {label: own[frame] for label, own in self._prompts.items() if frame in own}
        boxes = {
            label: joint_box([track.last.box, guides.get(label)])
            for label, track in self._tracks.items()
            if label not in prompted and self._recall_prompts(label, frame)
        }
        boxes |= {label: expected_box(prompt) for label, prompt in prompted.items()}
        for view, labels in self._views(frame, boxes).items():
            for label in prompted.keys() & labels:
                # A prompt may correct a mistake, so the frames before it are forgotten.
                segment, _ = self._answer(prompted[label], view)
                self._tracks[label] = _Track(MemoryBank(self._settings.recent_frames), segment)
            followed = {label: boxes[label] for label in labels if label not in prompted}
            for found_in, found in self._find(view, followed):
                self._remember(found_in, found)
        return {label: self._tracks[label].last for label in self._prompts if label in self._tracks}

    def look_back(self, frame: int, boxes: Boxes) -> dict[int, Segment]:
        """The masks on a frame that the last step skipped. They do not enter the memory."""
        boxes = {label: box for label, box in boxes.items() if self._recall_prompts(label, frame)}
        return {
            label: answer.segment
            for view, labels in self._views(frame, boxes).items()
            for _, found in self._find(view, {label: boxes[label] for label in labels})
            for label, answer in found.items()
        }

    def _views(self, frame: int, boxes: Boxes) -> dict[View, list[int]]:
        whole = self._store.whole(frame)
        if not self._settings.zoom:
            return {whole: list(boxes)}
        side = self._settings.crop_size
        return views_of(
            whole, boxes, round(_CROP_SHARE * whole.size[0]) if side == "auto" else side
        )

    def _with_box(self, prompt: Prompt) -> Prompt:
        """Points do not tell where to zoom in, but their mask on the whole frame does."""
        if not (self._settings.zoom and prompt.points) or prompt.box:
            return prompt
        rough = answer_to(self._store, self._store.whole(prompt.frame), prompt).segment
        return replace(prompt, box=rough.box, mask=None, segment=rough)

    def _answer(self, prompt: Prompt, view: View | None = None) -> tuple[Segment, Entry]:
        if prompt not in self._answers:
            view = view or next(iter(self._views(prompt.frame, {1: expected_box(prompt)})))
            best = answer_to(self._store, view, prompt)
            entry = as_entries(self._store, view, [best], is_prompted=True)[0]
            self._answers[prompt] = best.segment, entry
        return self._answers[prompt]

    def _recall_prompts(self, label: int, frame: int) -> bool:
        """Put the nearest prompts that show the object in its memory. False if none shows it."""
        nearest = sorted(self._prompts[label].values(), key=lambda one: abs(one.frame - frame))
        entries = (entry for segment, entry in map(self._answer, nearest) if not segment.is_empty)
        memory = self._tracks[label].memory
        memory.prompted = list(islice(entries, _PROMPTED_FRAMES))
        return bool(memory.prompted)

    def _find(self, view: View, boxes: Boxes) -> Iterator[tuple[View, dict[int, Answer]]]:
        """Look for each object near its box and, failing that, in the whole frame."""
        missed = []
        for labels in self._store.model.batches(list(boxes)):
            found = self._search(view, {label: boxes[label] for label in labels})
            missed += [label for label in labels if label not in found]
            yield view, found
        if missed:
            yield from self._find(self._store.whole(view.frame), dict.fromkeys(missed))

    def _search(self, view: View, boxes: Boxes) -> dict[int, Answer]:
        """The answers, but for objects that may lie outside their windows."""
        windows, shape = windows_around(view, list(boxes.values())), self._store.shape
        memories = [self._tracks[label].memory for label in boxes]
        answers = tracked_answers(self._store, view, windows, memories)
        return {
            label: answer
            for label, window, answer in zip(boxes, windows, answers, strict=True)
            if not is_cut_off(answer.segment.box or bounds_of(shape), view, window, shape)
        }

    def _remember(self, view: View, found: Mapping[int, Answer]) -> None:
        """Frames without the object are left out, so that its last sight outlasts an occlusion."""
        for label, answer in found.items():
            self._tracks[label].last = answer.segment
        if seen := {label: one for label, one in found.items() if not one.segment.is_empty}:
            entries = as_entries(self._store, view, list(seen.values()), is_prompted=False)
            for label, entry in zip(seen, entries, strict=True):
                self._tracks[label].memory.append(entry)
