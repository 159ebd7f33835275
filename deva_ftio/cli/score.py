"""`deva-ftio-score`: score a folder or a zip of results."""

from pathlib import Path

from deva_ftio.cli.app import launch
from deva_ftio.cli.printing import print_table
from deva_ftio.outputs.scores import by_name
from deva_ftio.pipeline.scoring import ScoreSettings, score_results
from deva_ftio.scoring.results import ObjectScore, Scores


def main() -> None:
    launch("score", ScoreSettings, _score)


def _score(settings: ScoreSettings, out: Path) -> None:
    dataset, scores = score_results(settings, out)
    named: dict[str, ObjectScore | Scores] = {**by_name(scores, dataset), "mean": scores}
    print_table(
        ("object", "J&F", "J", "J recall", "J decay", "F", "F recall", "F decay"),
        (
            (name, one.j_and_f, *vars(one.j).values(), *vars(one.f).values())
            for name, one in named.items()
        ),
    )
    if dataset.is_subset:
        print(f"A subset: {len(dataset.videos)} of the {dataset.listed} videos of {dataset.name}.")
    print(f"Scores: {out}")
