"""Which detections hit a labelled box."""

import numpy as np
import pandas as pd

from ..scans.boxes import XYXY, pairwise_iou

HIT_IOU = 0.5


def match(detections: pd.DataFrame, boxes: pd.DataFrame) -> np.ndarray:
    """For each detection, whether it is a hit. Best score first, each takes the free box that it overlaps most."""
    hits = np.zeros(len(detections), bool)
    found, scores, labelled = detections[XYXY].to_numpy(), detections.score.to_numpy(), boxes[XYXY].to_numpy()
    boxes_of = boxes.groupby(["path", "label"]).indices
    for key, rows in detections.groupby(["path", "label"]).indices.items():
        if key not in boxes_of:
            continue
        overlap = pairwise_iou(found[rows], labelled[boxes_of[key]])
        # Equal scores go by overlap, so that the order of a file's rows changes nothing.
        for index in np.lexsort((-overlap.max(axis=1), -scores[rows])):
            best = overlap[index].argmax()
            if overlap[index, best] >= HIT_IOU:
                hits[rows[index]] = True
                overlap[:, best] = 0
    return hits


def cumulate(scores: np.ndarray, hits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score, from the highest down, with the hits and the false positives at or above it."""
    thresholds, level = np.unique(-scores, return_inverse=True)
    true, false = (np.bincount(level[chosen], minlength=len(thresholds)).cumsum() for chosen in (hits, ~hits))
    return -thresholds, true, false
