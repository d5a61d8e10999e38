"""What a scan's pixels say by themselves. A file that the cache knows is not decoded again."""

import hashlib
import json
import socket
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ...cluster import map_scans
from ...errors import BagsightError
from ..cache import WorkCache
from ..manifest import CROP_COLUMNS
from .crop import background_colour, find_crop, whiten
from .decoding import UnreadableImage, decode_image, read_image_bytes
from .palette import colour_shares, pack_shares

Measured = tuple[PurePosixPath, dict[str, Any]]


def content_hash(data: bytes) -> str:
    """The first 32 hex digits of SHA-256."""
    return hashlib.sha256(data).hexdigest()[:32]


def pixel_hash(rgb: np.ndarray) -> str:
    return content_hash(str(rgb.shape).encode() + rgb.tobytes())


def measure_scans(root: Path, scans: Iterable[PurePosixPath], cache: WorkCache) -> Iterator[Measured]:
    """Each scan with its facts, in order. Those of a file that cannot be read are its `error` alone."""
    for scan, facts in map_scans(partial(_read, root.resolve(), cache.known_keys()), scans):
        if "error" not in facts:
            file_hash = facts.pop("hash")
            if facts:
                cache.put(file_hash, json.dumps(facts).encode())
            facts = facts or json.loads(cache.get(file_hash))
            facts |= {"hash": file_hash, "colours": b64decode(facts["colours"])}
        yield scan, facts


def _read(root: Path, known_hashes: frozenset[str], scan: PurePosixPath) -> Measured:
    """Of a file that the cache knows, only the hash."""
    try:
        data = read_image_bytes(root / scan)
        file_hash = content_hash(data)
        return scan, {"hash": file_hash, **({} if file_hash in known_hashes else _measure(data))}
    except UnreadableImage as error:
        if not root.is_dir():
            cause = f"{socket.gethostname()} cannot see {root}. Every worker needs it at that path."
            raise BagsightError(cause) from None
        return scan, {"error": str(error)}


def _measure(data: bytes) -> dict[str, Any]:
    rgb = decode_image(data)
    whitened = whiten(rgb)
    return {
        "pixel_hash": pixel_hash(rgb),
        "width": rgb.shape[1],
        "height": rgb.shape[0],
        **dict(zip(CROP_COLUMNS, find_crop(whitened), strict=True)),
        "background": float(background_colour(rgb).mean()),
        "colours": b64encode(pack_shares(colour_shares(whitened))).decode(),
    }


def scan_cache(folder: Path) -> WorkCache:
    return WorkCache(folder, "scans", __name__)
