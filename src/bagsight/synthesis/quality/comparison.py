"""FID and KID of a set of sprites against real cut-outs, beside real against real."""

from dataclasses import dataclass

import numpy as np

from .fid import fid
from .kid import kid

HALVINGS = 20


@dataclass(frozen=True)
class Quality:
    fid: float
    fid_floor: float
    # FID falls as samples grow, so it and its floor have this many on each side.
    fid_samples: int
    kid: float
    kid_floor: float
    # How far KID scatters between two halves of the real cut-outs.
    kid_floor_sd: float
    kid_samples: int
    kid_real_samples: int


def compare(features: np.ndarray, real: np.ndarray, seed: int) -> Quality | None:
    """None with too few of either for a covariance."""
    size = min(len(features), len(real) // 2)
    if size < 2:
        return None
    rng, fids, floors, kid_floors = np.random.default_rng(seed), [], [], []
    for _ in range(HALVINGS):
        half, other_half = np.array_split(rng.permutation(real), 2)
        fids.append(fid(rng.permutation(features)[:size], half[:size]))
        floors.append(fid(other_half[:size], half[:size]))
        kid_floors.append(kid(other_half, half))
    return Quality(
        fid=float(np.mean(fids)),
        fid_floor=float(np.mean(floors)),
        fid_samples=size,
        kid=kid(features, real),
        kid_floor=float(np.mean(kid_floors)),
        kid_floor_sd=float(np.std(kid_floors, ddof=1)),
        kid_samples=len(features),
        kid_real_samples=len(real),
    )
