"""Results by thirds: of the threats' sizes, and of how like its nearest training scan a scan is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...scans.boxes import XYXY, diagonals
from ...scans.manifest import THREAT
from ..statistics.intervals import MIN_MEASURABLE_BAGS, Rate, rate
from .measure import Matches


@dataclass(frozen=True)
class Tercile:
    lowest: float
    highest: float
    # None in under MIN_MEASURABLE_BAGS bags.
    rate: Rate | None


def by_size(matches: Matches) -> list[Tercile]:
    """The share of boxes located, by their diagonal in pixels."""
    boxes = matches.boxes
    return _terciles(boxes, "located", pd.Series(diagonals(boxes[XYXY]), boxes.index))


def by_likeness(matches: Matches, likeness: pd.Series) -> dict[str, list[Tercile]]:
    """`likeness` is by path. A detector that only remembers does well in the last third alone."""
    threat = matches.scans.status == THREAT
    parts = {"localisation": (matches.boxes, "located"), "tpr": (matches.scans[threat], "alarm")}
    parts["fpr"] = matches.scans[~threat], "alarm"
    return {name: _terciles(rows, outcome, rows.path.map(likeness)) for name, (rows, outcome) in parts.items()}


def _terciles(rows: pd.DataFrame, outcome: str, by: pd.Series) -> list[Tercile]:
    if rows.empty:
        return []
    # Equal values stay together.
    third = np.searchsorted(by.quantile([1 / 3, 2 / 3]).to_numpy(), by.to_numpy())
    return [
        Tercile(
            float(by[part.index].min()),
            float(by[part.index].max()),
            rate(part[outcome], part.group) if part.group.nunique() >= MIN_MEASURABLE_BAGS else None,
        )
        for _, part in rows.groupby(third)
    ]
