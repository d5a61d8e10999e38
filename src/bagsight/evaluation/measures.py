"""The paper's five measures of a set of detections."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from ..scans.manifest import BENIGN, THREAT, UNLABELLED, Manifest
from .average_precision import average_precision, precision_recall
from .intervals import Rate, rate
from .matching import match
from .miss_rate import REFERENCE_FPPI, log_average_miss_rate, reference_miss_rates
from .operating_point import area_under_roc, scan_scores

MIN_MEASURABLE_BAGS = 10


@dataclass(frozen=True)
class ClassMeasures:
    boxes: int
    bags: int
    ap50: float
    lamr: float
    localisation: float
    precision_recall: pd.DataFrame
    miss_rates: pd.DataFrame


@dataclass(frozen=True)
class Measures:
    threshold: float
    # None for a class without boxes, of which nothing can be said.
    classes: dict[str, ClassMeasures | None]
    tpr: Rate | None
    fpr: Rate | None
    auc: float | None

    @property
    def boxed(self) -> dict[str, ClassMeasures]:
        return {label: each for label, each in self.classes.items() if each}

    @property
    def measurable(self) -> list[str]:
        return [label for label, each in self.boxed.items() if each.bags >= MIN_MEASURABLE_BAGS]

    def mean(self, measure: str, labels: list[str] | None = None) -> float | None:
        values = [getattr(self.boxed[label], measure) for label in (self.boxed if labels is None else labels)]
        return fmean(values) if values else None

    def objective(self) -> float:
        """What validation maximises: the mean of AP and the area under the ROC curve, which sees false alarms.

        Classes weigh by their bags, so that luck with two pairs of scissors decides nothing.
        """
        weights = [each.bags for each in self.boxed.values()]
        ap50 = fmean([each.ap50 for each in self.boxed.values()], weights) if weights else 0.0
        return (ap50 + (self.auc or 0.0)) / 2

    def as_json(self) -> dict[str, Any]:
        def by_class(measure: str, absent: int | None = None) -> dict[str, Any]:
            return {label: getattr(each, measure) if each else absent for label, each in self.classes.items()}

        rates = {"tpr": self.tpr, "fpr": self.fpr}
        return {
            "threshold": self.threshold,
            **{name: each.value if each else None for name, each in rates.items()},
            "map50": self.mean("ap50"),
            "map50_measurable": self.mean("ap50", self.measurable),
            "mean_lamr": self.mean("lamr"),
            "mean_localisation": self.mean("localisation"),
            "auc": self.auc,
            **{measure: by_class(measure) for measure in ("ap50", "lamr", "localisation")},
            **{count: by_class(count, absent=0) for count in ("boxes", "bags")},
            **{f"{name}_interval": {"low": r.low, "high": r.high} if r else None for name, r in rates.items()},
            "threat_scans": self.tpr.scans if self.tpr else 0,
            "benign_scans": self.fpr.scans if self.fpr else 0,
        }


def measure(manifest: Manifest, detections: pd.DataFrame, classes: list[str], threshold: float) -> Measures:
    """Benign scans count in AP and the miss rate. Threat scans without boxes count in TPR alone."""
    scans = manifest.scans[manifest.scans.status != UNLABELLED]
    scores = scan_scores(scans, detections)
    alarms = (scores >= threshold) & scans.path.isin(detections.path)
    tpr, fpr = (
        rate(alarms[scans.status == status], scans.group[scans.status == status]) for status in (THREAT, BENIGN)
    )
    auc = area_under_roc(scores.to_numpy(), (scans.status == THREAT).to_numpy()) if tpr and fpr else None

    boxed = scans[scans.boxed]
    boxes = manifest.boxes.merge(boxed[["path", "group"]], on="path")
    judged = detections[detections.path.isin(boxed.path)]
    judged = judged.assign(hit=match(judged, boxes))
    by_class = {
        label: _measure_class(judged[judged.label == label], boxes[boxes.label == label], len(boxed), threshold)
        for label in classes
    }
    return Measures(threshold, by_class, tpr, fpr, auc)


def _measure_class(
    judged: pd.DataFrame, boxes: pd.DataFrame, scan_count: int, threshold: float
) -> ClassMeasures | None:
    if boxes.empty:
        return None
    scores, hits = judged.score.to_numpy(), judged.hit.to_numpy()
    precision, recall = precision_recall(scores, hits, len(boxes))
    curve = pd.DataFrame({"recall": recall, "precision": precision}).drop_duplicates("recall")
    miss_rates = reference_miss_rates(scores, hits, len(boxes), scan_count)
    return ClassMeasures(
        boxes=len(boxes),
        bags=boxes.group.nunique(),
        ap50=average_precision(scores, hits, len(boxes)),
        lamr=log_average_miss_rate(scores, hits, len(boxes), scan_count),
        localisation=float(np.sum(hits & (scores >= threshold)) / len(boxes)),
        precision_recall=curve,
        miss_rates=pd.DataFrame({"fppi": REFERENCE_FPPI, "miss_rate": miss_rates}),
    )
