"""The threshold for one target, by bag, and where the scans cannot support that target.

This is conformal risk control (Angelopoulos et al., 2022), with a bag's share of misjudged scans as its loss.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import BagsightError
from ..scans.manifest import BENIGN, THREAT
from .measures.cannot_clear import reasons_in
from .measures.operating_point import scan_scores

ROUNDING = 1e-9


@dataclass(frozen=True)
class Calibration:
    threshold: float
    target_tpr: float
    # The threat bags that it rests on, and the share of them that alarm.
    bags: int
    reached: float
    # Where the target is one class's.
    label: str | None = None

    @property
    def bags_needed(self) -> int | None:
        """n bags can vouch for n / (n + 1) at most, so none can for a target of 1."""
        return math.ceil(self.target_tpr / (1 - self.target_tpr) - ROUNDING) if self.target_tpr < 1 else None

    def shortfalls(self) -> list[str]:
        found, target = [], f"{100 * self.target_tpr:g}%"
        kind = f"bags with {self.label}" if self.label else "threat bags"
        if self.bags_needed is None or self.bags < self.bags_needed:
            need = (
                f"The target of {target} needs {self.bags_needed:,}: add threat scans, or lower threshold.target_tpr."
                if self.bags_needed
                else f"No number of bags supports a target of {target}: lower threshold.target_tpr."
            )
            found.append(
                f"The threshold rests on {self.bags:,} {kind} of the validation split, which support a detection "
                f"rate of {self.bags / (self.bags + 1):.1%} at most. {need}"
            )
        if self.bags and self.reached < self.target_tpr - ROUNDING:
            found.append(
                f"No threshold reaches the target of {target}. At the lowest, the model detects {self.reached:.1%} of "
                f"the validation split's {kind}, so it needs more training or more scans."
            )
        return found


@dataclass(frozen=True)
class Budget:
    threshold: float
    target_fpr: float
    # The benign bags that it rests on, and the share of them that alarm.
    bags: int
    reached: float

    def shortfalls(self) -> list[str]:
        found, target, needed = [], f"{100 * self.target_fpr:g}%", math.ceil(1 / self.target_fpr - 1 - ROUNDING)
        if self.bags < needed:
            found.append(
                f"The threshold rests on {self.bags:,} benign bags of the validation split, which support a "
                f"false-alarm budget of {1 / (self.bags + 1):.1%} at least. The budget of {target} needs {needed:,}: "
                "add benign scans, or raise threshold.target_fpr."
            )
        if self.reached > self.target_fpr + ROUNDING:
            found.append(
                f"No threshold keeps the false-alarm budget of {target}: {self.reached:.1%} of the validation split's "
                "benign bags cannot be cleared, and those always alarm."
            )
        return found


def calibrate(scans: pd.DataFrame, detections: pd.DataFrame, target_tpr: float, lowest: float) -> Calibration:
    """On the threat scans that the model could judge.

    The others alarm anyway, and a threshold that counted on them would miss its target once they became rarer.
    """
    threats = scans[(scans.status == THREAT) & ~scans.path.isin(reasons_in(detections).path)]
    if threats.empty:
        return Calibration(lowest, target_tpr, 0, 0.0)
    scores = scan_scores(threats, detections)
    threshold = choose_threshold(scores.to_numpy(), threats.group.to_numpy(), target_tpr, lowest)
    return Calibration(threshold, target_tpr, threats.group.nunique(), alarming_bags(threats, detections, threshold))


def spend_budget(scans: pd.DataFrame, detections: pd.DataFrame, target_fpr: float, lowest: float) -> Budget:
    """On all benign scans. Those that the model could not judge use up a part of the budget."""
    benign = scans[scans.status == BENIGN]
    if benign.empty:
        raise BagsightError(
            "threshold.target_fpr needs benign scans, and the validation split has none. Add some, or set it to null."
        )
    scores = scan_scores(benign, detections).to_numpy()
    threshold = threshold_for_budget(scores, benign.group.to_numpy(), target_fpr, lowest)
    return Budget(threshold, target_fpr, benign.group.nunique(), alarming_bags(benign, detections, threshold))


def alarming_bags(scans: pd.DataFrame, detections: pd.DataFrame, threshold: float) -> float:
    """Their share. Each counts by the share of its scans that alarm."""
    return float((scan_scores(scans, detections) >= threshold).groupby(scans.group).mean().mean())


def choose_threshold(scores: np.ndarray, bags: np.ndarray, target_tpr: float, lowest: float) -> float:
    """The highest at which the target would hold even with one more bag, missed in all its scans.

    With too few bags for that, the lowest of the scores.
    """
    ranked, alarming = _bags_by_falling_score(scores, bags)
    rank = min(int(np.searchsorted(alarming, target_tpr * (alarming[-1] + 1) - ROUNDING)), len(scores) - 1)
    # Rounded down, so that the deciding scan still alarms on hardware that differs in the last digits.
    return max(math.floor(ranked[rank] * 10_000 - 0.1) / 10_000, lowest)


def threshold_for_budget(scores: np.ndarray, bags: np.ndarray, target_fpr: float, lowest: float) -> float:
    """The lowest at which the budget would hold even with one more bag, which alarms in all its scans.

    Where none does, just over the highest of the scores that a threshold can exceed.
    """
    ranked, alarming = _bags_by_falling_score(scores, bags)
    cleared = ranked[(alarming > target_fpr * (alarming[-1] + 1) - 1 + ROUNDING) & (ranked < 1)]
    return float(np.clip(math.ceil(cleared.max(initial=0) * 10_000 + 0.1) / 10_000, lowest, 1))


def _bags_by_falling_score(scores: np.ndarray, bags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores, and how many bags alarm from each one up."""
    _, bag, sizes = np.unique(bags, return_inverse=True, return_counts=True)
    order = np.argsort(-scores)
    return scores[order], np.cumsum(1 / sizes[bag][order])
