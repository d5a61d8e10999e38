"""The paper's image transformation: flips and scaling, and no change of colour, no noise and no shear."""

import cv2
import numpy as np

from ..params import DetectorParams
from ..scans.boxes import areas, clip_boxes

# A window's edge can cut a threat. With less of it than this in view, it is no longer recognisable.
MIN_VISIBLE = 0.35


def transform(
    pixels: np.ndarray, xyxy: np.ndarray, params: DetectorParams, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The transformed pixels, the boxes that remain, and which of the given boxes they are."""
    zoom = np.exp(rng.uniform(*np.log(sorted(params.scaling))))
    size = np.maximum(np.rint(np.array(pixels.shape[1::-1]) * zoom), 1).astype(int)
    xyxy = xyxy * np.tile(size / pixels.shape[1::-1], 2)
    pixels = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_LINEAR)

    if params.window_px:
        pixels, xyxy = _cut_window(pixels, xyxy, params.window_px, rng)
    height, width = pixels.shape[:2]
    inside = clip_boxes(xyxy, width, height)
    kept = (areas(inside) >= MIN_VISIBLE * areas(xyxy)) & (inside[:, 2:] - inside[:, :2] >= 1).all(axis=1)
    xyxy = inside[kept]

    if params.flips and rng.random() < 0.5:
        pixels, xyxy = pixels[:, ::-1], xyxy[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0]
    if params.flips and rng.random() < 0.5:
        pixels, xyxy = pixels[::-1], xyxy[:, [0, 3, 2, 1]] * [1, -1, 1, -1] + [0, height, 0, height]
    if params.quarter_turns and rng.random() < 0.5:
        pixels, xyxy = pixels.transpose(1, 0, 2), xyxy[:, [1, 0, 3, 2]]
    return pixels, xyxy, kept


def _cut_window(
    pixels: np.ndarray, xyxy: np.ndarray, side: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A square around one threat or, in a benign scan, around a dense place, where false alarms happen."""
    target = xyxy[rng.integers(len(xyxy))] if len(xyxy) else np.tile(_dense_point(pixels, rng), 2)
    low, high = np.sort([target[2:] - side, target[:2]], axis=0)
    spare = np.array(pixels.shape[1::-1]) - side
    x, y = np.clip(rng.uniform(low, high), np.minimum(spare, 0), np.maximum(spare, 0)).astype(int).tolist()
    shift = np.array([[1.0, 0, -x], [0, 1, -y]])
    window = cv2.warpAffine(pixels, shift, (side, side), flags=cv2.INTER_NEAREST, borderValue=(255, 255, 255))
    return window, xyxy - [x, y, x, y]


def _dense_point(pixels: np.ndarray, rng: np.random.Generator, step: int = 8) -> np.ndarray:
    # Organic matter is orange, so the red channel is dark where metal is.
    weights = (256.0 - pixels[::step, ::step, 0]) ** 2
    y, x = np.unravel_index(rng.choice(weights.size, p=weights.ravel() / weights.sum()), weights.shape)
    return np.array([x, y]) * step
