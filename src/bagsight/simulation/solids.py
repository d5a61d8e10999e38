"""Objects built from flat parts, each with a material and a thickness, and their shadows on the detector."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

SUPERSAMPLING = 2


@dataclass(frozen=True)
class Part:
    """A polygon in pixels. A thickness of 0 is a hole through the parts before it."""

    points: np.ndarray
    material: int
    thickness_mm: float
    rounded: bool = False


def plate(points: ArrayLike, material: int, thickness_mm: float, rounded: bool = False) -> Part:
    return Part(np.array(points, float), material, thickness_mm, rounded)


def bar(start: ArrayLike, end: ArrayLike, width: float, material: int, thickness_mm: float) -> Part:
    first, last = np.array(start, float), np.array(end, float)
    across = (last - first)[::-1] * [-1, 1] / np.linalg.norm(last - first) * width / 2
    return plate([first + across, last + across, last - across, first - across], material, thickness_mm)


def disc(centre: ArrayLike, radii: ArrayLike, material: int, thickness_mm: float, rounded: bool = False) -> Part:
    return plate(oval(radii) + np.array(centre), material, thickness_mm, rounded)


def ring(centre: ArrayLike, radii: ArrayLike, wall: float, material: int, thickness_mm: float) -> list[Part]:
    return [disc(centre, radii, material, thickness_mm), disc(centre, np.array(radii) - wall, material, 0)]


def oval(radii: ArrayLike, squareness: float = 2) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.sign(circle) * np.abs(circle) ** (2 / squareness) * np.array(radii)


def posed(parts: list[Part], radians: float, zoom: ArrayLike = 1.0) -> list[Part]:
    rotation = np.array([[np.cos(radians), np.sin(radians)], [-np.sin(radians), np.cos(radians)]])
    return [Part((p.points * np.array(zoom)) @ rotation, p.material, p.thickness_mm, p.rounded) for p in parts]


def shadow(parts: list[Part]) -> np.ndarray:
    """The thickness of each material that the beam crosses, as (height, width, material), tight around the object."""
    points = np.concatenate([part.points for part in parts])
    corner = np.floor(points.min(axis=0)) - 1
    width, height = (np.ceil(points.max(axis=0)) - corner + 2).astype(int).tolist()
    stack = np.zeros((height * SUPERSAMPLING, width * SUPERSAMPLING, 3), np.float32)
    for part in parts:
        inside = np.zeros(stack.shape[:2], np.uint8)
        cv2.fillPoly(inside, [np.rint((part.points - corner) * SUPERSAMPLING).astype(np.int32)], (1,))
        if not part.thickness_mm:
            stack[inside > 0] = 0
        elif part.rounded:
            depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
            stack[..., part.material] += part.thickness_mm * np.sqrt(1 - (1 - depth / depth.max()) ** 2)
        else:
            stack[..., part.material] += part.thickness_mm * inside
    return cv2.resize(stack, (width, height), interpolation=cv2.INTER_AREA)
