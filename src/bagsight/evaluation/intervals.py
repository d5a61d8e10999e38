"""How far a rate can be trusted when several scans show one bag."""

import math
from dataclasses import dataclass

import pandas as pd

Z_95 = 1.959964


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float
    scans: int
    effective_scans: float

    def __str__(self) -> str:
        return f"{self.value:.1%} (95% interval {self.low:.1%} to {self.high:.1%}, {self.scans:,} scans)"


def effective_size(groups: pd.Series) -> float:
    """(sum m)^2 / sum m^2 for m scans a bag: as if the scans of a bag always agreed."""
    sizes = groups.value_counts().to_numpy(dtype=float)
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if len(sizes) else 0.0


def wilson_interval(share: float, size: float, z: float = Z_95) -> tuple[float, float]:
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    half = z * math.sqrt(share * (1 - share) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    return min(max(centre - half, 0.0), share), max(min(centre + half, 1.0), share)


def rate(happened: pd.Series, groups: pd.Series) -> Rate | None:
    if not len(happened):
        return None
    share, size = float(happened.mean()), effective_size(groups)
    return Rate(share, *wilson_interval(share, size), len(happened), size)
