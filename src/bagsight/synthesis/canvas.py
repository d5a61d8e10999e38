"""Sprites onto the square that a GAN draws on, and back."""

import cv2
import numpy as np

from .sprites import fade_outside, matter_mask, trim

FILL = 0.9
# A generator's haze is fainter than this share of a channel.
SOLID = 0.4


def class_stretch(sprites: list[np.ndarray]) -> float:
    """How much a class is widened on the canvas. Unstretched, a knife would be five pixels wide."""
    return float(np.clip(np.percentile([sprite.shape[1] / sprite.shape[0] for sprite in sprites], 10), 1, 4))


def to_canvas(sprite: np.ndarray, side: int, stretch: float) -> np.ndarray:
    size = np.array([sprite.shape[1], sprite.shape[0] * stretch])
    width, height = np.maximum(np.rint(size * FILL * side / size.max()), 1).astype(int).tolist()
    canvas = np.full((side, side, 3), 255, np.uint8)
    x, y = (side - width) // 2, (side - height) // 2
    canvas[y : y + height, x : x + width] = cv2.resize(sprite, (width, height), interpolation=cv2.INTER_AREA)
    return canvas


def solid_share(canvas: np.ndarray) -> float:
    return float((canvas.min(axis=2) < 255 * (1 - SOLID)).mean())


def from_canvas(canvas: np.ndarray, stretch: float, length_px: int) -> np.ndarray | None:
    """The canvas's object at a true length, or None where it is in pieces or there is none."""
    side = round(length_px / FILL)
    pixels = cv2.resize(canvas, (side, max(round(side / stretch), 1)), interpolation=cv2.INTER_CUBIC)
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(
        (pixels.min(axis=2) < 255 * (1 - SOLID)).astype(np.uint8)
    )
    areas = stats[1:, cv2.CC_STAT_AREA]
    if count < 2 or areas.max() < 0.8 * areas.sum():
        return None
    sprite = fade_outside(pixels, pieces == 1 + areas.argmax())
    return trim(sprite) if matter_mask(sprite).any() and trim(sprite).shape[1] >= length_px / 2 else None
