"""From a trained DCGAN to sprites that may go into a bag."""

from collections.abc import Iterator

import numpy as np

from .canvas import from_canvas, solid_share
from .dcgan import Dcgan

DRAWS_PER_SAMPLE = 4
BATCH = 64


def generate_sprites(
    gan: Dcgan, real_canvases: np.ndarray, real_lengths: np.ndarray, stretch: float, seed: int
) -> Iterator[np.ndarray]:
    """Samples that are neither blank, nor a smear, nor in pieces, each at the length of a real cut-out."""
    rng = np.random.default_rng(seed)
    shares = [solid_share(canvas) for canvas in real_canvases]
    for _ in range(-(-DRAWS_PER_SAMPLE * gan.params.samples // BATCH)):
        for canvas in gan.draw(BATCH, int(rng.integers(2**32))):
            if not 0.7 * min(shares) <= solid_share(canvas) <= 1.2 * max(shares):
                continue
            if (sprite := from_canvas(canvas, stretch, int(rng.choice(real_lengths)))) is not None:
                yield sprite
