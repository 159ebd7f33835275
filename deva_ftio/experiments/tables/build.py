"""From the runs of the experiments to the tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from deva_ftio.experiments.tables import published
from deva_ftio.experiments.tables.rows import ABLATIONS, LINKING_ABLATIONS, METHODS
from deva_ftio.io.video import Dataset
from deva_ftio.outputs.scores import by_name
from deva_ftio.scoring.bootstrap import paired_difference
from deva_ftio.scoring.results import Scores

Cell = str | float | None


@dataclass(frozen=True)
class Measured:
    scores: Scores | None
    seconds_a_frame: dict[str, float]  # by step


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    decimals: int = 2


def heading(
    dataset: Dataset, source: str, changes: Mapping[str, str], *, is_papers_source: bool
) -> str:
    """What all rows share: the data, and the settings that the user changed."""
    videos = len(dataset.videos)
    what = f"{videos} video{'s' * (videos != 1)} of {dataset.name}, source={source}"
    what += "".join(f", {key}={value}" for key, value in changes.items())
    if dataset.split in published.METHODS and videos == published.VIDEOS and is_papers_source:
        return f"The paper's data: {what}"
    return f"Not the paper's data, and not comparable with its figures: {what}"


def make_tables(runs: Mapping[str, Measured], dataset: Dataset, limit: int) -> list[Table]:
    """The tables whose rows are in `runs`. `limit` is the most objects that a method keeps."""
    split = dataset.split if dataset.split in published.METHODS else "val"
    titles = {name: title.format(limit=limit) for name, title in METHODS.items()}
    tables = [_methods(runs, titles, split)]
    if (before := runs["os"].scores) and (after := runs["ftio"].scores):
        tables += [_objects(before, after, dataset), _ablations(runs)]
    tables.append(_times(runs, titles, split))
    if LINKING_ABLATIONS.keys() <= runs.keys():
        tables.append(_linking(runs))
    return tables


def _figures(run: Measured) -> list[Cell]:
    return list(run.scores.headline().values()) if run.scores else [None] * 3


def _against(run: Measured, baseline: Measured) -> list[Cell]:
    if not (run.scores and baseline.scores) or run is baseline:
        return [None, None]
    difference = paired_difference(run.scores, baseline.scores)
    interval = difference.interval and "[{:+.2f}, {:+.2f}]".format(*difference.interval)
    return [difference.mean, interval]


def _methods(runs: Mapping[str, Measured], titles: Mapping[str, str], split: str) -> Table:
    baselines = {"first20": "deva_cut", "os": "deva_cut", "ftio": "os", "ftio_plus": "ftio"}
    rows = [
        [
            title,
            *_figures(runs[name]),
            *published.METHODS[split].get(name, [None] * 3),
            titles.get(baselines.get(name, "")),
            *_against(runs[name], runs[baselines.get(name, name)]),
        ]
        for name, title in titles.items()
    ]
    header = ("Method", "J&F", "J", "F", "Paper J&F", "Paper J", "Paper F")
    return Table("table1", "Table 1: methods", (*header, "Against", "ΔJ&F", "95 % interval"), rows)


def _objects(before: Scores, after: Scores, dataset: Dataset) -> Table:
    # Other truth has other objects, even under the same names.
    papers = (
        published.OBJECTS if (dataset.split, dataset.listed) == ("val", published.VIDEOS) else {}
    )
    rows: list[list[Cell]] = []
    earlier = {one.name: one for one in before.objects}
    for name, new in by_name(after, dataset).items():
        old = earlier[new.name]
        effect = (new.j.mean - old.j.mean, new.f.mean - old.f.mean)
        if max(map(abs, effect)) >= 1 or name in papers:
            figures = (new.j.mean, new.f.mean, old.j.mean, old.f.mean, *effect)
            rows.append([name, *figures, *papers.get(name, [None] * 2)])
    header = ("Object", "OS+TC J", "OS+TC F", "OS J", "OS F", "ΔJ", "ΔF", "Paper ΔJ", "Paper ΔF")
    return Table(
        "table2", "Table 2: objects that consistency changes by 1 or more", header, rows, 1
    )


def _ablations(runs: Mapping[str, Measured]) -> Table:
    rows = [
        [
            title,
            *_figures(runs[name]),
            *published.ABLATIONS[name],
            *_against(runs[name], runs["ftio"]),
        ]
        for name, title in ABLATIONS.items()
    ]
    header = ("Test", "J&F", "J", "F", "Paper J&F", "Paper J", "Paper F")
    return Table("table3", "Table 3: ablations", (*header, "ΔJ&F to FTIO", "95 % interval"), rows)


def _times(runs: Mapping[str, Measured], titles: Mapping[str, str], split: str) -> Table:
    papers = published.SECONDS[split]
    rows: list[list[Cell]] = [
        [
            "Source: tracking, or reading masks",
            runs["os"].seconds_a_frame["source"],
            papers["source"],
        ]
    ]
    for name, title in titles.items():
        seconds = runs[name].seconds_a_frame
        rows.append([title, seconds["method"] + seconds["writing"], papers.get(name)])
    title = "Table 4: seconds a frame in one worker, uncached; methods include writing the masks"
    return Table("table4", title, ("Step", "Seconds", "Paper seconds"), rows, 4)


def _linking(runs: Mapping[str, Measured]) -> Table:
    rows = [
        [title, *_figures(runs[name]), *_against(runs[name], runs["ftio_plus"])]
        for name, title in {"ftio_plus": "ftio_plus", **LINKING_ABLATIONS}.items()
    ]
    header = ("Test", "J&F", "J", "F", "ΔJ&F to ftio_plus", "95 % interval")
    return Table(
        "table5", "Table 5: ablations of ftio_plus, which is not in the paper", header, rows
    )
