"""The names by which users refer to objects: p1, p2, ... and, if an edit made them, a1, a2, ..."""

import re
from dataclasses import dataclass

from deva_ftio.core.errors import FtioError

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

    def existing(self, name: str, added: int) -> int:
        """The label of `name`, which must be a proposal or one of the first `added` objects."""
        label = self.label_of(name)
        if label is None or label > self.proposal_count + added:
            letter, last = ("a", added) if name.startswith("a") else ("p", self.proposal_count)
            kind = "objects added before this edit" if letter == "a" else "proposals"
            known = f"the {kind} end at {letter}{last}" if last else f"there are no {kind}"
            raise FtioError(f"there is no {name}; {known}.")
        return label
