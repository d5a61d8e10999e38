"""Results of per-scan work, kept by content hash, so that new scans cost only their own work."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path


class WorkCache:
    """Bytes by key, for many threads. A change to the code that made them starts the cache afresh."""

    def __init__(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{name}-{_code_version()}.sqlite"
        for stale in folder.glob(f"{name}-*"):
            if not stale.name.startswith(path.name):
                stale.unlink(missing_ok=True)
        self._lock = threading.Lock()
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self._database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, result BLOB NOT NULL)"
        )
        self.computed = 0

    def fetch(self, key: str, compute: Callable[[], bytes]) -> bytes:
        with self._lock:
            row = self._database.execute("SELECT result FROM work WHERE key = ?", (key,)).fetchone()
        if row:
            return bytes(row[0])
        result = compute()
        with self._lock:
            self._database.execute("INSERT OR REPLACE INTO work VALUES (?, ?)", (key, result))
            self.computed += 1
        return result

    def close(self) -> None:
        self._database.close()


def _code_version() -> str:
    here = Path(__file__).parent
    sources = [here / name for name in ("decoding.py", "crop.py", "palette.py", "measuring.py")]
    digest = hashlib.sha256(f"{version('pillow')} {version('opencv-python-headless')}".encode())
    for path in [*sources, *sorted(here.glob("twins/*.py"))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
