"""Results of per-scan work, kept by content hash, so that new scans cost only their own work."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from ..cluster import map_scans
from ..fingerprints import fingerprint
from ..parallel import batched

T = TypeVar("T")

KEYS_AT_ONCE = 8192


class WorkCache:
    """Bytes by key. A change to the code that made them starts the cache afresh.

    Only the process that owns it reads and writes it, as SQLite is not safe on a shared file system.
    """

    def __init__(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{name}-{_code_version()}.sqlite"
        for stale in folder.glob(f"{name}-*"):
            if not stale.name.startswith(path.name):
                stale.unlink(missing_ok=True)
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, result BLOB NOT NULL)"
        )
        self.computed = 0

    def fetch_all(
        self, jobs: Iterable[tuple[str, T]], compute: Callable[[Any], bytes], load: Callable[[T], Any] | None = None
    ) -> Iterator[tuple[T, bytes]]:
        """Each job with its result, in order. A new key's comes from `compute`, which gets the job or `load(job)`."""
        for chunk in batched(jobs, KEYS_AT_ONCE):
            new = {key: job for key, job in chunk if not self._row("1", key)}
            results = map_scans(compute, map(load, list(new.values())) if load else list(new.values()))
            for key, job in chunk:
                if key in new:
                    del new[key]
                    self._database.execute("INSERT OR REPLACE INTO work VALUES (?, ?)", (key, next(results)))
                    self.computed += 1
                yield job, self.get(key)

    def get(self, key: str) -> bytes:
        return bytes(self._row("result", key)[0])

    def close(self) -> None:
        self._database.close()

    def _row(self, column: str, key: str) -> Any:
        return self._database.execute(f"SELECT {column} FROM work WHERE key = ?", (key,)).fetchone()


def _code_version() -> str:
    here = Path(__file__).parent
    sources = [here / name for name in ("decoding.py", "crop.py", "palette.py", "measuring.py")]
    libraries = f"{version('pillow')} {version('opencv-python-headless')}"
    return fingerprint([*sources, *sorted(here.glob("twins/*.py"))], libraries)
