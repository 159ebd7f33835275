"""Threads within one video, for work that releases the GIL: decoding, encoding and flow."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

# OpenCV cannot hold the number for us: on macOS and Windows it reports all cores, whatever was set.
_budget: int | None = None


def cores() -> int:
    """Those that this process could use, within its affinity and its container's quota."""
    return cv2.getNumberOfCPUs()


def thread_budget() -> int:
    """The cores that this process may use: all, unless `set_thread_budget` said otherwise."""
    return _budget or cores()


def set_thread_budget(threads: int) -> None:
    global _budget
    _budget = threads
    cv2.setNumThreads(threads if threads > 1 else 0)  # 0 is the only limit that macOS obeys


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """`map` on threads, in order, and never more than a few items ahead of the consumer."""
    threads = threads or min(thread_budget(), 8)
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
