"""Users' text inside an override."""

import re


def quote(text: str) -> str:
    """`text` as one string to Hydra, with no interpolation."""
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return "'" + re.sub(r"(\\*)('|$)", lambda m: m[1] * 2 + (m[2] and "\\'"), text) + "'"
