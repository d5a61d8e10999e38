"""What a scan's pixels say by themselves. Each distinct file is decoded once."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from .cache import WorkCache
from .crop import background_colour, find_crop, whiten
from .decoding import decode_image, read_image_bytes
from .palette import colour_shares

CROP_COLUMNS = ["crop_x1", "crop_y1", "crop_x2", "crop_y2"]


def content_hash(data: bytes) -> str:
    """The first 32 hex digits of SHA-256."""
    return hashlib.sha256(data).hexdigest()[:32]


def measure_scan(path: Path, cache: WorkCache) -> dict[str, Any]:
    data = read_image_bytes(path)
    file_hash = content_hash(data)
    facts = json.loads(cache.fetch(file_hash, lambda: json.dumps(_measure(data)).encode()))
    return {**facts, "hash": file_hash, "colours": base64.b64decode(facts["colours"])}


def _measure(data: bytes) -> dict[str, Any]:
    rgb = decode_image(data)
    whitened = whiten(rgb)
    return {
        "pixel_hash": content_hash(str(rgb.shape).encode() + rgb.tobytes()),
        "width": rgb.shape[1],
        "height": rgb.shape[0],
        **dict(zip(CROP_COLUMNS, find_crop(whitened), strict=True)),
        "background": float(background_colour(rgb).mean()),
        "colours": base64.b64encode(colour_shares(whitened).tobytes()).decode(),
    }
