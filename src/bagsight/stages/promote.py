"""Register the trained detector as the candidate, and make it the champion if the gate has no objection."""

import pandas as pd

from ..detector.batch_inference import detection_table
from ..detector.inference import SPEC_FILE, Detection
from ..detector.spec import MIN_SCORE
from ..errors import bullets
from ..evaluation.gate import objections
from ..evaluation.measures import Measures, measure
from ..files import read_json
from ..params import Params
from ..progress import say, track
from ..report.summaries import describe_rates
from ..scans.decoding import read_image_bytes
from ..scans.manifest import Manifest
from ..scans.split import leaked
from ..tracking.logged_model import LoggedModel
from ..tracking.packaging import model_hash
from ..tracking.registry import CHAMPION, annotate, find_version, register_candidate, set_alias
from ..tracking.runs import experiment_name, model_run
from ..tracking.status import describe_status
from ..tracking.store import model_name
from ..workspace.layout import DATA_REPORT, MODEL, OUTPUTS
from .outputs import marked, stage_manifest, write_metrics


def run(params: Params) -> None:
    manifest = stage_manifest("split", params)
    test, name, spec = manifest.of_split("test"), model_name(manifest.simulated), read_json(MODEL / SPEC_FILE)
    with model_run(model_hash(MODEL), "promote", params, manifest) as run:
        number = register_candidate(name, MODEL, run.id)

    detections = pd.read_parquet(OUTPUTS / "evaluate" / "detections.parquet")
    candidate, champion = measure(test, detections, spec["classes"], spec["threshold"]), find_version(name, CHAMPION)
    rival = _measure_logged(champion.uri, test, spec["classes"]) if champion and champion.number != number else None
    against = objections(candidate, rival, params.threshold.target_tpr, params.gate.max_fpr)
    if against:
        verdict, reasons = "refused", f"The gate refused it:\n{bullets(against)}"
    elif experiment := experiment_name():
        verdict = "passed"
        reasons = f"The experiment {experiment} moves no champion. Once it is applied: dvc repro -f -s promote"
    else:
        verdict, reasons = (
            "promoted",
            "It passes the floors" + (", and is no worse than the champion." if rival else "."),
        )

    tags = {"verdict": verdict, "reasons": reasons, "data_hash": manifest.data_hash()}
    annotate(
        name, number, _description(candidate, manifest), tags | {"data": "simulated" if test.simulated else "real"}
    )
    if verdict == "promoted":
        set_alias(name, CHAMPION, number)
    write_metrics("promote", {"passed": not against}, test.simulated)
    say(f"\n{describe_status(name, DATA_REPORT)}")


def _measure_logged(uri: str, test: Manifest, classes: list[str]) -> Measures:
    model = LoggedModel(uri)

    def detect(path: str) -> list[Detection]:
        return [
            Detection(**threat) for threat in model.predict(read_image_bytes(test.root / path), MIN_SCORE)["threats"]
        ]

    paths = track(test.scans.path, "Testing the champion", len(test.scans))
    return measure(test, detection_table((path, detect(path)) for path in paths), classes, model.threshold)


def _description(measures: Measures, manifest: Manifest) -> str:
    labels = measures.measurable or list(measures.boxed)
    heading = f"{marked('On the test split', manifest)}, at a threshold of {measures.threshold:g}:"
    lines = [heading, describe_rates(measures), f"mAP50 over {', '.join(labels)}: {measures.mean('ap50', labels):.3f}"]
    caveats = read_json(OUTPUTS / "inspect" / "summary.json")["caveats"]
    if leak := int(leaked(manifest.scans, manifest.scans.split).sum()):
        caveats.append(f"The split is not by bag: {leak:,} held-out scans show a training bag.")
    return "\n".join([*lines, *(f"Caveat: {caveat}" for caveat in caveats)])
