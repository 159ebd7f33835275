"""The error that users can act on."""

import errno
from importlib.util import find_spec


class FtioError(ValueError):
    """Bad input or set-up. The message names the cause and the remedy; commands print it alone."""


_REMEDIES = {
    errno.ENOSPC: "free some space, or write elsewhere",
    errno.EDQUOT: "free some space, or write elsewhere",
    errno.EFBIG: "raise the limit on file size, or write elsewhere",
    errno.EROFS: "choose a folder that can be written",
    errno.EACCES: "change its permissions, or choose another place",
}


def describe(error: BaseException) -> str:
    """One line for an error of ours or of the system, with the file and the remedy."""
    if isinstance(error, OSError) and error.errno:
        remedy = _REMEDIES.get(error.errno, "check the path")
        return f"{error.filename or 'A file in out'}: {error.strerror}; {remedy}."
    if isinstance(error, MemoryError):
        return "Out of memory; try workers=1, or a smaller dataset.size."
    return str(error) if isinstance(error, FtioError) else f"{type(error).__name__}: {error}"


def missing_extra(extra: str, *modules: str) -> list[str]:
    """Say how to install `extra` if one of its `modules` is absent; otherwise say nothing."""
    absent = [module for module in modules if find_spec(module) is None]
    if not absent:
        return []
    return [f'{", ".join(absent)} not installed: in the checkout, run pip install ".[{extra}]"']


def refuse_if(problems: list[str]) -> None:
    """Raise one error that lists all `problems`, so that they can be fixed in one go."""
    if len(problems) > 1:
        raise FtioError("\n  - ".join([f"{len(problems)} things to fix first:", *problems]))
    if problems:
        raise FtioError(problems[0])
