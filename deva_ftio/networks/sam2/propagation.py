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
    box: Bounds | None  # where to look next; None is the whole frame


class Propagation:
    """An object starts on the first of its prompted frames that `step` is given."""

    def __init__(
        self,
        store: FeatureStore,
        prompts: Prompts,
        settings: TrackerSettings,
        *,
        stays_near: bool = False,
    ) -> None:
        self._store, self._settings, self._stays_near = store, settings, stays_near
        self._prompts = {
            label: {prompt.frame: self._with_box(prompt) for prompt in own}
            for label, own in prompts.items()
        }
        self._answers: dict[Prompt, tuple[View, Answer]] = {}
        self._entries: dict[tuple[Prompt, bool], Entry] = {}
        self._tracks: dict[int, _Track] = {}

    def step(self, frame: int, guides: Boxes) -> dict[int, Segment]:
        """The masks on the next frame. `guides` tell roughly where some of the objects are."""
        prompted = {label: own[frame] for label, own in self._prompts.items() if frame in own}
        boxes = {
            label: joint_box([track.box, guides.get(label)])
            for label, track in self._tracks.items()
            if label not in prompted and any(self._shown(label, frame))
        }
        boxes |= {label: expected_box(prompt) for label, prompt in prompted.items()}
        for view, labels in self._views(frame, boxes).items():
            for label in prompted.keys() & labels:
                # A prompt may correct a mistake, so the frames before it are forgotten.
                segment = self._answer(prompted[label], view).segment
                memory = MemoryBank(self._settings.recent_frames)
                self._tracks[label] = _Track(memory, segment, segment.box)
            followed = {label: boxes[label] for label in labels if label not in prompted}
            for found_in, found in self._find(view, followed):
                self._remember(found_in, found)
        return {label: self._tracks[label].last for label in self._prompts if label in self._tracks}

    def look_back(self, frame: int, boxes: Boxes) -> dict[int, Segment]:
        """The masks on a frame that the last step skipped. They do not enter the memory."""
        boxes = {label: box for label, box in boxes.items() if any(self._shown(label, frame))}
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
        asked = self._settings.crop_size
        side = round(_CROP_SHARE * whole.size[0]) if asked == "auto" else asked
        return views_of(whole, boxes, side)

    def _with_box(self, prompt: Prompt) -> Prompt:
        """Points do not tell where to zoom in, but their mask on the whole frame does."""
        if not (self._settings.zoom and prompt.points) or prompt.box:
            return prompt
        rough = answer_to(self._store, self._store.whole(prompt.frame), prompt).segment
        return replace(prompt, box=rough.box, mask=None, segment=rough)

    def _answer(self, prompt: Prompt, view: View | None = None) -> Answer:
        if prompt not in self._answers:
            view = view or next(iter(self._views(prompt.frame, {1: expected_box(prompt)})))
            self._answers[prompt] = view, answer_to(self._store, view, prompt)
            self._entry(prompt, is_lost=False)  # now, while the view's features are at hand
        return self._answers[prompt][1]

    def _entry(self, prompt: Prompt, *, is_lost: bool) -> Entry:
        """A search of the whole frame needs the whole prompted frame in memory.

        Without it the tracker has never seen the object's neighbours, and takes one for it.
        """
        if (prompt, is_lost) not in self._entries:
            view, answer = self._answers[prompt]
            box = answer.segment.box
            if is_lost:
                view, box = self._store.whole(view.frame), None
            (entry,) = as_entries(self._store, view, [answer], [box], is_prompted=True)
            self._entries[prompt, is_lost] = entry
        return self._entries[prompt, is_lost]

    def _shown(self, label: int, frame: int) -> Iterator[Prompt]:
        """The prompts that show the object, nearest to `frame` first."""
        nearest = sorted(self._prompts[label].values(), key=lambda one: abs(one.frame - frame))
        return (prompt for prompt in nearest if not self._answer(prompt).segment.is_empty)

    def _memory(self, label: int, frame: int, *, is_lost: bool) -> MemoryBank:
        memory = self._tracks[label].memory
        prompts = islice(self._shown(label, frame), _PROMPTED_FRAMES)
        memory.prompted = [self._entry(prompt, is_lost=is_lost) for prompt in prompts]
        return memory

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
        memories = [
            self._memory(label, view.frame, is_lost=not box) for label, box in boxes.items()
        ]
        answers = tracked_answers(self._store, view, windows, memories)
        return {
            label: answer
            for label, window, answer in zip(boxes, windows, answers, strict=True)
            if (self._stays_near and answer.segment.is_empty)
            or not is_cut_off(answer.segment.box or bounds_of(shape), view, window, shape)
        }

    def _remember(self, view: View, found: Mapping[int, Answer]) -> None:
        answers = list(found.values())
        boxes = [one.segment.box or self._last_place(label) for label, one in found.items()]
        entries = as_entries(self._store, view, answers, boxes, is_prompted=False) if found else []
        for label, answer, box, entry in zip(found, answers, boxes, entries, strict=True):
            track = self._tracks[label]
            track.last, track.box = answer.segment, box
            track.memory.append(entry)

    def _last_place(self, label: int) -> Bounds | None:
        return self._tracks[label].box if self._stays_near else None
