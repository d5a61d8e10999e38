"""Results by thirds: of the threats' sizes, and of how like its nearest training scan a scan is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..scans.manifest import THREAT
from .intervals import Rate, rate
from .measures import MIN_MEASURABLE_BAGS, Judged


@dataclass(frozen=True)
class Third:
    lowest: float
    highest: float
    # None in under MIN_MEASURABLE_BAGS bags.
    rate: Rate | None


def by_size(judged: Judged) -> list[Third]:
    """The share of boxes located, by their diagonal in pixels."""
    boxes = judged.boxes
    return _thirds(boxes, "located", pd.Series(np.hypot(boxes.x2 - boxes.x1, boxes.y2 - boxes.y1)))


def by_likeness(judged: Judged, likeness: pd.Series) -> dict[str, list[Third]]:
    """`likeness` is by path. A detector that only remembers does well in the last third alone."""
    threat = judged.scans.status == THREAT
    parts = {"localisation": (judged.boxes, "located"), "tpr": (judged.scans[threat], "alarm")}
    parts["fpr"] = judged.scans[~threat], "alarm"
    return {name: _thirds(rows, outcome, rows.path.map(likeness)) for name, (rows, outcome) in parts.items()}


def _thirds(rows: pd.DataFrame, outcome: str, by: pd.Series) -> list[Third]:
    if rows.empty:
        return []
    # Equal values stay together.
    third = np.searchsorted(by.quantile([1 / 3, 2 / 3]).to_numpy(), by.to_numpy())
    return [
        Third(
            float(by[part.index].min()),
            float(by[part.index].max()),
            rate(part[outcome], part.group) if part.group.nunique() >= MIN_MEASURABLE_BAGS else None,
        )
        for _, part in rows.groupby(third)
    ]
