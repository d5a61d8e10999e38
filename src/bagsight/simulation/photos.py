"""Camera-style photos of the simulated threats: opaque, lit from one side, on a plain background."""

import cv2
import numpy as np
from numpy.random import Generator

from .scanner import STEEL
from .solids import posed, shadow
from .threats import THREATS

MARGIN_PX = 20


def simulate_photo(label: str, rng: Generator) -> np.ndarray:
    stack = np.pad(shadow(posed(THREATS[label](rng), rng.normal(0, 0.3), 2.0)), [(MARGIN_PX,) * 2] * 2 + [(0, 0)])
    cover = np.clip(stack.sum(axis=2), 0, 1)[..., None]
    is_grip = stack[..., :STEEL].sum(axis=2, keepdims=True) > 1
    paint = np.where(is_grip, rng.uniform(20, 170, 3), rng.uniform(70, 190))
    relief = cv2.GaussianBlur(np.log1p(stack.sum(axis=2)), (0, 0), 1.5)
    light = 1 + 1.2 * np.sum(np.gradient(relief), axis=0)
    photo = cover * paint * light[..., None] + (1 - cover) * rng.uniform(238, 255)
    return np.clip(photo + rng.normal(0, 1.5, photo.shape), 0, 255).astype(np.uint8)
