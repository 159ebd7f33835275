"""Cross-validate linking's constants and look for cliffs."""

import argparse
from pathlib import Path
from typing import get_args

import numpy as np
from msgspec.structs import asdict, replace
from numpy.typing import NDArray
from tabulate import tabulate
from tqdm import tqdm

from deva_ftio.core.label_map import overlaps
from deva_ftio.core.settings import field_types
from deva_ftio.core.tracks import Tracks
from deva_ftio.core.truth import Truth
from deva_ftio.io.datasets.davis import open_davis
from deva_ftio.io.datasets.settings import Davis17Val
from deva_ftio.io.masks.reader import read_masks
from deva_ftio.io.video import Video
from deva_ftio.scoring.matching import score_video
from deva_ftio.stages.linking.link import link_measured
from deva_ftio.stages.linking.measure import measure
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.selection import DEFAULT_OBJECTS, ranking

DEFAULTS = LinkingSettings()
# `salient_share` plays no part while a fixed number of objects is kept.
CONSTANTS = [
    name
    for name, value in asdict(DEFAULTS).items()
    if not isinstance(value, bool) and name != "salient_share"
]
LEAST_OVERLAP = 0.05

Table = NDArray[np.float64]  # J&F as [setting, proposal set, object]


class Case:
    """One video with one set of proposals, measured once for all settings."""

    def __init__(self, video: Video, truth: Truth, proposals: Path) -> None:
        self.tracks, self.truth = read_masks(proposals / video.name, video.frames), truth
        self.frames, self.measured = video.frames, measure(self.tracks, video.frames)
        self.scores: dict[str, list[float]] = {}

    def score(self, settings: LinkingSettings) -> list[float]:
        linked = link_measured(self.tracks, self.frames, self.measured, settings)
        best = ranking(linked.tracks, np.array(linked.saliency))[:DEFAULT_OBJECTS]
        result = self.on_the_truth(linked.tracks.keep(best))
        if result.digest not in self.scores:
            objects = sorted(score_video(result, self.truth).objects, key=lambda one: one.id)
            self.scores[result.digest] = [one.j_and_f for one in objects]
        return self.scores[result.digest]

    def on_the_truth(self, result: Tracks) -> Tracks:
        """Scenery hardly scores, and without it most settings give a result seen before."""
        size = (result.count + 1, self.truth.tracks.count + 1)
        pairs = zip(result.maps[::4], self.truth.tracks.maps[::4], strict=True)
        shared = np.sum([overlaps(ours, theirs, size) for ours, theirs in pairs], axis=0)
        smaller = np.minimum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
        is_on = (shared > LEAST_OVERLAP * smaller)[1:, 1:].any(axis=1)
        return result.keep(np.flatnonzero(is_on) + 1)


def scaled(factors: dict[str, float]) -> LinkingSettings:
    """The defaults, with some constants multiplied and kept within their ranges."""
    values = {}
    for name, factor in factors.items():
        kind, limits = get_args(field_types(LinkingSettings)[name])
        value = min(getattr(DEFAULTS, name) * factor, limits.le or np.inf)
        values[name] = round(value) if kind is int else value
    return replace(DEFAULTS, **values)


def evaluate(cases: list[list[Case]], settings: list[LinkingSettings]) -> Table:
    rows = [
        [np.concatenate([case.score(one) for case in videos]) for videos in cases]
        for one in tqdm(settings, disable=None)
    ]
    return np.array(rows)


def show_cliffs(cases: list[list[Case]], sets: list[str]) -> None:
    changes = [{name: factor} for name in CONSTANTS for factor in (0.75, 1.25)]
    base, *means = evaluate(cases, [DEFAULTS, *map(scaled, changes)]).mean(axis=2)
    moves = (np.array(means) - base).reshape(len(CONSTANTS), -1)
    rows = [(name, *row) for name, row in zip(CONSTANTS, moves, strict=True)]
    headers = [f"{name} ×{factor}" for factor in (0.75, 1.25) for name in sets]
    print(tabulate(rows, ["Change in J&F", *headers], "github", floatfmt="+.2f"))
    print(f"Defaults: {base.round(2)}. Worst change: {moves.min():+.2f}.")


def show_cross_validation(
    cases: list[list[Case]], sets: list[str], trials: int, spread: float
) -> None:
    """Each video is scored with the random setting that is best on all the others."""
    factors = spread ** np.random.default_rng(0).uniform(-1, 1, (trials, len(CONSTANTS)))
    settings = [scaled(dict(zip(CONSTANTS, row, strict=True))) for row in factors.tolist()]
    table = evaluate(cases, settings)
    video_of = np.repeat(range(len(cases[0])), [len(case.truth.objects) for case in cases[0]])
    held_out = np.zeros(table.shape[1:])
    for video in range(len(cases[0])):
        best = table[:, :, video_of != video].mean(axis=(1, 2)).argmax()
        held_out[:, video_of == video] = table[best][:, video_of == video]
    means = table.mean(axis=2)
    rows = [
        ("Leave one video out", *held_out.mean(axis=1)),
        ("Best setting", *means[means.sum(axis=1).argmax()]),
        ("Median setting", *np.median(means, axis=0)),
        ("Worst setting", *means[means.sum(axis=1).argmin()]),
    ]
    print(tabulate(rows, ["J&F", *sets], "github", floatfmt=".2f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["cliffs", "cross-validate"])
    parser.add_argument("root", type=Path, help="a folder laid out as DAVIS")
    parser.add_argument("proposals", type=Path, nargs="+", help="folders of a tracker's masks")
    parser.add_argument("--trials", type=int, default=40, help="random settings to choose among")
    parser.add_argument("--spread", type=float, default=2, help="largest factor on a constant")
    arguments = parser.parse_args()

    videos = open_davis(Davis17Val(root=arguments.root), "unsupervised").videos
    with_truth = [(video, truth) for video in videos if (truth := video.read_truth())]
    cases = [[Case(*pair, folder) for pair in with_truth] for folder in arguments.proposals]
    sets = [folder.name for folder in arguments.proposals]
    if arguments.check == "cliffs":
        show_cliffs(cases, sets)
    else:
        show_cross_validation(cases, sets, arguments.trials, arguments.spread)


if __name__ == "__main__":
    main()
