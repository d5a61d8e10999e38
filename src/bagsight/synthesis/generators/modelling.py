"""Make a photo's object into steel by rule. It needs no training and no cut-out, so it serves the rarest class too."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from ...sources import MODELLED
from ..cutouts.alignment import mirrors
from ..cutouts.cutout_quality import USUAL_SPAN
from ..physics.colour_table import ColourTable
from ..physics.matter import DISPLAY_EXPONENT, darkness, from_darkness, to_matter
from ..sprites import HARMLESS, Sprite, greyed, matter_mask, own_darkness, resized
from ..thumbnails import SOLID, outline_overlaps, thumbnails
from .guessed_matter import guess_matter
from .photos import PhotoObject, read_objects

LENGTH_PX = 160
# A photo does not say how thick a thing is, or what is in its handle. Each model guesses anew.
MODELS_PER_OBJECT = 6
# How dark a class is taken to be while it has fewer cut-outs than this: like a steel tool.
FEWEST_CUTOUTS, STEEL = 3, 1.3
SHEET = 0.6
# Among fewer objects, none can be called odd.
FEWEST_COMPARED = 8
ODD_SHARE, STRETCH = 0.15, 1.5
ODD = "its outline is unlike those in the class's other photos"


def model_photos(
    root: Path, photos: pd.DataFrame, cutouts: list[Sprite], colours: ColourTable, seed: int
) -> tuple[list[Sprite], pd.DataFrame]:
    """The threats and their decoys, and the photos that were left out. `cutouts` include the harmless ones."""
    rng, left_out = np.random.default_rng(seed), [pd.DataFrame(columns=["path", "reason"])]
    sprites: list[Sprite] = []
    for label, own in photos.groupby("label"):
        objects, unused = usual_objects(root, own)
        left_out.append(unused)
        sprites += model_threats(objects, str(label), [each for each in cutouts if each.label == label], colours, rng)
    if sprites:
        sprites += model_decoys([each for each in cutouts if each.label == HARMLESS], colours, rng)
    return sprites, pd.concat(left_out).sort_values("path")


def usual_objects(root: Path, photos: pd.DataFrame) -> tuple[list[PhotoObject], pd.DataFrame]:
    """Of one class, and the photos that were left out."""
    objects, unusable = read_objects(root, photos)
    objects = list(compress(objects, ~odd_ones(objects)))
    unused = photos[~photos.hash.isin([each.photo_hash for each in objects]) & ~photos.path.isin(unusable.path)]
    return objects, pd.concat([unusable, unused[["path"]].assign(reason=ODD)])


def silhouettes(objects: Sequence[PhotoObject], label: str, box_px: float, colours: ColourTable) -> list[Sprite]:
    """As sheets of steel. They tell a CycleGAN the shape and the size of a class that has too few cut-outs."""
    masks = (matter_mask(_resized(each.pixels, round(USUAL_SPAN * box_px))) for each in objects)
    return [
        Sprite(colours.paint(from_darkness(SHEET * mask, np.ones(mask.shape))), label, MODELLED, box_px)
        for mask in masks
        if mask.any()
    ]


def odd_ones(objects: Sequence[PhotoObject]) -> np.ndarray:
    """For each, whether its outline is unlike the others': a set of knives, a package, a hand."""
    if len(objects) < FEWEST_COMPARED:
        return np.zeros(len(objects), bool)
    poses = [
        thumbnails(each, STRETCH) for each in zip(*(mirrors(_filled(each.pixels)) for each in objects), strict=True)
    ]
    overlaps = np.sort(np.max([outline_overlaps(poses[0], each) for each in poses], axis=0), axis=1)
    # With the third that is most like it, since a class has kinds.
    likeness, bulk = overlaps[:, -max(len(objects) // 3, 3) : -1].mean(axis=1), np.log1p((poses[0] > SOLID).sum(axis=1))
    low, high = np.percentile(bulk, [25, 75])
    return (likeness < np.quantile(likeness, ODD_SHARE)) | (bulk > high + 0.6 * (high - low) + 0.1)


def model_threats(
    objects: Sequence[PhotoObject], label: str, cutouts: list[Sprite], colours: ColourTable, rng: np.random.Generator
) -> Iterator[Sprite]:
    measured = [own_darkness(darkness(to_matter(each.pixels))[matter_mask(each.pixels)]) for each in cutouts]
    dark = float(np.median(measured)) if len(measured) >= FEWEST_CUTOUTS else STEEL
    for each in objects:
        for pixels in filter(_has_matter, [_resized(each.pixels)] * MODELS_PER_OBJECT):
            painted = colours.paint(guess_matter(pixels, matter_mask(pixels), rng) * np.float32(dark**DISPLAY_EXPONENT))
            yield Sprite(painted, label, MODELLED, LENGTH_PX, from_photo=each.photo_hash)


def model_decoys(harmless: list[Sprite], colours: ColourTable, rng: np.random.Generator) -> Iterator[Sprite]:
    """Harmless cut-outs, put through the same rule. Without them, looking modelled would mean being a threat."""
    for each in harmless:
        if _has_matter(pixels := _resized(each.pixels)):
            matter = guess_matter(greyed(pixels), matter_mask(pixels), rng) * np.float32(STEEL**DISPLAY_EXPONENT)
            yield Sprite(colours.paint(matter), HARMLESS, MODELLED, LENGTH_PX, each.from_scan)


def _filled(pixels: np.ndarray) -> np.ndarray:
    """Black wherever the object is, however bright the photo shows it."""
    return np.where(matter_mask(pixels)[..., None], np.zeros_like(pixels), 255)


def _resized(pixels: np.ndarray, length: int = LENGTH_PX) -> np.ndarray:
    return resized(pixels, length, max(round(length / pixels.shape[1] * len(pixels)), 2))


def _has_matter(pixels: np.ndarray) -> bool:
    return bool(matter_mask(pixels).sum() > LENGTH_PX / 2)
