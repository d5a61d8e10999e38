"""Which worker runs which part of a shared study. PostgreSQL frees a dead worker's locks by itself."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import Engine, func, select

T = TypeVar("T")

SECONDS_BETWEEN_LOOKS = 1


@contextmanager
def claim(engine: Engine, name: str) -> Iterator[bool]:
    """Yield whether no other worker holds `name`. A study in SQLite has one worker."""
    if engine.dialect.name != "postgresql":
        yield True
        return
    key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            yield bool(connection.scalar(select(func.pg_try_advisory_lock(key))))
        finally:
            connection.invalidate()  # The lock ends with its connection.


def share_out(
    engine: Engine, name: str, jobs: Sequence[T], is_done: Callable[[T], bool], do: Callable[[T], None]
) -> None:
    """Return when every job is done, by this worker or by another."""
    while waiting := [job for job in jobs if not is_done(job)]:
        for job in waiting:
            with claim(engine, f"{name} {job}") as ours:
                if ours and not is_done(job):
                    do(job)
                    break
        else:
            time.sleep(SECONDS_BETWEEN_LOOKS)
