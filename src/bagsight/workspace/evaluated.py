"""What the stage `evaluate` found, for the stages after it."""

from dataclasses import replace

from pydantic import TypeAdapter

from ..evaluation.evaluation import Evaluation, evaluate
from ..evaluation.held_out import HeldOut, load_detections
from ..evaluation.statistics.intervals import Estimate
from ..evaluation.summaries import false_alarm_caveats, projection_caveats
from ..evaluation.targets import CALIBRATION_FILE, OperatingPoint
from ..files import read_json
from ..scans.manifest import Manifest
from ..scans.split import leaked
from .layout import EVALUATED, MODEL, OUTPUTS

RESULTS_FILE = "results.json"


def load_evaluation(test: HeldOut, classes: list[str]) -> Evaluation:
    estimates = {name: Estimate(**each) for name, each in read_json(EVALUATED / RESULTS_FILE)["estimates"].items()}
    return replace(evaluate(test, load_detections(EVALUATED), classes), known_estimates=estimates)


def load_operating_point() -> OperatingPoint:
    return TypeAdapter(OperatingPoint).validate_python(read_json(MODEL / CALIBRATION_FILE))


def caveats(manifest: Manifest, evaluation: Evaluation) -> list[str]:
    """Why its figures may flatter."""
    found: list[str] = read_json(OUTPUTS / "inspect" / "summary.json")["caveats"]
    # Inspection's one caveat is that the benign scans look unlike the threat scans.
    found += false_alarm_caveats(evaluation.measures, looks_differ=bool(found))
    if not manifest.where(~manifest.model_labelled).has_boxes:
        found.append(
            "No box was checked: no person has drawn any, and the detector has learnt from model-labelled ones. "
            "`bagsight export` writes those out for correction."
        )
    if leak := int(leaked(manifest.scans, manifest.scans.split).sum()):
        found.append(f"The split is not by bag: {leak:,} held-out scans show a training bag.")
    return found + load_operating_point().shortfalls() + projection_caveats(evaluation)
