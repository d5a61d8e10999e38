"""From a class's camera photos to the CycleGAN's inputs, and from its outputs to sprites (section 4.3)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...sources import TRANSLATED
from ..canvas import from_canvas, to_canvas
from ..cutouts.alignment import mirrors
from ..physics.colour_table import ColourTable
from ..sprites import Sprite, greyed, slenderness
from ..thumbnails import outline_overlaps, thumbnails
from .cyclegan import Cyclegan
from .photos import PhotoObject, UnusablePhoto, read_objects
from .screening import RealCutouts

OUTLINE_PX = 384
# The least IoU with a cut-out's outline. A photo may show a model that no scan has.
MIN_TRANSLATED_OVERLAP = 0.62
# Against the class's stoutest cut-out. A block of knives is much stouter than any knife.
STOUTEST = 0.85
# The blue in which scanners paint steel.
TINT = np.array([0.25, 0.6, 1.0])


def prepare_photos(root: Path, photos: pd.DataFrame, reference: RealCutouts) -> tuple[list[PhotoObject], pd.DataFrame]:
    """The objects, posed like the cut-outs, and the photos that were left out, each with its reason."""
    are_grey = reference.are_grey

    def choose(objects: list[np.ndarray]) -> list[np.ndarray]:
        if not (posed := [each for pixels in objects if (each := _posed_like(reference, pixels)) is not None]):
            raise UnusablePhoto(
                "its outline is unlike every cut-out's: it shows several objects that touch, or something else"
            )
        # To come back to a photo's colours, a grey scanner's CycleGAN would have to hide them in the translation.
        return list(map(greyed, posed)) if are_grey else posed

    return read_objects(root, photos, choose)


def _posed_like(reference: RealCutouts, pixels: np.ndarray) -> np.ndarray | None:
    poses = mirrors(pixels)
    if slenderness(poses[0]) < STOUTEST * min(slenderness(sprite.pixels) for sprite in reference.sprites):
        return None
    overlaps = outline_overlaps(thumbnails(poses, reference.stretch), reference.thumbnails)
    best = overlaps.max(axis=1)
    return poses[(best + overlaps.mean(axis=1)).argmax()] if best.max() >= MIN_TRANSLATED_OVERLAP else None


def photo_canvases(objects: list[PhotoObject], reference: RealCutouts, side: int) -> np.ndarray:
    return np.stack([to_canvas(each.pixels, side, reference.stretch) for each in objects])


def translate(
    gan: Cyclegan, objects: list[PhotoObject], reference: RealCutouts, colours: ColourTable
) -> Iterator[Sprite | None]:
    """One for each object, and None where its canvas came back empty."""
    for each, canvas in zip(
        objects, gan.translate(photo_canvases(objects, reference, gan.params.size_px)), strict=True
    ):
        like = reference.most_like(canvas)
        outline = to_canvas(each.pixels, OUTLINE_PX, reference.stretch) if gan.params.keep_outline else None
        pixels = from_canvas(canvas, reference.stretch, like.pixels.shape[1], colours, outline)
        yield (
            None if pixels is None else Sprite(pixels, like.label, TRANSLATED, like.box_px, from_photo=each.photo_hash)
        )


def tinted_blue(pixels: np.ndarray) -> np.ndarray:
    """What a translation has to beat: the photo's brightness, in the colour of steel."""
    grey = pixels.mean(axis=2, keepdims=True)
    cover = ((255 - grey) / 60).clip(0, 1)
    return np.rint(255 + cover * (np.minimum(1.5 * grey, 255) * TINT - 255)).astype(np.uint8)
