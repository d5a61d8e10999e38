"""From a trained DCGAN to sprites (section 4.2)."""

from collections.abc import Iterator

import numpy as np

from ...sources import GENERATED
from ..canvas import from_canvas
from ..physics.colour_table import ColourTable
from ..sprites import Sprite
from .dcgan import Dcgan
from .screening import RealCutouts

DRAWS_PER_SAMPLE = 4
BATCH = 64
# A DCGAN knows only the cut-outs, so a sample's outline must be close to one of theirs.
MIN_GENERATED_OVERLAP = 0.72


def generate(
    gan: Dcgan, of_class: int, reference: RealCutouts, colours: ColourTable, seed: int
) -> Iterator[Sprite | None]:
    """Enough samples to leave some over after screening. None where a canvas holds no object."""
    rng = np.random.default_rng(seed)
    for _ in range(-(-DRAWS_PER_SAMPLE * gan.params.samples // BATCH)):
        for canvas in gan.draw(BATCH, int(rng.integers(2**32)), of_class):
            like = reference.most_like(canvas)
            pixels = from_canvas(canvas, reference.stretch, like.pixels.shape[1], colours)
            yield None if pixels is None else Sprite(pixels, like.label, GENERATED, like.box_px)
