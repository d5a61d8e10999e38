"""An object as training pastes it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..physics.matter import darkness, to_matter
from ..sprites import own_darkness, read_pixels, resized

# How far an object's matter may reach beyond its hull.
RIM_PX = 7


@dataclass(frozen=True)
class Shape:
    """A sprite at the network's scale."""

    matter: np.ndarray
    hull: np.ndarray
    length: float
    darkness: float
    # Its area, over the square of its length.
    bulk: float
    # Whether its hull is only a box, which a tilt or a free turn would make too large.
    is_box: bool = False


def read_shape(file: str, zoom: float) -> Shape | None:
    """None where next to nothing is left of it."""
    pixels = read_pixels(file)
    size = np.maximum(np.rint(zoom * np.array(pixels.shape[1::-1])), 2).astype(int).tolist()
    matter = np.pad(to_matter(resized(pixels, *size)), [(2, 2), (2, 2), (0, 0)])
    dark = darkness(matter)
    solid = dark > min(0.2, dark.max() / 2)
    if solid.sum() < 4:
        return None
    hull = cv2.convexHull(cv2.findNonZero(solid.view(np.uint8))).reshape(-1, 2).astype(float)
    length = float(np.ptp(hull[:, 0])) + 1
    return Shape(matter, hull, length, own_darkness(dark[solid]), solid.sum() / length**2)
