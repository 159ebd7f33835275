"""What was found, in words."""

import re
from collections import Counter
from collections.abc import Iterable

_PLURALS = {"person": "people", "mouse": "mice", "knife": "knives", "sheep": "sheep"}
_PLURALS |= {name: name for name in ("skis", "scissors", "broccoli", "fish")}


def counted_classes(classes: Iterable[str | None]) -> str:
    """Such as "2 people, 1 horse, 1 other object", the most frequent first."""
    counts = Counter(classes)
    unnamed = counts.pop(None, 0)
    parts = [_counted(name, count) for name, count in counts.most_common() if name]
    if unnamed:
        parts.append(_counted("other object" if parts else "object", unnamed))
    return ", ".join(parts) or "no objects"


def _counted(noun: str, count: int) -> str:
    regular = noun + ("es" if re.search(r"(s|x|ch|sh)$", noun) else "s")
    return f"{count} {noun if count == 1 else _PLURALS.get(noun, regular)}"
