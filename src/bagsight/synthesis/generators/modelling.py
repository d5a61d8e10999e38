"""Make a photo's object into steel by rule. It needs no training and no cut-out, so it serves the rarest class too."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from ...sources import MODELLED
from ..cutouts.alignment import mirrors
from ..physics.colour_table import ColourTable
from ..physics.matter import DISPLAY_EXPONENT, darkness, to_matter
from ..sprites import HARMLESS, Sprite, greyed, matter_mask, own_darkness, resized
from ..thumbnails import SOLID, outline_overlaps, thumbnails
from .photos import PhotoObject, read_objects

LENGTH_PX = 160
# A photo does not say how thick a thing is, or what is in its handle. Each model guesses anew.
MODELS_PER_OBJECT = 3
# How dark a class is taken to be while it has fewer cut-outs than this: like a steel tool.
FEWEST_CUTOUTS, STEEL = 3, 1.3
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
        objects, unusable = read_objects(root, own)
        objects = list(compress(objects, ~odd_ones(objects)))
        unused = own[~own.hash.isin([each.photo_hash for each in objects]) & ~own.path.isin(unusable.path)]
        left_out += [unusable, unused[["path"]].assign(reason=ODD)]
        sprites += model_threats(objects, str(label), [each for each in cutouts if each.label == label], colours, rng)
    if sprites:
        sprites += model_decoys([each for each in cutouts if each.label == HARMLESS], colours, rng)
    return sprites, pd.concat(left_out).sort_values("path")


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
            painted = colours.paint(model_matter(pixels, matter_mask(pixels), rng) * np.float32(dark**DISPLAY_EXPONENT))
            yield Sprite(painted, label, MODELLED, LENGTH_PX, from_photo=each.photo_hash)


def model_decoys(harmless: list[Sprite], colours: ColourTable, rng: np.random.Generator) -> Iterator[Sprite]:
    """Harmless cut-outs, put through the same rule. Without them, looking modelled would mean being a threat."""
    for each in harmless:
        if _has_matter(pixels := _resized(each.pixels)):
            matter = model_matter(greyed(pixels), matter_mask(pixels), rng) * np.float32(STEEL**DISPLAY_EXPONENT)
            yield Sprite(colours.paint(matter), HARMLESS, MODELLED, LENGTH_PX, each.from_scan)


def model_matter(photo: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With an attenuation of about 1. What is brightly coloured is mostly plastic, around a steel core."""
    length, cover = photo.shape[1], mask.astype(np.float32)
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    half_width = cv2.dilate(depth, np.ones((length // 12 | 1,) * 2, np.uint8))
    inward = (depth / np.maximum(_blurred(half_width, length / 48), 0.5)).clip(0, 1)

    def local_mean(values: np.ndarray, reach: float) -> np.ndarray:
        return _blurred(values * cover, reach) / np.maximum(_blurred(cover, reach), 1e-3)

    # From a flat sheet to a round bar, thicker or thinner where it is wide, with the photo's grooves, and uneven.
    roundness, grey = rng.uniform(0, 0.7), photo.mean(axis=2, dtype=np.float32)
    thickness = 1 - roundness + roundness * np.sqrt(1 - (1 - inward) ** 2)
    thickness *= np.minimum((0.01 + _blurred(half_width, length / 24) / depth.max()) ** rng.uniform(-0.2, 0.5), 2)
    thickness *= np.exp(
        ((grey - local_mean(grey, length / 25)) / 40).clip(-1.5, 1.5) * (depth > 1.5) * rng.uniform(-0.5, 0.3)
    )
    thickness *= np.exp(cv2.resize(rng.normal(0, 0.2, (2, 4)), mask.shape[::-1], interpolation=cv2.INTER_CUBIC))

    saturation = local_mean(np.ptp(photo, axis=2).astype(np.float32), length / 60)
    plastic = ((saturation - 25) / 30).clip(0, 1) * (rng.random() < 0.8) * cover
    core = ((inward - rng.uniform(0.3, 0.6)) / 0.15).clip(0, 1) * rng.choice([1, 1, 0.6, 0.1])
    metal = thickness * (cover - plastic * (1 - core))
    metal /= max(own_darkness(metal[mask]), 0.3)
    return np.dstack([metal + plastic * rng.uniform(0.03, 0.12), metal]).astype(np.float32)


def _filled(pixels: np.ndarray) -> np.ndarray:
    """Black wherever the object is, however bright the photo shows it."""
    return np.where(matter_mask(pixels)[..., None], np.zeros_like(pixels), 255)


def _resized(pixels: np.ndarray) -> np.ndarray:
    return resized(pixels, LENGTH_PX, max(round(LENGTH_PX / pixels.shape[1] * len(pixels)), 2))


def _has_matter(pixels: np.ndarray) -> bool:
    return bool(matter_mask(pixels).sum() > LENGTH_PX / 2)


def _blurred(values: np.ndarray, reach: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), reach)
