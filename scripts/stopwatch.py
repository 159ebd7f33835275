"""Timing whole commands side by side, for the benchmarks. Needs a Unix."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[object]


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


def python(code: str, *arguments: object) -> Command:
    return [sys.executable, "-c", code, *arguments]


def ours(program: str, *overrides: object) -> Command:
    return [Path(sys.executable).with_name(program), *overrides]


def floor(masks: Path, frames: Path | None = None) -> Command:
    return [sys.executable, Path(__file__).with_name("floor.py"), masks, *filter(None, [frames])]


def race(commands: Mapping[str, Command], repeats: int) -> dict[str, Timing]:
    """The median of each command. They take turns, so that all meet the same machine."""
    rounds = [{name: once(command) for name, command in commands.items()} for _ in range(repeats)]
    return {
        name: Timing(*map(statistics.median, zip(*(one[name] for one in rounds), strict=True)))
        for name in commands
    }


def once(command: Command) -> Timing:
    """Run in a new, empty folder, so that relative paths start cold."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=output, stderr=output
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()}")
    return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def show(title: str, timings: Mapping[str, Timing]) -> None:
    """Each command's time, and its ratio to the first."""
    base = next(iter(timings.values())).seconds
    print(f"\n{title}")
    for name, (seconds, megabytes) in timings.items():
        ratio = (
            f"{seconds / base:.2f}× as long"
            if seconds >= base
            else f"{base / seconds:.2f}× as fast"
        )
        print(f"  {name:<44} {seconds:8.2f} s {megabytes:6.0f} MB  {ratio}", flush=True)
