"""Which colours a scan's matter has."""

import numpy as np

LEVELS = 8
COLOURS = LEVELS**3


def colour_shares(whitened: np.ndarray) -> np.ndarray:
    """How the scan's matter, without the air, is shared between COLOURS colours."""
    pixels = whitened[::2, ::2].reshape(-1, 3).astype(np.int16) // (256 // LEVELS)
    counts = np.bincount((pixels[:, 0] * LEVELS + pixels[:, 1]) * LEVELS + pixels[:, 2], minlength=COLOURS)
    counts[-1] = 0
    return (counts / max(counts.sum(), 1)).astype(np.float16)
