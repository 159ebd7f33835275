"""Masks on one view of a frame, from prompts or from objects' memories."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from deva_ftio.core.label_map import Shape
from deva_ftio.networks.sam2.bounds import Bounds, PixelBounds, joint_box, located, shape_of
from deva_ftio.networks.sam2.memory_bank import Entry, MemoryBank, absence, memorise, recall
from deva_ftio.networks.sam2.model import (
    BOTTOM_RIGHT,
    CELL,
    EXCLUDED,
    INCLUDED,
    LOGITS_PER_CELL,
    NOT_A_POINT,
    TOP_LEFT,
    Decoded,
    Model,
)
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import LIMIT, Segment
from deva_ftio.networks.sam2.store import FeatureStore
from deva_ftio.networks.sam2.views import View
from deva_ftio.networks.sam2.windows import covered_by, windows_around

_MIN_STABILITY = 0.98  # SAM 2's own
_MIN_CONFIDENCE = 0.1  # a tracked mask below it is noise


class Answer(NamedTuple):
    segment: Segment
    pointer: Tensor


def expected_box(prompt: Prompt) -> Bounds | None:
    """Where the object lies, if the prompt tells. A point does not show its extent."""
    if prompt.points and not prompt.box:
        return None
    given = prompt.given_segment()
    points = ((x, y, x + 1, y + 1) for x, y in prompt.points)
    return joint_box([prompt.box, given.box if given else None, *points])


def answer_to(store: FeatureStore, view: View, prompt: Prompt) -> Answer:
    model, features, given = store.model, store[view], prompt.given_segment()
    windows = windows_around(view, [expected_box(prompt)])
    clicks = model.tensor([_clicks(prompt, view)])
    hints = _logits_in(model, [given], view, windows, LOGITS_PER_CELL) if given else None
    decoded = model.prompt(features, windows, clicks, hints)
    answers = _as_answers(decoded, view, windows, store.shape)[0]
    if given and not prompt.has_clicks:
        return Answer(given, max(answers, key=lambda one: one.segment.iou(given)).pointer)
    return _best(prompt, answers, is_ambiguous=clicks.shape[1] == 1 and not given)


def tracked_answers(
    store: FeatureStore, view: View, windows: Sequence[PixelBounds], memories: Sequence[MemoryBank]
) -> list[Answer]:
    """Each object's mask in its window: as in SAM 2, the best of the last three answers."""
    model, features = store.model, store[view]
    decoded = model.decode(features, windows, recall(model, features, windows, memories))
    rows = torch.arange(len(windows), device=model.device)[:, None]
    best = rows, 1 + decoded.ious[:, 1:].argmax(1, keepdim=True)
    is_present = decoded.is_present[:, None] & (decoded.ious[best] >= _MIN_CONFIDENCE)
    logits = decoded.logits[best].masked_fill(~is_present[..., None, None], -LIMIT)
    chosen = Decoded(logits, decoded.ious[best], decoded.pointers[best], decoded.is_present)
    return [answer for (answer,) in _as_answers(chosen, view, windows, store.shape)]


def _as_answers(
    decoded: Decoded, view: View, windows: Sequence[PixelBounds], shape: Shape
) -> list[list[Answer]]:
    rows = zip(
        windows,
        decoded.logits.contiguous().cpu().numpy(),
        decoded.ious.tolist(),
        decoded.pointers,
        strict=True,
    )
    return [
        [
            Answer(Segment.from_logits(logits, covered_by(view, window), shape, iou), pointer)
            for logits, iou, pointer in zip(*row, strict=True)
        ]
        for window, *row in rows
    ]


def as_entries(
    store: FeatureStore,
    view: View,
    answers: Sequence[Answer],
    boxes: Sequence[Bounds | None],
    *,
    is_prompted: bool,
) -> list[Entry]:
    """What the memory keeps of these answers: the part of the view around each of `boxes`."""
    model, windows = store.model, windows_around(view, boxes)
    segments = [answer.segment for answer in answers]
    if is_prompted:
        masks = (_logits_in(model, segments, view, windows, CELL) > 0).float()
    else:
        logits = _logits_in(model, segments, view, windows, LOGITS_PER_CELL)[:, None]
        masks = interpolate(logits, None, CELL / LOGITS_PER_CELL, "bilinear")[:, 0].sigmoid()
    return [
        absence(model, tokens) if answer.segment.is_empty else Entry(tokens, answer.pointer)
        for tokens, answer in zip(
            memorise(model, store[view], windows, masks), answers, strict=True
        )
    ]


def _logits_in(
    model: Model,
    segments: Sequence[Segment],
    view: View,
    windows: Sequence[PixelBounds],
    per_cell: int,
) -> Tensor:
    rows, columns = shape_of(windows[0])
    logits = [
        segment.logits(covered_by(view, window), (rows * per_cell, columns * per_cell))
        for segment, window in zip(segments, windows, strict=True)
    ]
    return model.tensor(np.stack(logits))


def _clicks(prompt: Prompt, view: View) -> list[tuple[float, float, int]]:
    """x and y, as shares of the view, and the kind of click."""
    clicks = []
    if prompt.box:
        clicks += [(*prompt.box[:2], TOP_LEFT), (*prompt.box[2:], BOTTOM_RIGHT)]
    clicks += [(x + 0.5, y + 0.5, INCLUDED) for x, y in prompt.points]
    clicks += [(x + 0.5, y + 0.5, EXCLUDED) for x, y in prompt.exclude]
    return [
        (*located((x, y, x, y), view.crop, (1, 1))[:2], kind)
        for x, y, kind in clicks or [(0, 0, NOT_A_POINT)]
    ]


def _best(prompt: Prompt, answers: list[Answer], *, is_ambiguous: bool) -> Answer:
    """The one that obeys most points.

    Among those, as in SAM 2, the first answer is for a clear prompt, unless its mask is unstable.
    """
    ranked = sorted(answers[is_ambiguous:], key=lambda answer: -answer.segment.confidence)
    if not is_ambiguous and answers[0].segment.stability >= _MIN_STABILITY:
        ranked.insert(0, answers[0])

    def mistakes(answer: Answer) -> int:
        missed = sum(not answer.segment.contains(*point) for point in prompt.points)
        return missed + sum(answer.segment.contains(*point) for point in prompt.exclude)

    return min(ranked, key=lambda answer: (answer.segment.is_empty, mistakes(answer)))
