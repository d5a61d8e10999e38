"""Which colours a scan's matter has."""

import zlib
from collections.abc import Sequence

import numpy as np

LEVELS = 8
COLOURS = LEVELS**3


def colour_shares(whitened: np.ndarray) -> np.ndarray:
    """How the scan's matter, without the air, is shared between COLOURS colours."""
    red, green, blue = (whitened[::2, ::2, channel].astype(np.int16) // (256 // LEVELS) for channel in range(3))
    counts = np.bincount(((red * LEVELS + green) * LEVELS + blue).ravel(), minlength=COLOURS)
    counts[-1] = 0
    return (counts / max(counts.sum(), 1)).astype(np.float16)


def has_colour(shares: np.ndarray) -> np.ndarray:
    """For each scan, whether more than a trace of its matter is not grey."""
    return shares[:, np.ptp(np.indices([LEVELS] * 3), axis=0).ravel() > 1].sum(axis=1) > 0.01


def look_of(shares: np.ndarray) -> np.ndarray:
    """Unit vectors. The root makes which colours occur count for more than how much of each, which the contents set."""
    roots = shares.astype(np.float32) ** 0.25
    return roots / np.maximum(np.linalg.norm(roots, axis=1, keepdims=True), 1e-9)


def pack_shares(shares: np.ndarray) -> bytes:
    """A scanner paints with few of the colours, so this takes under half the room."""
    return zlib.compress(shares.tobytes())


def unpack_shares(packed: Sequence[bytes]) -> np.ndarray:
    shares = np.empty((len(packed), COLOURS), np.float16)
    for row, each in enumerate(packed):
        shares[row] = np.frombuffer(zlib.decompress(each), np.float16)
    return shares
