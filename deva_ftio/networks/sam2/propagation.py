"""Following objects from frame to frame, in one direction, with SAM 2's memory."""

from collections.abc import Mapping, Sequence

import torch

from deva_ftio.networks.sam2.bounds import Bounds, bounds_of, union
from deva_ftio.networks.sam2.decoding import Answer, answers_to, as_entries, expected_box
from deva_ftio.networks.sam2.memory_bank import Entry, MemoryBank, recall
from deva_ftio.networks.sam2.prompts import Prompt, Prompts
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.networks.sam2.store import FeatureStore
from deva_ftio.networks.sam2.views import View, views_of
from deva_ftio.networks.sam2.windows import covered_by, is_cut_off, windows_around

_PROMPTED_FRAMES = 2  # the nearest ones are in an object's memory


class Propagation:
    """The objects that have started, each with its memory and its last mask."""

    def __init__(
        self, store: FeatureStore, prompts: Prompts, recent_frames: int, *, zoom: bool
    ) -> None:
        self._store, self._recent_frames, self._zoom = store, recent_frames, zoom
        self._prompts = {label: {one.frame: one for one in own} for label, own in prompts.items()}
        self._prompted: dict[Prompt, tuple[Segment, Entry]] = {}
        self._banks: dict[int, MemoryBank] = {}
        self._last: dict[int, Segment] = {}

    def step(self, frame: int, guides: Mapping[int, Bounds | None]) -> dict[int, Segment]:
        """The masks on the next frame. `guides` tell roughly where some objects are."""
        prompted = {label: own[frame] for label, own in self._prompts.items() if frame in own}
        boxes = {label: self._expected(label, guides.get(label)) for label in self._last}
        boxes |= {label: self._extent(prompt) for label, prompt in prompted.items()}
        for view, labels in self._views(frame, boxes).items():
            for label in (label for label in labels if label in prompted):
                self._restart(label, prompted[label], view)
            self._follow(view, {label: boxes[label] for label in labels if label not in prompted})
        return {label: self._last[label] for label in self._prompts if label in self._last}

    def _views(self, frame: int, boxes: Mapping[int, Bounds | None]) -> dict[View, list[int]]:
        whole = self._store.whole(frame)
        return views_of(whole, boxes) if self._zoom else {whole: list(boxes)}

    def _expected(self, label: int, guide: Bounds | None) -> Bounds | None:
        boxes = [box for box in (self._last[label].box, guide) if box]
        return union(boxes) if boxes else None

    def _extent(self, prompt: Prompt) -> Bounds | None:
        return expected_box(prompt)

    def _restart(self, label: int, prompt: Prompt, view: View) -> None:
        self._last[label], _ = self._answer(prompt, view)
        self._banks[label] = MemoryBank(self._recent_frames)

    def _answer(self, prompt: Prompt, view: View | None = None) -> tuple[Segment, Entry]:
        if prompt not in self._prompted:
            view = view or next(iter(self._views(prompt.frame, {0: self._extent(prompt)})))
            best = answers_to(self._store, view, [prompt])[0][0]
            entry = as_entries(self._store, view, [best], is_prompted=True)[0]
            self._prompted[prompt] = best.segment, entry
        return self._prompted[prompt]

    def _follow(self, view: View, boxes: Mapping[int, Bounds | None]) -> None:
        """Look for each object near its box, then in all of the view, then in the whole frame."""
        store, whole = self._store, self._store.whole(view.frame)
        for label in boxes:
            nearest = sorted(
                self._prompts[label].values(), key=lambda one: abs(one.frame - view.frame)
            )
            self._banks[label].prompted = [
                self._answer(one)[1] for one in nearest[:_PROMPTED_FRAMES]
            ]
        missed = []
        for labels in store.model.batches(list(boxes)):
            found = self._search(view, labels, [boxes[label] for label in labels])
            missed += [label for label in labels if label not in found]
            self._remember(view, found)
        if missed:
            self._follow(whole, dict.fromkeys(missed))

    def _search(
        self, view: View, labels: Sequence[int], boxes: Sequence[Bounds | None]
    ) -> dict[int, Answer]:
        """The answers, but for objects that may lie outside their windows."""
        store, model, features = self._store, self._store.model, self._store[view]
        windows = windows_around(view, boxes)
        banks = [self._banks[label] for label in labels]
        decoded = model.decode(features, windows, recall(model, features, windows, banks))
        best = torch.arange(len(labels), device=model.device), 1 + decoded.ious[:, 1:].argmax(1)
        logits = decoded.logits[best].masked_fill(~decoded.is_present[:, None, None], -1)
        rows = zip(
            labels,
            windows,
            logits.contiguous().cpu().numpy(),
            decoded.ious[best].tolist(),
            decoded.pointers[best],
            strict=True,
        )
        found = {}
        for label, window, one, iou, pointer in rows:
            segment = Segment.from_logits(one, covered_by(view, window), store.shape, iou)
            if not is_cut_off(segment.box or bounds_of(store.shape), view, window, store.shape):
                found[label] = Answer(segment, pointer)
        return found

    def _remember(self, view: View, found: Mapping[int, Answer]) -> None:
        """Frames without the object are left out, so that its last sight outlasts an occlusion."""
        self._last |= {label: answer.segment for label, answer in found.items()}
        seen = {label: answer for label, answer in found.items() if not answer.segment.is_empty}
        if seen:
            entries = as_entries(self._store, view, list(seen.values()), is_prompted=False)
            for label, entry in zip(seen, entries, strict=True):
                self._banks[label].append(entry)
