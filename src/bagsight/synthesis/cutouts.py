"""Cut a threat out of a scan by its mask, and turn it to the axis that its class shares."""

import cv2
import numpy as np

from .sprites import fade_outside, matter_mask, trim, turn

MIN_AREA_PX = 30
RING_PX = 6


def cut_out(whitened: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    """The sprite, or None where the mask holds next to nothing."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    window = np.s_[max(y - RING_PX, 0) : y + height + RING_PX, max(x - RING_PX, 0) : x + width + RING_PX]
    pixels, mask = whitened[window], _without_surroundings(whitened[window], mask[window])
    sprite = fade_outside(pixels, mask)
    return _to_common_axis(trim(sprite)) if matter_mask(sprite).sum() >= MIN_AREA_PX else None


def _without_surroundings(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Masks are a few pixels off. What is nearer the bag's colour than the threat's would show as a halo."""
    ring = cv2.dilate(mask.astype(np.uint8), np.ones((2 * RING_PX + 1,) * 2, np.uint8)).astype(bool) & ~mask
    if not ring.any():
        return mask
    # Metal is darkest in the red channel, and a bag's organic matter is brightest there.
    red = cv2.GaussianBlur(pixels[..., 0], (0, 0), 0.8)
    inside, around = np.median(red[mask]), np.percentile(red[ring], 75)
    return mask & (red < (inside + around) / 2) if around - inside > 40 else mask


def _to_common_axis(sprite: np.ndarray) -> np.ndarray:
    """Long axis level, the heavy end on the left, and whatever sticks out, such as a grip, downward."""
    moments = cv2.moments(matter_mask(sprite).astype(np.uint8))
    sprite = turn(sprite, np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2))
    moments = cv2.moments(matter_mask(sprite).astype(np.uint8))
    return np.ascontiguousarray(sprite[:: 1 if moments["mu03"] >= 0 else -1, :: 1 if moments["mu30"] >= 0 else -1])
