"""The names by which users refer to objects."""


def name_of(label: int) -> str:
    """A proposal's name. Labels follow first appearance, so it is the same in every run."""
    return f"p{label}"
