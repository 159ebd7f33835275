"""The error that users can act on."""

from importlib.util import find_spec


class FtioError(ValueError):
    """Bad input or set-up. The message names the cause and the remedy; commands print it alone."""


def missing_extra(extra: str, *modules: str) -> list[str]:
    """Say how to install `extra` if one of its `modules` is absent; otherwise say nothing."""
    absent = [module for module in modules if find_spec(module) is None]
    if not absent:
        return []
    return [f'{", ".join(absent)} not installed: in the checkout, run pip install ".[{extra}]"']


def refuse_if(problems: list[str]) -> None:
    """Raise one error that lists all `problems`, so that they can be mended in one go."""
    if len(problems) > 1:
        raise FtioError("\n  - ".join([f"{len(problems)} things to mend first:", *problems]))
    if problems:
        raise FtioError(problems[0])
