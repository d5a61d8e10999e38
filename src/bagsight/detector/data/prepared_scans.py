"""The training's scans as the network sees them, held in memory."""

from collections.abc import Iterable
from pathlib import Path

from ...parallel import in_threads
from ...scans.pixels.decoding import read_image
from ..spec import DetectorSpec
from .preprocessing import PreparedScan, prepare


class PreparedScans:
    """Decodes each scan once, as far as the room reaches."""

    def __init__(self, spec: DetectorSpec, room_gb: float = 2) -> None:
        self.spec, self._room = spec, room_gb * 1e9
        self._held: dict[Path, PreparedScan] = {}

    def get(self, path: Path) -> PreparedScan:
        if path in self._held:
            return self._held[path]
        prepared = prepare(read_image(path), self.spec)
        if (size := sum(look.pixels.nbytes for look in (prepared, *prepared.second_looks))) <= self._room:
            self._held[path] = prepared
            self._room -= size
        return prepared

    def fill(self, paths: Iterable[Path]) -> None:
        """On every core, until one does not fit."""
        lacking = [path for path in dict.fromkeys(paths) if path not in self._held]
        for path, _ in zip(lacking, in_threads(self.get, lacking), strict=True):
            if path not in self._held:
                return
