"""`scores.json` with the two CSVs of the official evaluator, and `comparison.json`."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from pathlib import Path
from statistics import fmean

from deva_ftio.core.truth import Task
from deva_ftio.io.video import Dataset
from deva_ftio.outputs.csvs import write_csv
from deva_ftio.outputs.jsons import write_json
from deva_ftio.scoring.comparison import Comparison
from deva_ftio.scoring.results import ObjectScore, Scores

COMPARISON = "comparison.json"

_GLOBAL_HEADER = ("J&F-Mean", "J-Mean", "J-Recall", "J-Decay", "F-Mean", "F-Recall", "F-Decay")


def score_files(dataset: Dataset) -> tuple[str, str, str]:
    split = dataset.split
    return "scores.json", f"global_results-{split}.csv", f"per-sequence_results-{split}.csv"


def by_name(scores: Scores, dataset: Dataset) -> dict[str, ObjectScore]:
    """On DAVIS, under the names and in the order that the official evaluator gives them."""
    if not dataset.is_davis:
        return {one.name: one for one in scores.objects}
    order = {video.name: place for place, video in enumerate(dataset.videos)}
    objects = sorted(scores.objects, key=lambda one: (order[one.video], one.place))
    return {one.official_name: one for one in objects}


def write_scores(folder: Path, scores: Scores, dataset: Dataset, task: Task) -> None:
    json_file, global_file, sequence_file = (folder / name for name in score_files(dataset))
    write_json(json_file, _record(scores, dataset, task))
    named = by_name(scores, dataset)
    overall = _official(scores.j_and_f, *astuple(scores.j), *astuple(scores.f))
    write_csv(global_file, _GLOBAL_HEADER, [overall])
    rows = ([name, *_official(one.j.mean, one.f.mean)] for name, one in named.items())
    write_csv(sequence_file, ("Sequence", "J-Mean", "F-Mean"), rows)


def write_comparison(
    folder: Path,
    runs: Sequence[tuple[Path, Scores]],
    comparisons: Sequence[Comparison],
    dataset: Dataset,
    task: Task,
) -> None:
    """`comparisons` are of each later run with the first."""
    differences = [
        {
            "results": path,
            "baseline": runs[0][0],
            "difference": comparison.difference.mean,
            "interval": comparison.difference.interval,
            "gained": [asdict(one) | {"difference": one.difference} for one in comparison.gained],
            "lost": [asdict(one) | {"difference": one.difference} for one in comparison.lost],
        }
        for (path, _), comparison in zip(runs[1:], comparisons, strict=True)
    ]
    records = [{"results": path, **_record(scores, dataset, task)} for path, scores in runs]
    write_json(folder / COMPARISON, {"runs": records, "differences": differences})


def seen_and_unseen(scores: Scores, dataset: Dataset) -> dict[str, float]:
    """LVOS's headline gives equal weight to the classes that its training split has and lacks."""
    groups = {
        name: Scores(tuple(o for o in scores.objects if (o.video in dataset.unseen) == is_unseen))
        for name, is_unseen in (("seen", False), ("unseen", True))
    }
    if not all(group.objects for group in groups.values()):
        return {}
    figures = {f"J&F_{name}": group.j_and_f for name, group in groups.items()}
    return figures | {"J&F_seen_and_unseen": fmean(figures.values())}


def _record(scores: Scores, dataset: Dataset, task: Task) -> dict[str, object]:
    videos = list(scores.foreground_ious)
    return {
        **_figures(scores),
        **seen_and_unseen(scores, dataset),
        "foreground_iou": scores.foreground_iou,
        "dataset": dataset.name,
        "task": task,
        "subset": len(videos) < dataset.listed,
        "videos": videos,
        "objects": {
            name: {**_figures(one), "video": one.video, "truth_id": one.id, "id": one.proposal}
            for name, one in by_name(scores, dataset).items()
        },
    }


def _figures(scores: Scores | ObjectScore) -> dict[str, float]:
    j, f = scores.j, scores.f
    means = {"J&F": scores.j_and_f, "J": j.mean, "F": f.mean}
    return means | {
        "J_recall": j.recall,
        "J_decay": j.decay,
        "F_recall": f.recall,
        "F_decay": f.decay,
    }


def _official(*percentages: float) -> list[str]:
    return [f"{value / 100:.3f}" for value in percentages]
