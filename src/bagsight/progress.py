"""Messages and progress, on standard error: a bar in a terminal, plain lines anywhere else."""

import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")

SECONDS_BETWEEN_LINES = 15.0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"Warning: {message}")


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield the items, and show how many are done and how long the rest will take."""
    return _with_bar(items, label, total) if sys.stderr.isatty() else _with_lines(items, label, total)


def _with_bar(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    from rich import get_console, progress, reconfigure

    # One console for all bars, so that validation can show its own inside training's.
    if not get_console().stderr:
        reconfigure(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        "left",
    )
    with progress.Progress(*columns, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=label)


def _with_lines(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    started = last_line = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - last_line >= SECONDS_BETWEEN_LINES and done < total:
            last_line = now
            left = timedelta(seconds=round((now - started) / done * (total - done)))
            say(f"{label}: {done:,}/{total:,} ({done / total:.0%}), about {left} left")
