"""Running a job on each video: here, or in worker processes. One that fails stops no other."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import NoReturn, TypeVar

import cv2
import numpy as np

from deva_ftio.core.errors import FtioError, describe

Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    message: str

    def throw(self) -> NoReturn:
        raise FtioError(self.message)


Call = tuple[str, Callable[[], Result]]  # a video's name, and its job, which must pickle


def cores() -> int:
    """Those that this process may use, within its affinity and its container's quota."""
    return cv2.getNumberOfCPUs()


def settle_in(threads: int) -> None:
    """Prepare this process for work on frames."""
    cv2.setNumThreads(threads)
    # glibc hands each freed frame back to the system, and faulting it in again costs a quarter of
    # a run. Freeing one block just under 32 MB makes it keep them: see M_MMAP_THRESHOLD in mallopt.
    np.empty(31 << 20, np.uint8)


def attempt(job: Callable[[], Result]) -> Result | Failure:
    try:
        return job()
    except (FtioError, OSError, MemoryError) as error:
        return Failure(describe(error))


def run_here(calls: Iterable[Call[Result]], threads: int) -> Iterator[tuple[str, Result | Failure]]:
    settle_in(threads)
    return ((name, attempt(job)) for name, job in calls)


def run_in_workers(
    calls: Iterable[Call[Result]], videos: int, budget: int
) -> Iterator[tuple[str, Result | Failure]]:
    """Results as they finish, on `budget` cores in all. `calls` is drawn on only as needed."""
    processes = min(videos, budget)
    if processes == 1:
        yield from run_here(calls, budget)
        return
    remaining = iter(calls)
    while (first := next(remaining, None)) is not None:
        lost = yield from _drain(chain([first], remaining), processes, budget // processes)
        # A worker that dies takes the pool with it. Alone, each job shows whether it was the cause.
        for name, job in lost:
            if (yield from _drain([(name, job)], 1, budget)):
                yield name, Failure("Its worker died, perhaps for want of memory; try workers=1.")


def _drain(
    calls: Iterable[Call[Result]], processes: int, threads: int
) -> Generator[tuple[str, Result | Failure], None, list[Call[Result]]]:
    """Yield the results of one pool, and return the calls that were lost if it broke."""
    running: dict[Future[Result | Failure], Call[Result]] = {}
    lost: list[Call[Result]] = []

    def collect(down_to: int) -> Iterator[tuple[str, Result | Failure]]:
        while finished := wait(
            running, None if len(running) > down_to else 0, FIRST_COMPLETED
        ).done:
            for future in finished:
                call = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    lost.append(call)
                else:
                    yield call[0], future.result()

    with _pool(processes, threads) as pool:
        for call in calls:
            try:
                running[pool.submit(attempt, call[1])] = call
            except BrokenProcessPool:
                lost.append(call)
            yield from collect(down_to=processes)
            if lost:
                break
        yield from collect(down_to=0)
    return lost


@contextmanager
def _pool(processes: int, threads: int) -> Iterator[ProcessPoolExecutor]:
    # Forking starts in no time, but a copy of torch's or Ray's threads would hang.
    has_threads = {"torch", "ray"} & sys.modules.keys()
    would_fork = multiprocessing.get_start_method() == "fork"
    context = multiprocessing.get_context("spawn" if has_threads and would_fork else None)
    before, others = cv2.getNumThreads(), set(multiprocessing.active_children())
    cv2.setNumThreads(before if has_threads else 1)
    with ProcessPoolExecutor(processes, context, _start_worker, (threads,)) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise
        finally:
            cv2.setNumThreads(before)


def _start_worker(threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    settle_in(threads)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    # The workers of a joblib job have no handle on it.
    if (parent := multiprocessing.parent_process()) and parent.sentinel is not None:
        parent.join()
        os._exit(1)
