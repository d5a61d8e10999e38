"""What an object in a photo may be made of. A photo shows its outline alone, so each call guesses the rest anew."""

import cv2
import numpy as np
from scipy.special import expit

from ..sprites import own_darkness

# From a hollow tube, which is darkest at its rim, over a flat sheet to a round bar.
ROUNDNESS = (-0.7, 0.7)
# Of its length: how near to an end two parts may meet, such as a blade and its handle.
SHORTEST_PART = 0.22
# The spread of the parts' thicknesses, as a logarithm.
PART_SPREAD = 0.5
# Of the guesses for a blade. It may be broader than the photo's, or stand on its edge, narrow and dense.
RESHAPED_SHARE, BLADE_WIDTHS = 0.8, (0.2, 0.5, 1.3, 1.7, 2.2)
# Of its length: the greatest width of a slender object.
SLENDER = 0.27
# Of a blade's usual width: the most that its last stretch has.
POINTED = 0.6
# Of the guesses: the photo's edges are walls inside the object.
WALLED_SHARE = 0.5


def guess_matter(photo: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Of a level object, with an attenuation of about 1."""
    length = photo.shape[1]
    # A small photo's outline is jagged, and no tool's is.
    is_slender = len(mask) <= SLENDER * length
    along = length / 120 * (rng.uniform(1, 4) if is_slender else 1)
    cover = ((cv2.GaussianBlur(mask.astype(np.float32), (0, 0), along, sigmaY=length / 120) - 0.25) / 0.4).clip(0, 1)
    mask = mask | (cover > 0.5)
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    half_width = cv2.dilate(depth, np.ones((length // 12 | 1,) * 2, np.uint8))
    inward = (depth / np.maximum(_blurred(half_width, length / 48), 0.5)).clip(0, 1)

    joint = _joint(photo, mask, rng)
    # Only at a neck do they meet sharply.
    first = expit((joint - np.arange(length)) / (0.1 + 2 * mask[:, joint].sum() ** 3 / length**2))
    roundness, density = (
        each[0] * first + each[1] * (1 - first) for each in (rng.uniform(*ROUNDNESS, 2), rng.normal(0, PART_SPREAD, 2))
    )
    bulge = np.where(roundness > 0, np.sqrt(1 - (1 - inward) ** 2) - 1, (depth / (length / 60)).clip(0, 1) ** 2)
    thickness = (1 + roundness * bulge) * np.exp(density)
    thickness *= np.minimum((0.01 + _blurred(half_width, length / 24) / depth.max()) ** rng.uniform(-0.3, 0.4), 2)
    thickness *= _texture(photo, cover, rng) ** (depth > 1.5)
    thickness *= np.exp(cv2.resize(rng.normal(0, 0.15, (2, 4)), mask.shape[::-1], interpolation=cv2.INTER_CUBIC))

    # What is brightly coloured is mostly plastic, around a steel core.
    saturation = _local_mean(np.ptp(photo, axis=2).astype(np.float32), cover, length / 60)
    plastic = ((saturation - 25) / 30).clip(0, 1) * (rng.random() < 0.6) * cover
    core = ((inward - rng.uniform(0.3, 0.6)) / 0.15).clip(0, 1) * rng.choice([1, 1, 0.6, 0.1])
    metal = thickness * (cover - plastic * (1 - core))
    metal /= max(own_darkness(metal[mask]), 0.3)
    matter = np.dstack([metal + plastic * rng.uniform(0.03, 0.12), metal]).astype(np.float32)
    has_blade = is_slender and _ends_in_a_point(mask, joint)
    return _with_other_blade(matter, joint, rng) if has_blade and rng.random() < RESHAPED_SHARE else matter


def _joint(photo: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> int:
    """The column where two parts meet: most likely where the object's width or its colour changes."""
    length, widths = mask.shape[1], mask.sum(axis=0) + 1.0
    colours = (photo * mask[..., None]).sum(axis=0) / widths[:, None]
    traits = _blurred(np.column_stack([colours / 80, np.log(widths)]).astype(np.float32)[None], length / 80)[0]
    end = round(SHORTEST_PART * length)
    change = np.linalg.norm(np.gradient(traits, axis=0), axis=1)[end:-end].astype(float) ** 3 + 1e-12
    return end + int(rng.choice(len(change), p=change / change.sum()))


def _texture(photo: np.ndarray, cover: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By how much the photo's grooves and edges thicken the object."""
    length, grey = photo.shape[1], photo.mean(axis=2, dtype=np.float32)
    grooves = ((grey - _local_mean(grey, cover, length / 25)) / 40).clip(-1.5, 1.5)
    walls = (np.abs(grey - _local_mean(grey, cover, length / 100)) / 12).clip(0, 1.5)
    return np.exp(grooves * rng.uniform(-0.4, 0.3) + walls * rng.uniform(0, 1) * (rng.random() < WALLED_SHARE))


def _ends_in_a_point(mask: np.ndarray, joint: int) -> bool:
    """Whether the longer part does. A wrench's handle is blunt."""
    widths = mask.sum(axis=0)
    outward = np.trim_zeros(widths[joint:] if joint < len(widths) / 2 else widths[:joint][::-1])
    return bool(len(outward) and outward[-len(widths) // 14 :].mean() < POINTED * np.median(outward))


def _with_other_blade(matter: np.ndarray, joint: int, rng: np.random.Generator) -> np.ndarray:
    """The longer part gets another width, about a line through the joint, and keeps its matter."""
    zoom, is_second = rng.choice(BLADE_WIDTHS), joint < matter.shape[1] / 2
    matter = np.pad(matter, [(round(max(zoom - 1, 0) * len(matter)),) * 2, (0, 0), (0, 0)])
    rows = matter[:, joint, 0].astype(float) + 1e-9
    axis = rng.choice(len(rows), p=rows / rows.sum())
    part = matter[:, joint:] if is_second else matter[:, :joint]
    smooth = cv2.GaussianBlur(part, (1, 0), 0, sigmaY=0.4 / zoom)
    part[:] = cv2.warpAffine(smooth, np.array([[1, 0, 0], [0, zoom, (1 - zoom) * axis]]), part.shape[1::-1]) / zoom
    return matter


def _local_mean(values: np.ndarray, cover: np.ndarray, reach: float) -> np.ndarray:
    return _blurred(values * cover, reach) / np.maximum(_blurred(cover, reach), 1e-3)


def _blurred(values: np.ndarray, reach: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), reach)
