"""From a prompt to masks, on one frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from deva_ftio.core.label_map import Shape
from deva_ftio.networks.sam2.bounds import Bounds, PixelBounds, box_iou, located, shape_of, union
from deva_ftio.networks.sam2.memory_bank import Entry, memorise
from deva_ftio.networks.sam2.model import CELL, LOGITS_PER_CELL, NOT_A_POINT, Decoded, Model
from deva_ftio.networks.sam2.prompts import Prompt
from deva_ftio.networks.sam2.segments import Segment
from deva_ftio.networks.sam2.store import FeatureStore
from deva_ftio.networks.sam2.views import View
from deva_ftio.networks.sam2.windows import covered_by, windows_around

_EXCLUDED, _INCLUDED, _TOP_LEFT, _BOTTOM_RIGHT = range(4)  # SAM's labels for points


class Answer(NamedTuple):
    segment: Segment
    pointer: Tensor


def expected_box(prompt: Prompt) -> Bounds | None:
    """Where the object lies, if the prompt tells. A point does not show its extent."""
    if prompt.points and not prompt.box:
        return None
    given = prompt.given_segment()
    boxes = [box for box in (prompt.box, given and given.box) if box]
    boxes += [(x, y, x + 1, y + 1) for x, y in prompt.points]
    return union(boxes) if boxes else None


def answers_to(store: FeatureStore, view: View, prompts: Sequence[Prompt]) -> list[list[Answer]]:
    """SAM's answers to each prompt, best first. The prompts must have as many points each."""
    model, features = store.model, store[view]
    windows = windows_around(view, [expected_box(prompt) for prompt in prompts])
    clicks = model.tensor([_clicks(prompt, view) for prompt in prompts])
    given = [segment for prompt in prompts if (segment := prompt.given_segment())]
    decoded = model.decode(
        features,
        windows,
        model.without_memory(features, windows),
        model.embed_points(clicks[..., :2], clicks[..., 2]),
        logits_in(model, given, view, windows, LOGITS_PER_CELL) if given else None,
    )
    rows = zip(prompts, as_answers(decoded, view, windows, store.shape), strict=True)
    return [_ranked(prompt, answers) for prompt, answers in rows]


def as_answers(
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
    store: FeatureStore, view: View, answers: Sequence[Answer], *, is_prompted: bool
) -> list[Entry]:
    """What the memory keeps of these answers."""
    segments = [answer.segment for answer in answers]
    windows = windows_around(view, [segment.box for segment in segments])
    logits = logits_in(store.model, segments, view, windows, CELL)
    masks = (logits > 0).float() if is_prompted else logits.sigmoid()
    tokens = memorise(store.model, store[view], windows, masks)
    return [Entry(one, answer.pointer) for one, answer in zip(tokens, answers, strict=True)]


def logits_in(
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
    """x and y, as shares of the view, and SAM's label."""
    clicks = []
    if prompt.box:
        clicks += [(*prompt.box[:2], _TOP_LEFT), (*prompt.box[2:], _BOTTOM_RIGHT)]
    clicks += [(x + 0.5, y + 0.5, _INCLUDED) for x, y in prompt.points]
    clicks += [(x + 0.5, y + 0.5, _EXCLUDED) for x, y in prompt.exclude]
    return [
        (*located((x, y, x, y), view.crop, (1, 1))[:2], kind)
        for x, y, kind in clicks or [(0, 0, NOT_A_POINT)]
    ]


def _ranked(prompt: Prompt, answers: list[Answer]) -> list[Answer]:
    """By the clicks that they obey, then by SAM's confidence and their fit to the box."""
    given = prompt.given_segment()
    if given and not prompt.has_clicks:
        closest = max(answers, key=lambda answer: answer.segment.iou(given))
        return [Answer(given, closest.pointer)]
    if len(prompt.points) + len(prompt.exclude) == 1 and not (prompt.box or given):
        answers = answers[1:]  # the first answer is not trained for a single click

    def merit(answer: Answer) -> tuple[int, float]:
        segment = answer.segment
        obeyed = sum(segment.contains(*point) for point in prompt.points)
        obeyed -= sum(segment.contains(*point) for point in prompt.exclude)
        fit = box_iou(prompt.box, segment.box) if prompt.box and segment.box else 1.0
        return obeyed, segment.confidence * fit

    return sorted(answers, key=merit, reverse=True)
