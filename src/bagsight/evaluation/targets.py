"""From the section `threshold` to what a model ships with: one threshold, and the odds that suit each class to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import read_json
from ..params.sections import ThresholdParams
from ..scans.detections import raised
from ..scans.manifest import BENIGN, THREAT
from .measures.cannot_clear import is_reason
from .threshold import Budget, Calibration, alarming_bags, calibrate, spend_budget

CALIBRATION_FILE = "calibration.json"
_BY_THRESHOLD = attrgetter("threshold")


@dataclass(frozen=True)
class Rates:
    """By bag, on the validation split."""

    threshold: float
    tpr: float
    fpr: float


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    class_odds: dict[str, float]
    calibrations: list[Calibration]
    budget: Budget | None = None
    # With a budget: what it gives, and what the detection target would.
    at_budget: Rates | None = None
    at_target: Rates | None = None
    # How far the threshold was lowered, so that it also holds in another precision.
    allowance: float = 0.0
    # The section `threshold` that it was set for.
    targets: dict[str, Any] | None = None

    @property
    def meets_both(self) -> bool:
        return self.at_target is None or self.threshold <= self.at_target.threshold

    def shortfalls(self) -> list[str]:
        found = [sentence for each in (*self.calibrations, self.budget) if each for sentence in each.shortfalls()]
        if self.at_budget and self.at_target and not self.meets_both:
            found.append(
                "threshold.target_tpr and threshold.target_fpr cannot both be promised, and the budget decides. On "
                f"the validation split it gives {self.at_budget.tpr:.1%} detections at {self.at_budget.fpr:.1%} false "
                f"alarms. The detection target would give {self.at_target.tpr:.1%} at {self.at_target.fpr:.1%}."
            )
        return found


def set_operating_point(
    scans: pd.DataFrame, runs: Sequence[pd.DataFrame], classes: list[str], targets: ThresholdParams, lowest: float
) -> OperatingPoint:
    """`runs` are the detections in each precision that may serve the model, the usual one first. It suits them all."""
    point = _point(scans, runs, classes, targets, lowest)
    usual = _point(scans, runs[:1], classes, targets, lowest) if len(runs) > 1 else point
    allowance = usual.threshold - point.threshold
    return replace(point, allowance=allowance, targets=targets.model_dump())


def was_set_for_other_targets(model_folder: Path, targets: ThresholdParams) -> bool:
    """A model of release 0.1.0 does not say, but had neither a budget nor targets by class."""
    file = model_folder / CALIBRATION_FILE
    its_own = file.exists() and read_json(file).get("targets")
    return its_own != targets.model_dump() if its_own else bool(targets.target_fpr or targets.class_tprs)


def rescored(detections: pd.DataFrame, class_odds: Mapping[str, float]) -> pd.DataFrame:
    factors = detections.label.map(class_odds).astype(float).fillna(1)
    return detections.assign(score=raised(detections.score, factors))


def _point(
    scans: pd.DataFrame, runs: Sequence[pd.DataFrame], classes: list[str], targets: ThresholdParams, lowest: float
) -> OperatingPoint:
    def for_class(label: str, target: float) -> Calibration:
        """By its own detections: a gun must not be found only because a knife lies beside it."""
        having = scans[[label in labels for labels in scans.labels]]
        own = (calibrate(having, each[(each.label == label) | is_reason(each)], target, lowest) for each in runs)
        return replace(min(own, key=_BY_THRESHOLD), label=label)

    general = min((calibrate(scans, each, targets.general_tpr, lowest) for each in runs), key=_BY_THRESHOLD)
    by_class = [for_class(label, target) for label, target in targets.class_tprs.items()]
    needed = dict.fromkeys(classes, general) | {each.label: each for each in by_class if each.label and each.bags}
    common = max(each.threshold for each in needed.values())
    odds = {label: _odds_factor(each.threshold, common) for label, each in needed.items() if each.threshold < common}
    point = OperatingPoint(common, odds, [general] * (general in needed.values()) + by_class)
    if targets.target_fpr is None:
        return point

    runs = [rescored(each, odds) for each in runs]
    budget = max((spend_budget(scans, each, targets.target_fpr, lowest) for each in runs), key=_BY_THRESHOLD)
    at_budget, at_target = (
        Rates(at, *(alarming_bags(scans[scans.status == kind], runs[0], at) for kind in (THREAT, BENIGN)))
        for at in (budget.threshold, common)
    )
    return replace(point, threshold=budget.threshold, budget=budget, at_budget=at_budget, at_target=at_target)


def _odds_factor(score: float, wanted: float) -> float:
    """Rounded up, so that the score reaches what is wanted."""
    return math.ceil(1000 * (wanted / (1 - wanted)) / (score / (1 - score))) / 1000
