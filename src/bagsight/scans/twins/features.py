"""What is kept of a scan to recognise it again: keypoints, and a small picture of its structure."""

from dataclasses import dataclass

import cv2
import numpy as np
from safetensors.numpy import load, save

from ..pixels.crop import background_colour, find_crop, whiten

KEYPOINTS = 400
# Scans are scaled so that their textured parts cover about this many pixels.
TEXTURED_PX = 70_000
MAX_SIDE_PX = 900
# The structure picture has one pixel for this many of the scaled scan's, each way.
STRUCTURE_STEP = 3
BLACK = 20

# A SIFT descriptor is 4 x 4 cells of 8 directions. In a mirror, the rows and the directions run the other way.
MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8) % 8].ravel()


@dataclass(frozen=True)
class Features:
    points: np.ndarray  # (n, 2) float32
    sift: np.ndarray  # (n, 128) uint8
    structure: np.ndarray  # (height, width, 3) uint8

    def to_bytes(self) -> bytes:
        # Not as .npy: NumPy parses its header with `ast`, which crashes now and then in threads on Python 3.11.
        return save({name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Features":
        return cls(**load(data))


def root_sift(sift: np.ndarray) -> np.ndarray:
    """Unit vectors whose dot product is their likeness (Arandjelovic and Zisserman, 2012)."""
    sift = sift.astype(np.float32)
    return np.sqrt(sift / np.maximum(sift.sum(axis=1, keepdims=True), 1))


def extract_features(rgb: np.ndarray) -> Features:
    whitened = whiten(_without_black_padding(rgb))
    x1, y1, x2, y2 = find_crop(whitened)
    crop = whitened[y1:y2, x1:x2]
    scaled = _scaled(crop, _working_zoom(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)))
    grey = cv2.cvtColor(scaled, cv2.COLOR_RGB2GRAY)
    keypoints, sift = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.02).detectAndCompute(grey, None)
    # Sorted, since OpenCV's order depends on its threads.
    order = sorted(range(len(keypoints)), key=lambda i: (-keypoints[i].response, keypoints[i].pt, keypoints[i].angle))
    order = order[:KEYPOINTS]
    points = np.array([keypoints[i].pt for i in order], np.float32).reshape(-1, 2)
    descriptors = sift[order].astype(np.uint8) if order else np.zeros((0, 128), np.uint8)
    return Features(points, descriptors, _scaled(scaled, 1 / STRUCTURE_STEP))


def _scaled(pixels: np.ndarray, zoom: float) -> np.ndarray:
    size = [max(round(side * zoom), 1) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _working_zoom(grey: np.ndarray, cell_px: int = 8) -> float:
    """By texture and not by the frame, which padding and turning enlarge."""
    cells = _scaled(grey, 1 / cell_px)
    textured = cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 8
    return float(min(np.sqrt(TEXTURED_PX / max(textured.sum() * cell_px**2, 1)), MAX_SIDE_PX / max(grey.shape), 1.0))


def _without_black_padding(rgb: np.ndarray) -> np.ndarray:
    """Image libraries fill the corners of a turned picture with black."""
    corners = [(x, y) for y in (0, rgb.shape[0] - 1) for x in (0, rgb.shape[1] - 1) if rgb[y, x].max() <= BLACK]
    if len(corners) < 2:
        return rgb
    black = cv2.inRange(rgb, (0, 0, 0), (BLACK,) * 3)
    for corner in corners:
        cv2.floodFill(black, None, corner, (1,))
    padding = cv2.dilate((black == 1).astype(np.uint8), np.ones((9, 9), np.uint8)) > 0
    return np.where(padding[..., None], background_colour(rgb).astype(np.uint8), rgb)
