"""What a scan's pixels say by themselves. Each distinct file is decoded once."""

import hashlib
import json
import socket
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from ..cluster import map_scans
from ..errors import BagsightError
from .cache import WorkCache
from .crop import background_colour, find_crop, whiten
from .decoding import UnreadableImage, decode_image, read_image_bytes
from .palette import colour_shares, pack_shares

CROP_COLUMNS = ["crop_x1", "crop_y1", "crop_x2", "crop_y2"]
UNREAD = "unread: "
Measured = tuple[PurePosixPath, dict[str, Any]]


def content_hash(data: bytes) -> str:
    """The first 32 hex digits of SHA-256."""
    return hashlib.sha256(data).hexdigest()[:32]


def measure_scans(root: Path, scans: Iterable[PurePosixPath], cache: WorkCache) -> Iterator[Measured]:
    """Each scan with its facts, in order. Those of a file that cannot be read are its `error` alone."""
    root = root.resolve()
    hashed = map_scans(partial(_hash_file, root), scans)
    for (scan, file_hash), result in cache.fetch_all(
        ((each[1], each) for each in hashed), partial(_measure_file, root)
    ):
        facts = json.loads(result)
        yield scan, facts if "error" in facts else facts | {"hash": file_hash, "colours": b64decode(facts["colours"])}


def _hash_file(root: Path, scan: PurePosixPath) -> tuple[PurePosixPath, str]:
    """In place of a hash, the cause if the file cannot be read."""
    try:
        return scan, content_hash(read_image_bytes(root / scan))
    except UnreadableImage as error:
        if not root.is_dir():
            raise BagsightError(
                f"{socket.gethostname()} cannot see {root}. Every worker needs it at that path."
            ) from None
        return scan, f"{UNREAD}{error}"


def _measure_file(root: Path, hashed: tuple[PurePosixPath, str]) -> bytes:
    scan, file_hash = hashed
    if file_hash.startswith(UNREAD):
        return json.dumps({"error": file_hash.removeprefix(UNREAD)}).encode()
    data = (root / scan).read_bytes()
    if content_hash(data) != file_hash:
        raise BagsightError(f"{root / scan} changed while it was read. Let the copy finish, and try again.")
    try:
        return json.dumps(_measure(data)).encode()
    except UnreadableImage as error:
        return json.dumps({"error": str(error)}).encode()


def _measure(data: bytes) -> dict[str, Any]:
    rgb = decode_image(data)
    whitened = whiten(rgb)
    return {
        "pixel_hash": content_hash(str(rgb.shape).encode() + rgb.tobytes()),
        "width": rgb.shape[1],
        "height": rgb.shape[0],
        **dict(zip(CROP_COLUMNS, find_crop(whitened), strict=True)),
        "background": float(background_colour(rgb).mean()),
        "colours": b64encode(pack_shares(colour_shares(whitened))).decode(),
    }
