"""From detections to alarms: each scan's score, the threshold for a detection rate, and the ROC curve."""

import math

import numpy as np
import pandas as pd

from .matching import cumulate


def scan_scores(scans: pd.DataFrame, detections: pd.DataFrame) -> pd.Series:
    """Each scan's highest score, and 0 where nothing was detected."""
    return scans.path.map(detections.groupby("path").score.max()).astype(float).fillna(0.0)


def choose_threshold(threat_scores: np.ndarray, target_tpr: float, lowest: float) -> float:
    """The highest threshold at which a new threat scan is expected to alarm at the target rate.

    A new scan outscores the k-th highest of n with probability k / (n + 1), hence the n + 1.
    """
    rank = min(math.ceil(target_tpr * (len(threat_scores) + 1) - 1e-9), len(threat_scores))
    # Rounded down, so that the deciding scan still alarms on hardware that differs in the last digits.
    return max(math.floor(np.sort(threat_scores)[-rank] * 10_000 - 0.1) / 10_000, lowest)


def roc_curve(scores: np.ndarray, is_threat: np.ndarray) -> pd.DataFrame:
    thresholds, true, false = cumulate(scores, is_threat)
    return pd.DataFrame({"threshold": thresholds, "fpr": false / false[-1], "tpr": true / true[-1]})


def area_under_roc(scores: np.ndarray, is_threat: np.ndarray) -> float:
    curve = roc_curve(scores, is_threat)
    return float(np.trapezoid([0, *curve.tpr], [0, *curve.fpr]))
