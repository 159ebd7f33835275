"""Measure what edits gain, with a user who is simulated from the truth.

    python scripts/benchmark_edits.py boxes DAVIS_FOLDER
    python scripts/benchmark_edits.py corrections DAVIS_FOLDER [--proposals FOLDER]

`boxes` adds each object from its true box on its first frame, with source=none.

`corrections` starts from ftio_plus on the proposals, by default those of source=sam2. The user is
shown three frames of each video, one after another, and on each draws the true mask of the object
that is most wrong there. Only the way of choosing the frames differs.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from tabulate import tabulate

from deva_ftio.core import binary_masks
from deva_ftio.core.edits import Add, Drawing, Edit, Fix, Marks
from deva_ftio.core.settings import checked
from deva_ftio.core.truth import Truth
from deva_ftio.guidance.doubt import doubts_in
from deva_ftio.io.video import Video
from deva_ftio.pipeline.editing import Editor
from deva_ftio.pipeline.plan import make_plan
from deva_ftio.pipeline.proposals import fetch_proposals
from deva_ftio.pipeline.segmentation import automatic_outcome
from deva_ftio.pipeline.settings import RunSettings
from deva_ftio.scoring.matching import score_video
from deva_ftio.stages.outcome import Outcome

CORRECTIONS = 3
GOOD_ENOUGH = 0.95  # the IoU from which the user sees nothing to correct
MISSED = 10  # the J under which no object of the result stands for a true one


class User:
    def __init__(self, video: Video, editor: Editor, truth: Truth) -> None:
        self.video, self.editor, self.truth = video, editor, truth
        self.edits: list[Edit] = []
        self.shown: list[int] = []
        self._take(editor.apply([]))

    def _take(self, outcome: Outcome) -> None:
        self.outcome, self.objects = outcome, score_video(outcome.tracks, self.truth).objects

    @property
    def j_and_f(self) -> list[float]:
        return [(one.j.mean + one.f.mean) / 2 for one in self.objects]

    def apply(self, *edits: Edit) -> None:
        self.edits += edits
        self._take(self.editor.apply(self.edits))

    def add_boxes(self) -> None:
        for label in self.truth.objects.values():
            regions = (runs.regions.of([label]) for runs in self.truth.tracks.maps)
            frame, first = next(pair for pair in enumerate(regions) if len(pair[1].labels))
            self.apply(Add(Marks(frame, box=tuple(first.boxes[0].tolist()))))

    def ious(self, frame: int) -> list[float]:
        ours, theirs = self.outcome.tracks.maps[frame], self.truth.tracks.maps[frame]
        return [
            binary_masks.iou(
                binary_masks.mask_of(ours, one.proposal or -1),
                binary_masks.mask_of(theirs, self.truth.objects[one.id]),
            )
            for one in self.objects
        ]

    def correct(self, frame: int) -> None:
        self.shown.append(frame)
        if min(ious := self.ious(frame)) >= GOOD_ENOUGH:
            return
        worst = self.objects[int(np.argmin(ious))]
        mask = binary_masks.mask_of(self.truth.tracks.maps[frame], self.truth.objects[worst.id])
        marks = Marks(frame, drawing=Drawing.of(mask))
        if worst.proposal and worst.j.mean >= MISSED:
            self.apply(Fix(self.outcome.names.of(self.outcome.kept[worst.proposal - 1]), marks))
        elif mask.labels.any():
            self.apply(Add(marks))


def evenly_spaced(user: User) -> int:
    return (len(user.shown) + 1) * len(user.outcome.tracks) // (CORRECTIONS + 1)


def doubtful(user: User) -> int:
    frames = (doubt.frame for doubt in doubts_in(user.outcome, pictures=user.video.frames))
    return next((frame for frame in frames if frame not in user.shown), evenly_spaced(user))


def worst_by_truth(user: User) -> int:
    """What a perfect estimate of the error would choose."""
    frames = (frame for frame in range(len(user.outcome.tracks)) if frame not in user.shown)
    return min(frames, key=lambda frame: sum(user.ious(frame)))


CHOICES: dict[str, Callable[[User], int]] = {
    choice.__name__: choice for choice in (evenly_spaced, doubtful, worst_by_truth)
}


def videos(
    options: argparse.Namespace, source: dict[str, Any]
) -> Iterator[tuple[Video, Editor, Truth]]:
    given = {
        "dataset": {"name": "davis17_val", "root": options.root, "videos": options.videos},
        "source": source,
        "method": "ftio_plus",
        "selection": {"max_objects": "salient"},
        "precision": "mixed",
    }
    settings = checked(given, RunSettings)
    plan, cache = make_plan(settings), settings.open_cache()
    for video in plan.dataset.videos:
        proposals = fetch_proposals(plan.source, video, cache)
        automatic = automatic_outcome(video, proposals, settings, cache)
        truth = video.read_truth()
        assert truth is not None
        yield video, Editor(video, proposals, automatic, settings, cache), truth


def boxes(options: argparse.Namespace) -> None:
    scores = []
    for video, editor, truth in videos(options, {"name": "none"}):
        user = User(video, editor, truth)
        user.add_boxes()
        scores += user.j_and_f
        print(f"{video.name}: {fmean(user.j_and_f):.1f}", flush=True)
    print(f"J&F from one true box an object: {fmean(scores):.2f}")


def corrections(options: argparse.Namespace) -> None:
    source = {"name": "masks", "path": options.proposals} if options.proposals else {"name": "sam2"}
    before: list[float] = []
    after: dict[str, list[float]] = {choice: [] for choice in options.choices}
    for video, editor, truth in videos(options, source):
        before += (start := User(video, editor, truth).j_and_f)
        for choice, scores in after.items():
            user = User(video, editor, truth)
            for _ in range(CORRECTIONS):
                user.correct(CHOICES[choice](user))
            scores += user.j_and_f
            gain = fmean(user.j_and_f) - fmean(start)
            print(f"{video.name}, {choice} {user.shown}: {gain:+.1f}", flush=True)
    rows = [(choice, fmean(x), fmean(x) - fmean(before)) for choice, x in after.items()]
    print(f"\nJ&F before: {fmean(before):.2f}")
    print(tabulate(rows, ("frames", "J&F", "gain"), floatfmt=".2f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("boxes", "corrections"))
    parser.add_argument("root", type=Path)
    parser.add_argument("--proposals", type=Path)
    parser.add_argument("--videos", nargs="+")
    parser.add_argument("--choices", nargs="+", choices=CHOICES, default=list(CHOICES))
    options = parser.parse_args()
    {"boxes": boxes, "corrections": corrections}[options.measure](options)


if __name__ == "__main__":
    main()
