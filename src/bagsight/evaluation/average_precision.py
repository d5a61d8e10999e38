"""Average precision with all-point interpolation: equation 3 of the paper, after Pascal VOC 2010."""

import numpy as np

from .matching import cumulate


def precision_recall(scores: np.ndarray, hits: np.ndarray, box_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Interpolated: each precision is the best at that recall or beyond."""
    _, true, false = cumulate(scores, hits)
    return np.maximum.accumulate((true / (true + false))[::-1])[::-1], true / box_count


def average_precision(scores: np.ndarray, hits: np.ndarray, box_count: int) -> float:
    precision, recall = precision_recall(scores, hits, box_count)
    return float(precision @ np.diff(recall, prepend=0))
