"""Sharing the cores and the memory among the jobs that a launcher runs at once."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from deva_ftio.core.threads import cores

_NETWORK_BYTES = 3e9  # the peak of a job that runs a network
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def networks_that_fit() -> int:
    """How many jobs with a network this machine's free memory, or its container's, has room for."""
    import psutil

    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # there is no container, or it has no limit
        free = min(free, int(_CGROUP_LIMIT.read_text()))
    return max(1, int(free // _NETWORK_BYTES))


@contextmanager
def cores_for_job(launcher: Any, asked: int | None, jobs: int, scratch: Path) -> Iterator[int]:
    """Give the number of cores for this job: those `asked` for, or else its fair share.

    On one machine, no more than `jobs` run at once.
    """
    name = launcher._target_.rpartition(".")[2]
    if name == "SlurmLauncher":
        yield asked or launcher.cpus_per_task or 1
    elif name == "RayLauncher":
        yield asked or max(1, int(launcher.ray.remote.get("num_cpus", 1)))
    elif name in ("JoblibLauncher", "LocalLauncher"):
        at_once = min(jobs, limit) if (limit := launcher.get("n_jobs", -1)) > 0 else jobs
        share = asked or max(1, cores() // at_once)
        with _one_of(min(at_once, max(1, cores() // share)), scratch):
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
