"""Running a job on each video: here, or in worker processes. One that fails stops no other.

Each worker has a pipe of its own, which only the calling thread reads. So a worker can be killed
at any moment, even halfway through a message, which would hang the standard library's pools.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np

from deva_ftio.core.errors import FtioError, describe
from deva_ftio.core.settings import as_text
from deva_ftio.core.threads import set_thread_budget, thread_budget

Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    message: str

    def throw(self) -> NoReturn:
        raise FtioError(self.message)


Call = tuple[str, Callable[[], Result]]  # a video's name, and its job, which must pickle

_idle: "list[_Worker[Any]] | None" = None  # between runs, while `keeping_workers`


def prepare_process(threads: int) -> None:
    """Set this process up for work on frames."""
    set_thread_budget(threads)
    # glibc hands each freed frame back to the system, and faulting it in again costs a quarter of
    # a run. Freeing one block just under 32 MB makes it keep them: see M_MMAP_THRESHOLD in mallopt.
    np.empty(31 << 20, np.uint8)


def attempt(job: Callable[[], Result]) -> Result | Failure:
    try:
        return job()
    except (FtioError, OSError, MemoryError) as error:
        return Failure(as_text(describe(error)))


def run_here(calls: Iterable[Call[Result]], threads: int) -> Iterator[tuple[str, Result | Failure]]:
    prepare_process(threads)
    return ((name, attempt(job)) for name, job in calls)


def run_in_workers(
    calls: Iterable[Call[Result]], videos: int, budget: int
) -> Iterator[tuple[str, Result | Failure]]:
    """Results as they finish, on `budget` cores in all. `calls` is drawn on only as needed."""
    processes = min(videos, budget)
    if processes == 1:
        yield from run_here(calls, budget)
        return
    lost = yield from _run_pool(calls, processes, budget // processes)
    for name, job in lost:  # Alone, a job has all of the memory.
        if (yield from _run_pool([(name, job)], 1, budget)):
            yield name, Failure("Its worker died, perhaps for want of memory; try workers=1.")


@contextmanager
def keeping_workers() -> Iterator[None]:
    """Let runs pass their workers on. New ones would import and claim their memory again."""
    global _idle
    idle = _idle = []
    try:
        yield
    finally:
        _idle = None
        for worker in idle:
            worker.stop()


def _idle_or_new(threads: int) -> "_Worker[Any]":
    while _idle:
        if (worker := _idle.pop()).threads == threads:
            return worker
        worker.stop()
    return _Worker(threads)


def _run_pool(
    calls: Iterable[Call[Result]], processes: int, threads: int
) -> Generator[tuple[str, Result | Failure], None, list[Call[Result]]]:
    """Yield the results, and return the calls whose workers died."""
    workers: list[_Worker[Result]] = []
    lost: list[Call[Result]] = []

    def collect() -> Iterator[tuple[str, Result | Failure]]:
        for pipe in wait([worker.pipe for worker in workers if worker.call]):
            worker = next(worker for worker in workers if worker.pipe is pipe)
            call = worker.call
            assert call is not None
            try:
                result = worker.receive()
            except (EOFError, OSError):
                lost.append(call)
                workers.remove(worker)
                worker.stop()
            else:
                yield call[0], result

    try:
        for call in calls:
            if len(workers) == processes and all(worker.call for worker in workers):
                yield from collect()
            if all(worker.call for worker in workers):
                with _ctrl_c_deferred():
                    workers.append(_idle_or_new(threads))
            next(worker for worker in workers if not worker.call).send(call)
        while any(worker.call for worker in workers):
            yield from collect()
        while workers and _idle is not None:
            _idle.append(workers.pop())
    finally:
        for worker in workers:
            worker.stop()
    return lost


class _Worker(Generic[Result]):
    def __init__(self, threads: int) -> None:
        # Forking starts in no time, but a copy of torch's, Ray's or a server's threads would hang.
        has_threads = {"torch", "ray", "uvicorn"} & sys.modules.keys()
        would_fork = multiprocessing.get_start_method() == "fork"
        context: Any = multiprocessing.get_context("spawn" if has_threads and would_fork else None)
        self.threads = threads
        self.call: Call[Result] | None = None  # that it is busy with
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, threads), daemon=True)
        budget = thread_budget()
        set_thread_budget(1)  # ends OpenCV's threads, which a fork would not copy
        try:
            self._process.start()
        finally:
            far_end.close()
            set_thread_budget(budget)

    def send(self, call: Call[Result]) -> None:
        self.call = call
        with suppress(OSError):  # it has died, which `receive` will report
            self.pipe.send(call[1])

    def receive(self) -> Result | Failure:
        self.call = None
        result, trace = self.pipe.recv()
        if trace:
            raise RuntimeError(f"A worker failed.\n{trace}")
        return result

    def stop(self) -> None:
        if self._process.is_alive():  # joblib's kind of process has no `kill`
            os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.join()
        self.pipe.close()


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """So that no worker is interrupted before it ignores Ctrl-C, or before it is on our list."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    prepare_process(threads)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            job = pipe.recv()
            try:
                pipe.send((attempt(job), None))
            except Exception:
                pipe.send((None, traceback.format_exc()))


def _die_with_parent() -> None:
    # The workers of a joblib job have no handle on it.
    if (parent := multiprocessing.parent_process()) and parent.sentinel is not None:
        parent.join()
        os._exit(1)
