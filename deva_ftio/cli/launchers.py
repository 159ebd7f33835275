"""Sharing the cores among the jobs that a launcher runs at once."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from deva_ftio.core.threads import cores


@contextmanager
def cores_for_job(launcher: Any, asked: int | None, jobs: int, scratch: Path) -> Iterator[int]:
    """Give the number of cores for this job: those `asked` for, or else its fair share."""
    name = launcher._target_.rpartition(".")[2]
    if name == "SlurmLauncher":
        yield asked or launcher.cpus_per_task or 1
    elif name == "RayLauncher":
        yield asked or max(1, int(launcher.ray.remote.get("num_cpus", 1)))
    elif name in ("JoblibLauncher", "LocalLauncher"):
        at_once = launcher.get("n_jobs", -1)
        share = asked or max(1, cores() // (min(at_once, jobs) if at_once > 0 else jobs))
        with _one_of(max(1, cores() // share), scratch):
            yield share
    else:
        yield asked or cores()


@contextmanager
def _one_of(slots: int, folder: Path) -> Iterator[None]:
    """Wait for a free slot: submitit_local starts all jobs together, however many there are."""
    for slot in itertools.cycle(range(slots)):
        lock = FileLock(folder / f"slot-{slot}")
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
        time.sleep(0.2 / slots)
    try:
        yield
    finally:
        lock.release()
