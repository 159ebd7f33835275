"""The names by which users refer to objects: p1, p2, ... and, if an edit made them, a1, a2, ..."""

import re
from dataclasses import dataclass

NAME = re.compile(r"([pa])([1-9][0-9]{0,8})")


def name_of(label: int) -> str:
    """A proposal's name. Labels follow first appearance, so it is the same in every run."""
    return f"p{label}"


@dataclass(frozen=True)
class Names:
    """The names in one video. Added objects take the labels after those of the proposals."""

    proposal_count: int

    def of(self, label: int) -> str:
        return name_of(label) if label <= self.proposal_count else f"a{label - self.proposal_count}"

    def label_of(self, name: str) -> int | None:
        """None for a proposal that the video does not have. Any added object has a label."""
        if not (match := NAME.fullmatch(name)):
            return None
        number = int(match[2])
        if match[1] == "a":
            return self.proposal_count + number
        return number if number <= self.proposal_count else None
