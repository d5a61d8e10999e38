"""How much that is synthetic training takes, and from which sources."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...params.sections import DetectorParams


@dataclass(frozen=True)
class Mix:
    # Synthetic scans for each real one.
    ratio: float
    # Of the synthetic scans, by source. They add up to 1.
    shares: dict[str, float]
    # Whether the two count pasted threats instead, in place of `detector.pastes`.
    pasted: bool = False

    @property
    def scans_by_source(self) -> dict[str, float]:
        """Synthetic scans for each real one."""
        return {source: self.ratio * share for source, share in sorted(self.shares.items()) if not self.pasted}

    def applied_to(self, params: DetectorParams) -> DetectorParams:
        pastes = {source: self.ratio * share * params.pieces for source, share in self.shares.items()}
        return params.model_copy(update={"pastes": pastes}) if self.pasted else params

    def as_params(self) -> dict[str, float]:
        return {
            "ratio": round(self.ratio, 4),
            **{f"share.{name}": round(each, 4) for name, each in self.shares.items()},
        }


REAL_ONLY = Mix(0.0, {})


def mix_as_made(counts: Mapping[str, float], ratio: float, pasted: bool = False) -> Mix:
    """`counts` are by source."""
    total = sum(counts.values())
    return Mix(ratio, {source: count / total for source, count in sorted(counts.items())}, pasted)


def real_per_epoch(threat_scans: int, params: DetectorParams) -> float:
    """An epoch has as many threat scans as the training split, and the benign scans that go with them."""
    return threat_scans / (1 - params.benign_share)
