"""Per-scan work on every core. Threads suffice, as Pillow, OpenCV and hashlib release the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .progress import track

T = TypeVar("T")
R = TypeVar("R")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(work: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
    """Yield `work(item)` in order, with progress, and with few results in memory at once."""
    return track(_results(work, items), label, len(items))


def _results(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    workers = min(core_count(), 16)
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
