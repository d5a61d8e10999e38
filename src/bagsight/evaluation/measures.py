"""The paper's five measures of a set of detections."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from ..scans.manifest import BENIGN, THREAT, UNLABELLED, Manifest
from .average_precision import COCO_IOUS, average_precision, precision_recall
from .intervals import Rate, rate
from .matching import MISS, Ranking, match
from .miss_rate import REFERENCE_FPPI, log_average_miss_rate, reference_miss_rates
from .operating_point import Roc, roc_of, scan_scores

MIN_MEASURABLE_BAGS = 10


@dataclass(frozen=True)
class Judged:
    """What became of each scan, box and detection. All three tables have `group`."""

    scans: pd.DataFrame  # with `score` and `alarm`
    boxes: pd.DataFrame  # with the `score` of the detection that hit it, and `located`
    detections: pd.DataFrame
    hits: np.ndarray  # for each detection and each of COCO_IOUS, the first of which is 0.5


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
    roc: Roc | None
    judged: Judged

    @property
    def auc(self) -> float | None:
        return self.roc.area() if self.roc else None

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
    judged = _judge(manifest, detections, threshold)
    scans = judged.scans
    tpr, fpr = (rate(scans.alarm[scans.status == kind], scans.group[scans.status == kind]) for kind in (THREAT, BENIGN))
    roc = roc_of(Ranking(scans.score.to_numpy(), (scans.status == THREAT).to_numpy()))
    return Measures(threshold, {label: _measure_class(judged, label) for label in classes}, tpr, fpr, roc, judged)


def _judge(manifest: Manifest, detections: pd.DataFrame, threshold: float) -> Judged:
    scans = manifest.scans.loc[manifest.scans.status != UNLABELLED, ["path", "group", "status", "boxed"]]
    scores = scan_scores(scans, detections)
    scans = scans.assign(score=scores, alarm=(scores >= threshold) & scans.path.isin(detections.path))
    boxes, detections = (each.merge(scans.loc[scans.boxed, ["path", "group"]]) for each in (manifest.boxes, detections))
    hit = match(detections, boxes, COCO_IOUS)
    found_at = np.full(len(boxes), np.nan)
    found_at[hit[hit[:, 0] != MISS, 0]] = detections.score[hit[:, 0] != MISS]
    return Judged(scans, boxes.assign(score=found_at, located=found_at >= threshold), detections, hit != MISS)


def _measure_class(judged: Judged, label: str) -> ClassMeasures | None:
    boxes, ours = judged.boxes[judged.boxes.label == label], (judged.detections.label == label).to_numpy()
    if boxes.empty:
        return None
    true, false = Ranking(judged.detections.score.to_numpy()[ours], judged.hits[ours, 0]).counts()
    precision, recall = precision_recall(true, false, len(boxes))
    scan_count = judged.scans.boxed.sum()
    miss_rates = reference_miss_rates(true, false, len(boxes), scan_count)
    return ClassMeasures(
        boxes=len(boxes),
        bags=boxes.group.nunique(),
        ap50=average_precision(true, false, len(boxes)),
        lamr=log_average_miss_rate(true, false, len(boxes), scan_count),
        localisation=float(boxes.located.mean()),
        precision_recall=pd.DataFrame({"recall": recall, "precision": precision}).drop_duplicates("recall"),
        miss_rates=pd.DataFrame({"fppi": REFERENCE_FPPI, "miss_rate": miss_rates}),
    )
