"""`deva-ftio-score`: score folders or zips of results, and compare them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from deva_ftio.cli.app import launch
from deva_ftio.cli.printing import print_table
from deva_ftio.io.video import Dataset
from deva_ftio.outputs.scores import COMPARISON, by_name, seen_and_unseen
from deva_ftio.pipeline.scoring import ScoredRuns, ScoreSettings, score_results
from deva_ftio.scoring.comparison import Comparison
from deva_ftio.scoring.results import ObjectScore, Scores


def main() -> None:
    launch("score", ScoreSettings, _score)


def _score(settings: ScoreSettings, out: Path) -> None:
    scored = score_results(settings, out)
    dataset = scored.dataset
    if scored.comparisons:
        _print_runs(list(map(_as_typed, settings.result_paths)), scored)
    else:
        _print_objects(scored.scores[0], dataset)
    if dataset.name == "lvos" and not dataset.unseen:
        print(
            "These are means over objects. For LVOS's own mean of seen and unseen classes, copy "
            f"its toolkit's unseen_videos.txt into {dataset.inputs[0]}."
        )
    if dataset.is_subset:
        print(f"A subset: {len(dataset.videos)} of the {dataset.listed} videos of {dataset.name}.")
    print(f"Scores ({scored.task}): {out / COMPARISON if scored.comparisons else out}")


def _print_objects(scores: Scores, dataset: Dataset) -> None:
    named: dict[str, ObjectScore | Scores] = {**by_name(scores, dataset), "mean": scores}
    print_table(
        ("object", "J&F", "J", "J recall", "J decay", "F", "F recall", "F decay"),
        (
            (name, one.j_and_f, *vars(one.j).values(), *vars(one.f).values())
            for name, one in named.items()
        ),
    )
    print(f"Foreground IoU: {scores.foreground_iou:.2f}")
    for name, value in seen_and_unseen(scores, dataset).items():
        print(f"{name}: {value:.2f}")


def _print_runs(names: Sequence[str], scored: ScoredRuns) -> None:
    print_table(
        ("results", "J&F", "J", "F", "foreground IoU"),
        (
            (name, *scores.headline().values(), scores.foreground_iou)
            for name, scores in zip(names, scored.scores, strict=True)
        ),
    )
    for name, comparison in zip(names[1:], scored.comparisons, strict=True):
        _print_comparison(f"{name} against {names[0]}", comparison)


def _print_comparison(title: str, comparison: Comparison) -> None:
    mean, interval = comparison.difference.mean, comparison.difference.interval
    spread = "one video gives no interval"
    if interval:
        spread = "95 % interval over videos {:+.2f} to {:+.2f}".format(*interval)
    print(f"{title}: {mean:+.2f} J&F ({spread})\n")
    for heading, changes in (("gained most", comparison.gained), ("lost most", comparison.lost)):
        rows = [(f"{c.video}_{c.truth_id}", c.before, c.after, c.difference) for c in changes]
        if rows:
            print_table((heading, "before", "after", "difference"), rows)


def _as_typed(path: Path) -> str:
    with suppress(ValueError):
        path = path.relative_to(Path.cwd())
    return str(path)
