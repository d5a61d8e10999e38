"""Threat image projection. Transmissions multiply, so a threat darkens what is behind it and hides nothing."""

import cv2
import numpy as np

from .sprites import matter_mask


def project(scan: np.ndarray, sprite: np.ndarray, x: int, y: int) -> tuple[np.ndarray, tuple[int, int, int, int]]:
    """The scan with the sprite's corner at x, y, and the threat's box."""
    height, width = sprite.shape[:2]
    result = scan.copy()
    result[y : y + height, x : x + width] = np.rint(scan[y : y + height, x : x + width] * (sprite / 255))
    left, top, box_width, box_height = cv2.boundingRect(matter_mask(sprite).astype(np.uint8))
    return result, (x + left, y + top, x + left + box_width, y + top + box_height)
