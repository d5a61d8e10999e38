"""Find a scan's background level and the part of the frame that holds bags, from the image alone."""

import cv2
import numpy as np

Crop = tuple[int, int, int, int]  # x1, y1, x2, y2

CELL_PX = 4
MARGIN_PX = 12
# Anything that takes this share of a colour channel is matter, not noise.
MATTER_ATTENUATION = 0.12
SPECK_CELLS = 12


def background_colour(rgb: np.ndarray) -> np.ndarray:
    """The colour of air: the most common of the scan's bright, colourless levels."""
    pixels = rgb[::CELL_PX, ::CELL_PX].reshape(-1, 3)
    darkest = np.minimum(np.minimum(pixels[:, 0], pixels[:, 1]), pixels[:, 2])
    brightest = np.maximum(np.maximum(pixels[:, 0], pixels[:, 1]), pixels[:, 2])
    colourless = (darkest >= 120) & (brightest - darkest <= 24)
    if colourless.mean() < 0.005:
        return np.full(3, 255.0)
    counts = np.convolve(np.bincount(brightest[colourless], minlength=256), np.ones(5), mode="same")
    # Nothing is brighter than air, so a flat grey object must not win against a smaller, brighter surround.
    common = counts >= 0.25 * counts.max()
    level = np.flatnonzero(common)[-1]
    near = colourless & (brightest >= level - 8) & (brightest <= level + 8)
    return np.median(pixels[near], axis=0)


def whiten(rgb: np.ndarray) -> np.ndarray:
    """Scale the colours so that air is white, and a pixel's value is its transmission."""
    gains = np.arange(256)[:, None] * (255 / background_colour(rgb))
    return cv2.LUT(rgb, np.rint(gains).clip(0, 255).astype(np.uint8).reshape(1, 256, 3))


def matter_cells(whitened: np.ndarray) -> np.ndarray:
    """Which cells of CELL_PX by CELL_PX pixels hold matter."""
    height, width = whitened.shape[:2]
    padded = cv2.copyMakeBorder(whitened, 0, -height % CELL_PX, 0, -width % CELL_PX, cv2.BORDER_REPLICATE)
    cells = cv2.resize(padded, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)
    darkest = np.minimum(np.minimum(cells[..., 0], cells[..., 1]), cells[..., 2])
    return darkest < 255 * (1 - MATTER_ATTENUATION)


def find_crop(whitened: np.ndarray) -> Crop:
    """The box around every section that is more than a speck. A belt frame keeps all of its bags."""
    height, width = whitened.shape[:2]
    _, _, stats, _ = cv2.connectedComponentsWithStats(matter_cells(whitened).astype(np.uint8))
    sections = stats[1:][stats[1:, cv2.CC_STAT_AREA] >= SPECK_CELLS]
    if not len(sections):
        return 0, 0, width, height
    x1, y1 = sections[:, :2].min(axis=0) * CELL_PX - MARGIN_PX
    x2, y2 = (sections[:, :2] + sections[:, 2:4]).max(axis=0) * CELL_PX + MARGIN_PX
    return max(int(x1), 0), max(int(y1), 0), min(int(x2), width), min(int(y2), height)
