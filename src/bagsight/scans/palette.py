"""Which colours a scan's matter has."""

import zlib
from collections.abc import Sequence

import numpy as np

LEVELS = 8
COLOURS = LEVELS**3


def colour_shares(whitened: np.ndarray) -> np.ndarray:
    """How the scan's matter, without the air, is shared between COLOURS colours."""
    pixels = whitened[::2, ::2].reshape(-1, 3).astype(np.int16) // (256 // LEVELS)
    counts = np.bincount((pixels[:, 0] * LEVELS + pixels[:, 1]) * LEVELS + pixels[:, 2], minlength=COLOURS)
    counts[-1] = 0
    return (counts / max(counts.sum(), 1)).astype(np.float16)


def pack_shares(shares: np.ndarray) -> bytes:
    """A scanner paints with few of the colours, so this takes a fifth of the room."""
    return zlib.compress(shares.tobytes())


def unpack_shares(packed: Sequence[bytes]) -> np.ndarray:
    shares = np.empty((len(packed), COLOURS), np.float16)
    for row, each in enumerate(packed):
        shares[row] = np.frombuffer(zlib.decompress(each), np.float16)
    return shares
