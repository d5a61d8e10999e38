"""Everything that is measured of one detector on one split, with intervals."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from .held_out import HeldOut, HeldOutDetections
from .measures.breakdowns import Tercile, by_size
from .measures.measure import Measures, measure
from .measures.planted import PlantedResults, measure_planted
from .measures.prevalence import AtPrevalence, prevalences
from .statistics.bootstrap import PLANTED, Resampled, resample, resample_share
from .statistics.intervals import Estimate


@dataclass(frozen=True)
class Evaluation:
    measures: Measures
    planted: PlantedResults
    # From an earlier stage, so that the bootstrap is run once.
    known_estimates: dict[str, Estimate] | None = None

    @cached_property
    def resampled(self) -> Resampled:
        resampled, threats = resample(self.measures), self.planted.threats
        if threats.empty:
            return resampled
        return resampled.joined(resample_share(PLANTED, threats.score >= self.planted.threshold, threats.group))

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """What is absent is not measurable."""
        if self.known_estimates is not None:
            return self.known_estimates
        estimates = self.resampled.estimates()
        strays = self.measures.strays if "stray_at_tpr.90" in estimates else None
        if strays and (located := replace(self.planted, threshold=strays.threshold_at(0.9)).located):
            estimates["planted_at_tpr.90"] = located
        return estimates

    def prevalences(self) -> dict[int, AtPrevalence]:
        return prevalences(self.measures.tpr, self.measures.fpr)

    def by_size(self) -> list[Tercile]:
        return by_size(self.measures.matches)

    def headline(self) -> dict[str, Any]:
        """Few enough figures to compare runs by."""
        named = {"coco_map": "coco_map", "fpr_at_tpr_90": "fpr_at_tpr.90", "planted_at_tpr_90": "planted_at_tpr.90"}
        found = {key: self.estimates.get(name) for key, name in (named | {PLANTED: PLANTED}).items()}
        values = {key: each.value if each else None for key, each in found.items()}
        stray = self.estimates.get("stray_at_tpr.90")
        interval = {"stray_at_tpr_90_interval": stray and {"low": stray.low, "high": stray.high}}
        return self.measures.as_json() | values | interval | {"planted_lead": self.planted.lead}

    def as_json(self) -> dict[str, Any]:
        plants = {"located": self.planted.located, **self.planted.controls()}
        return {
            **self.measures.as_json(),
            "estimates": {name: each.as_json() for name, each in self.estimates.items()},
            "planted": {name: each.as_json() if each else None for name, each in plants.items()},
            "planted_lead": self.planted.lead,
            "prevalence": {f"1_in_{one_in}": asdict(each) for one_in, each in self.prevalences().items()},
            "by_size": [asdict(third) for third in self.by_size()],
        }


def evaluate(held_out: HeldOut, detections: HeldOutDetections, classes: list[str]) -> Evaluation:
    return Evaluation(
        measure(held_out.real, detections.real, classes, detections.threshold),
        measure_planted(held_out.planted, detections.planted, detections.real, detections.threshold),
    )


def at_a_glance(headline: dict[str, Any]) -> dict[str, float]:
    """The figures that every run and version has in MLflow, as far as they are measurable."""
    keys = ("map50", "coco_map", "auc", "tpr", "fpr", "stray", "false_boxes", "planted")
    return {key: headline[key] for key in keys if headline.get(key) is not None}
