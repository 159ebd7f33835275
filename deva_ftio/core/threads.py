"""Threads within one video, for work that releases the GIL: decoding, encoding and flow."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_budget() -> int:
    """The cores that this process may use. OpenCV keeps the number, since it must obey it too."""
    return max(1, cv2.getNumThreads())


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
