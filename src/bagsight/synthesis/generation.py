"""From a trained DCGAN to sprites (section 4.2)."""

from collections.abc import Iterator

import numpy as np

from .canvas import from_canvas
from .colour_table import ColourTable
from .dcgan import Dcgan
from .screening import Reference
from .sprites import GENERATED, Sprite

DRAWS_PER_SAMPLE = 4
BATCH = 64


def generate(gan: Dcgan, reference: Reference, colours: ColourTable, seed: int) -> Iterator[Sprite | None]:
    """Enough samples to leave some over after screening. None where a canvas holds no object."""
    rng = np.random.default_rng(seed)
    for _ in range(-(-DRAWS_PER_SAMPLE * gan.params.samples // BATCH)):
        for canvas in gan.draw(BATCH, int(rng.integers(2**32))):
            like = reference.most_like(canvas)
            pixels = from_canvas(canvas, reference.stretch, like.pixels.shape[1], colours)
            yield None if pixels is None else Sprite(pixels, like.label, GENERATED, like.box_px)
