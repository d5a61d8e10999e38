"""Geometry of boxes given as x1, y1, x2, y2."""

import numpy as np
import numpy.typing as npt

XYXY = ["x1", "y1", "x2", "y2"]


def areas(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[..., 2:] - xyxy[..., :2]).clip(min=0).prod(axis=-1)


def diagonals(xyxy: npt.ArrayLike) -> np.ndarray:
    """A box's size, which hardly changes as a long threat is turned."""
    x1, y1, x2, y2 = np.asarray(xyxy, float).T
    return np.hypot(x2 - x1, y2 - y1)


def clip_boxes(xyxy: np.ndarray, width: float, height: float) -> np.ndarray:
    return xyxy.clip(0, [width, height, width, height])


def touching(xyxy: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each box, whether it overlaps one of the others at all."""
    return pairwise_iou(xyxy, others).sum(axis=1) > 0


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    top_left = np.maximum(first[:, None, :2], second[None, :, :2])
    bottom_right = np.minimum(first[:, None, 2:], second[None, :, 2:])
    return (bottom_right - top_left).clip(min=0).prod(axis=-1)


def pairwise_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = shared_areas(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second)[None] - shared, 1e-12)
