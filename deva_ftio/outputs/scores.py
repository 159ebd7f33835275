"""`scores.json`, and the two CSVs of the official evaluator."""

from dataclasses import astuple
from pathlib import Path

from deva_ftio.core.truth import Task
from deva_ftio.io.video import Dataset
from deva_ftio.outputs.csvs import write_csv
from deva_ftio.outputs.jsons import write_json
from deva_ftio.scoring.results import ObjectScore, Scores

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
    videos = list(scores.foreground_ious or dict.fromkeys(one.video for one in scores.objects))
    named = by_name(scores, dataset)
    write_json(
        json_file,
        {
            **_figures(scores),
            "foreground_iou": scores.foreground_iou if scores.foreground_ious else None,
            "dataset": dataset.name,
            "task": task,
            "subset": len(videos) < dataset.listed,
            "videos": videos,
            "objects": {
                name: {**_figures(one), "video": one.video, "truth_id": one.id, "id": one.proposal}
                for name, one in named.items()
            },
        },
    )
    overall = _official(scores.j_and_f, *astuple(scores.j), *astuple(scores.f))
    write_csv(global_file, _GLOBAL_HEADER, [overall])
    rows = ([name, *_official(one.j.mean, one.f.mean)] for name, one in named.items())
    write_csv(sequence_file, ("Sequence", "J-Mean", "F-Mean"), rows)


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
