"""One run against another, object by object."""

from dataclasses import dataclass

from deva_ftio.scoring.bootstrap import Difference, paired_difference
from deva_ftio.scoring.results import Scores

_MOST_CHANGES = 5


@dataclass(frozen=True)
class Change:
    """An object's J&F in two runs."""

    video: str
    truth_id: int
    before: float
    after: float

    @property
    def difference(self) -> float:
        return self.after - self.before


@dataclass(frozen=True)
class Comparison:
    difference: Difference
    gained: tuple[Change, ...]  # most first
    lost: tuple[Change, ...]


def compare(scores: Scores, baseline: Scores) -> Comparison:
    """Objects are paired by their id in the truth, whichever proposals they were matched with."""
    before = {one.name: one.j_and_f for one in baseline.objects}
    changes = [Change(one.video, one.id, before[one.name], one.j_and_f) for one in scores.objects]
    changes.sort(key=lambda change: -abs(change.difference))
    return Comparison(
        paired_difference(scores, baseline),
        tuple(change for change in changes if change.difference > 0)[:_MOST_CHANGES],
        tuple(change for change in changes if change.difference < 0)[:_MOST_CHANGES],
    )
