"""Everything that is measured of one detector on one split, with intervals."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ..scans.manifest import THREAT, Manifest
from .bootstrap import PLANTED, Resampled, resample, resample_share
from .breakdowns import by_size
from .intervals import Estimate
from .measures import Measures, measure
from .planted import Planted, judge_planted
from .prevalence import ONE_IN, AtPrevalence, at_prevalence


@dataclass(frozen=True)
class HeldOut:
    """A split's real scans, and its benign scans with objects planted in them."""

    real: Manifest
    planted: Manifest

    def without_harmless(self) -> "HeldOut":
        return HeldOut(self.real, self.planted.where(self.planted.scans.status == THREAT))

    def without_bags(self, groups: set[str]) -> "HeldOut":
        plants = self.planted.scans
        touched = plants.background_group.isin(groups) | plants.object_group.isin(groups)
        return HeldOut(self.real.where(~self.real.scans.group.isin(groups)), self.planted.where(~touched))


@dataclass(frozen=True)
class Findings:
    """A detector's detections in both parts of a HeldOut."""

    real: pd.DataFrame
    planted: pd.DataFrame
    threshold: float


@dataclass(frozen=True)
class Evidence:
    measures: Measures
    planted: Planted

    @cached_property
    def resampled(self) -> Resampled:
        resampled, threats = resample(self.measures), self.planted.threats
        if threats.empty:
            return resampled
        return resampled.joined(resample_share(PLANTED, threats.score >= self.planted.threshold, threats.group))

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """What is absent is not measurable."""
        estimates = self.resampled.estimates()
        if (roc := self.measures.roc) and "fpr_at_tpr.90" in estimates:
            # A threshold of 0 would count what was not detected.
            threshold = max(float(roc.thresholds[roc.first_reaching(0.9)]), 1e-9)
            if located := replace(self.planted, threshold=threshold).located:
                estimates["planted_at_tpr.90"] = located
        return estimates

    def prevalences(self) -> dict[int, AtPrevalence]:
        tpr, fpr = self.measures.tpr, self.measures.fpr
        return {one_in: at_prevalence(tpr, fpr, one_in) for one_in in ONE_IN} if tpr and fpr else {}

    def headline(self) -> dict[str, Any]:
        """Few enough figures to compare runs by."""
        named = {"coco_map": "coco_map", "fpr_at_tpr_90": "fpr_at_tpr.90", "planted_at_tpr_90": "planted_at_tpr.90"}
        found = {key: self.estimates.get(name) for key, name in (named | {PLANTED: PLANTED}).items()}
        return self.measures.as_json() | {key: each.value if each else None for key, each in found.items()}

    def as_json(self) -> dict[str, Any]:
        plants = {"located": self.planted.located, **self.planted.controls()}
        return {
            **self.measures.as_json(),
            "estimates": {name: each.as_json() for name, each in self.estimates.items()},
            "planted": {name: each.as_json() if each else None for name, each in plants.items()},
            "prevalence": {f"1_in_{one_in}": asdict(each) for one_in, each in self.prevalences().items()},
            "by_size": [asdict(third) for third in by_size(self.measures.judged)],
        }


def weigh(held_out: HeldOut, findings: Findings, classes: list[str]) -> Evidence:
    return Evidence(
        measure(held_out.real, findings.real, classes, findings.threshold),
        judge_planted(held_out.planted, findings.planted, findings.real, findings.threshold),
    )
