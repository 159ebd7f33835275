"""The `out` folder: results arrive together, and replace only what we wrote there ourselves."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import FtioError
from deva_ftio.io.files import write_atomically

# Each kind of command keeps a ledger of its own, and so never removes what another one wrote.
RUN, SWEEP, TABLES = "run", "sweep", "tables"

_PRIVATE = ".deva_ftio"
_VOUCH_FOR_THE_REST = ("submission.zip", "scores.json", "run.json")


class _Ledger(msgspec.Struct):
    """What was written: each file with the digests that it may have, and the runs in subfolders."""

    files: dict[str, list[str]] = {}
    nested: list[str] = []


class OutFolder:
    """Write everything under `staging`, then `publish`. Get one from `open_out`."""

    def __init__(self, path: Path, kind: str, inputs: Iterable[Path]) -> None:
        self.path = path
        self.staging = path / _PRIVATE / "staging"
        self.scratch = path / _PRIVATE / "scratch"  # for what is not to be published
        self.earlier = path / _PRIVATE / "earlier"  # for results that a later run displaced
        self._inputs = list(inputs)
        self._ledger_file = path / _PRIVATE / f"{kind}.json"
        self._ledger = _read_ledger(self._ledger_file)

    def claim(self, names: Iterable[str]) -> None:
        """Refuse, before the work is done, if writing these would harm a file that is not ours."""
        names = list(dict.fromkeys(names))  # each video names the exports that all share
        self._refuse_inputs(names)
        for name in names:
            if os.path.lexists(f"{self.path}/{name}") and not self._is_ours(name):
                raise FtioError(
                    f"{self.path / name} is in the way, and is not as an earlier run of this "
                    "command left it; move it, or choose another out."
                )

    def reserve(self, nested: Iterable[str]) -> None:
        """Note the subfolders that will hold runs, so that they are found even if we are killed."""
        self._save(_Ledger(self._ledger.files, sorted({*self._ledger.nested, *nested})))

    def is_intact(self) -> bool:
        return bool(self._ledger.files) and not self.changed()

    def changed(self) -> list[str]:
        """The published files that have since been edited or removed."""
        return [name for name in self._ledger.files if not self._is_ours(name)]

    def published(self) -> list[str]:
        """The files that the earlier run of this kind left."""
        return list(self._ledger.files)

    def publish(
        self,
        nested: Iterable[str] = (),
        *,
        keep: Callable[[str], bool] = lambda name: False,
        set_aside: Callable[[str], bool] = lambda name: False,
    ) -> None:
        """Replace the earlier run by what is staged, keeping the runs in the folders `nested`.

        Earlier files for which `keep` holds stay, and those for `set_aside` move to `earlier`.
        """
        staged = {
            name: [digest_of_files([f"{self.staging}/{name}"])] for name in _walk(self.staging)
        }
        self.claim(staged)
        old = self._ledger
        kept = {name: old.files[name] for name in old.files.keys() - staged.keys() if keep(name)}
        new = _Ledger(kept | staged, list(nested))
        # Until the last line, either run's files may be found here, and both count as ours.
        both = {name: old.files.get(name, []) + staged.get(name, []) for name in old.files | staged}
        self._save(_Ledger(both, old.nested + new.nested))
        self._remove(old.files.keys() - kept.keys(), set_aside)
        self._remove_runs(set(old.nested).difference(new.nested))
        _move(sorted(staged, key=_arrival), self.staging, self.path)
        self._save(new)

    def check_replaceable(self) -> None:
        self._refuse_inputs([*self._ledger.files, *self._ledger.nested])

    def _refuse_inputs(self, names: list[str]) -> None:
        for folder in {name.rpartition("/")[0] or name for name in names}:
            refuse_inside(self.path / folder, self._inputs, "out")

    def _remove(self, files: Iterable[str], set_aside: Callable[[str], bool]) -> None:
        names = [name for name in sorted(files, key=_arrival, reverse=True) if self._is_ours(name)]
        for name in names:
            if set_aside(name):
                _move([name], self.path, self.earlier)
            else:
                (self.path / name).unlink()
        for folder in sorted(
            {up for one in _folders(names) for up in (Path(one), *Path(one).parents) if up.name},
            reverse=True,
        ):
            with suppress(OSError):  # it holds files of the user's
                (self.path / folder).rmdir()

    def _remove_runs(self, nested: Iterable[str]) -> None:
        """Set aside the jobs that this sweep did not run, or that failed this time."""
        for name in filter(_stays_inside, nested):
            if (self.path / name / _PRIVATE).is_dir():
                with open_out(self.path / name, RUN, self._inputs) as run:
                    run.earlier = self.earlier / name
                    shutil.rmtree(run.earlier, ignore_errors=True)
                    run.publish(set_aside=lambda name: True)
                shutil.rmtree(run.path / _PRIVATE)
                with suppress(OSError):
                    run.path.rmdir()

    def _is_ours(self, name: str) -> bool:
        file = f"{self.path}/{name}"
        digests = self._ledger.files.get(name, [])
        is_there = bool(digests) and _stays_inside(name) and os.path.isfile(file)  # noqa: PTH113
        return is_there and digest_of_files([file]) in digests

    def _save(self, ledger: _Ledger) -> None:
        write_atomically(self._ledger_file, msgspec.json.encode(ledger))
        self._ledger = ledger


@contextmanager
def open_out(path: Path, kind: str, inputs: Iterable[Path]) -> Iterator[OutFolder]:
    """Lock `path` for one run. Publishing there replaces the earlier run of the same `kind`."""
    inputs = list(inputs)
    refuse_inside(path, inputs, "out")
    (path / _PRIVATE).mkdir(parents=True, exist_ok=True)
    try:
        # The wait lets the workers of a killed run, which hold its lock, notice and leave.
        lock = FileLock(path / _PRIVATE / "lock").acquire(timeout=2)
    except Timeout:
        raise FtioError(f"Another run is writing to {path}; wait, or choose another out.") from None
    with lock:
        _rename_shared_ledger(path)
        out = OutFolder(path, kind, inputs)
        out.check_replaceable()
        for folder in (out.staging, out.scratch):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        try:
            yield out
        finally:
            shutil.rmtree(out.staging, ignore_errors=True)


def refuse_nested(path: Path) -> None:
    """A run in the place of a sweep's job would stand under that job's row in the table."""
    path = path.resolve()
    for parent in path.parents[:2]:
        for file in (parent / _PRIVATE).glob("*.json"):
            if path.relative_to(parent).as_posix() in _read_ledger(file).nested:
                raise FtioError(
                    f"{path} holds a job of the sweep or the tables in {parent}; "
                    "choose another out."
                )


def refuse_inside(path: Path, inputs: Iterable[Path], override: str) -> None:
    resolved = path.resolve()
    for given in inputs:
        if resolved.is_relative_to(given.resolve()):
            raise FtioError(
                f"{path} would be written, but it is or lies in the input {given}; "
                f"give {override}= another folder."
            )


def _read_ledger(file: Path) -> _Ledger:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=_Ledger)
    return _Ledger()


def _rename_shared_ledger(path: Path) -> None:
    """Format 1 kept the ledger of a sweep or of tables under a run's name."""
    file = path / _PRIVATE / f"{RUN}.json"
    if file.exists() and (nested := _read_ledger(file).nested):
        file.replace(file.with_stem(SWEEP if nested[0].isdigit() else TABLES))


def _walk(root: Path) -> Iterator[str]:
    """The files under `root`, by their paths from it. They stay text, since there are thousands."""
    for folder, _, files in os.walk(root):
        inside = Path(folder).relative_to(root).as_posix()
        yield from files if inside == "." else (f"{inside}/{file}" for file in files)


def _folders(names: Iterable[str]) -> set[str]:
    return {name.rpartition("/")[0] for name in names}


def _move(names: list[str], source: Path, target: Path) -> None:
    for folder in _folders(names):
        (target / folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.move(f"{source}/{name}", f"{target}/{name}")


def _stays_inside(name: str) -> bool:
    return not os.path.isabs(name) and ".." not in name.replace(os.sep, "/").split("/")  # noqa: PTH117


def _arrival(name: str) -> int:
    """Files that say that a run is complete come last and go first."""
    return _VOUCH_FOR_THE_REST.index(name) if name in _VOUCH_FOR_THE_REST else -1
