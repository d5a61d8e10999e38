"""Labels that a detector disagrees with. It must not have trained on the scans that it judges."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..scans.boxes import XYXY, areas, pairwise_iou, shared_areas
from ..scans.manifest import BENIGN, Manifest
from .measures.cannot_clear import is_reason

SAME_OBJECT_IOU = 0.45
# Under it, a scan's labels are taken to be right.
LEAST_DOUBT = 0.05
NOTHING = "nothing looks wrong"


class Suspect(NamedTuple):
    reason: str
    doubt: float
    # What the detector sees, and where.
    label: str = ""
    x1: float = np.nan
    y1: float = np.nan
    x2: float = np.nan
    y2: float = np.nan


def find_suspects(manifest: Manifest, detections: pd.DataFrame) -> pd.DataFrame:
    """For each scan, its `path` and its worst suspect. The most doubtful come first."""
    found = detections[~is_reason(detections)]
    found_in, boxes_in = (each.groupby("path").indices for each in (found, manifest.boxes))
    ignored, rows = manifest.ignored(), []
    for path, status in zip(manifest.scans.path, manifest.scans.status, strict=True):
        own = found.iloc[found_in.get(path, [])], manifest.boxes.iloc[boxes_in.get(path, [])]
        suspects = [each for each in _suspects(*own, ignored[path], status == BENIGN) if each.doubt >= LEAST_DOUBT]
        rows.append(max(suspects, key=lambda each: each.doubt, default=Suspect(NOTHING, 0.0)))
    table = pd.DataFrame(rows, manifest.scans.path).reset_index()
    return table.sort_values(["doubt", "path"], ascending=[False, True], ignore_index=True).round(3)


def _suspects(found: pd.DataFrame, boxes: pd.DataFrame, ignored: np.ndarray, is_benign: bool) -> Iterator[Suspect]:
    xyxy, labelled, scores = found[XYXY].to_numpy(), boxes[XYXY].to_numpy(), found.score.to_numpy()
    overlap, same_class = pairwise_iou(xyxy, labelled), found.label.to_numpy()[:, None] == boxes.label.to_numpy()
    on_it = overlap >= SAME_OBJECT_IOU
    support = (scores[:, None] * (on_it & same_class)).max(axis=0, initial=0)
    explained = (on_it & same_class).any(axis=1) | (pairwise_iou(xyxy, ignored) >= SAME_OBJECT_IOU).any(axis=1)
    # A detection of a part of a labelled threat, or of several at once, is more often a poor box than a lost label.
    smaller = np.minimum(areas(xyxy)[:, None], areas(labelled)).clip(min=1)
    nested = (same_class * shared_areas(xyxy, labelled) / smaller).max(axis=1, initial=0)
    row: Any
    for index, row in zip(np.flatnonzero(~explained), found[~explained].itertuples(), strict=True):
        seen = row.label, row.x1, row.y1, row.x2, row.y2
        if on_it[index].any():
            box = overlap[index].argmax()
            reason = f"wrong class: the box labelled {boxes.label.iloc[box]} looks like {row.label}"
            yield Suspect(reason, row.score - support[box], *seen)
        elif is_benign:
            yield Suspect(f"threat in a benign scan: something looks like {row.label}", row.score, *seen)
        else:
            yield Suspect(f"missing box: something looks like {row.label}", row.score * (1 - nested[index] / 2), *seen)
