"""Pack a bag, and scan it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from . import scanner
from .belongings import LOOK_ALIKES, METAL, SOFT
from .scanner import ALUMINIUM, ORGANIC, STEEL
from .solids import Part, bar, oval, plate, posed, shadow
from .threats import THREATS


@dataclass(frozen=True)
class SimulatedScan:
    rgb: np.ndarray
    masks: list[np.ndarray]


def simulate_bag(labels: list[str], rng: Generator) -> SimulatedScan:
    """Bags with and without threats are made alike, and hold as many metal things."""
    radii = np.array([rng.uniform(115, 150), rng.uniform(85, 105)])
    shell = shadow(posed(_shell(radii, rng), rng.normal(0, 0.12)))
    height, width = np.array(shell.shape[:2]) + rng.integers(10, 40, 2)
    stack = np.zeros((height, width, 3), np.float32)
    centre = np.array([width, height]) / 2

    def add(item: np.ndarray, reach: np.ndarray) -> np.ndarray:
        size = np.array(item.shape[1::-1])
        corner = centre + rng.uniform(-1, 1, 2) * np.maximum(reach - size / 2, 0) - size / 2
        x, y = np.clip(corner, 0, np.array([width, height]) - size).astype(int)
        stack[y : y + size[1], x : x + size[0]] += item
        mask = np.zeros((height, width), bool)
        mask[y : y + size[1], x : x + size[0]] = item @ scanner.ATTENUATION_PER_MM[:, 1] > 0.12
        return mask

    def pack(parts: list[Part]) -> np.ndarray:
        zoom = rng.uniform(0.85, 1.15) * np.array([1, rng.choice([-1, 1]) * rng.uniform(0.75, 1)])
        return add(shadow(posed(parts, rng.uniform(0, 2 * np.pi), zoom)), 0.88 * radii)

    add(shell, np.zeros(2))
    soft, look_alikes, metal = (int(count) for count in rng.integers((5, 0, 5), (10, 2, 9)))
    for shapes, count in ((SOFT, soft), (LOOK_ALIKES, look_alikes), (METAL, metal - look_alikes - len(labels))):
        for index in rng.integers(len(shapes), size=max(count, 0)):
            pack(shapes[index](rng))
    folds = cv2.resize(
        rng.uniform(0.7, 1.3, (20, 12)).astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC
    )
    stack[..., ORGANIC] *= folds
    masks = [pack(THREATS[label](rng)) for label in labels]
    return SimulatedScan(scanner.scan(stack, rng, air_level=int(rng.choice([255, 255, 226]))), masks)


def _shell(radii: np.ndarray, rng: Generator) -> list[Part]:
    squareness = rng.uniform(3.5, 8)
    wall = (ALUMINIUM, 9) if rng.random() < 0.4 else (ORGANIC, 22)
    parts = [plate(oval(radii, squareness), *wall), plate(oval(radii - 3, squareness), ORGANIC, 0)]
    parts.append(plate(oval(radii, squareness), ORGANIC, rng.uniform(3, 6)))
    if rng.random() < 0.5:
        gap = rng.uniform(18, 32)
        parts += [bar((-radii[0] + 6, y), (radii[0] - 6, y), 7, ALUMINIUM, 5) for y in (-gap, gap)]
    rim = oval(radii - 6, squareness)
    zips = rim[rng.integers(len(rim), size=rng.integers(2, 6))]
    return parts + [bar(at, at * 0.92, 4, STEEL, 3) for at in zips]
