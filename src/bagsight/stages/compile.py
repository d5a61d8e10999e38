"""Choose the runtime that ships, and set the threshold with it. Both on validation."""

import shutil
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from ..detector.batch_inference import SavedDetector
from ..detector.runtimes.compiling import accuracy_loss, choose_runtime, fastest_first
from ..detector.runtimes.pytorch_runtime import load_network
from ..detector.spec import MIN_SCORE, VALIDATION_DETECTIONS, DetectorSpec, read_spec
from ..evaluation.measures.measure import measure
from ..evaluation.targets import CALIBRATION_FILE, rescored, set_operating_point
from ..files import read_json, write_json
from ..params.sections import Params
from ..progress import say, warn
from ..tracking.runs import model_run
from ..workspace.layout import ACCURACY, TRAINED
from ..workspace.manifests import stage_manifest
from ..workspace.outputs import stage_outputs


def run(params: Params) -> None:
    manifest, trained, reference = stage_manifest("split", params), read_spec(TRAINED), read_json(ACCURACY)
    val = manifest.of_split("val")
    with stage_outputs("compile", manifest.simulated) as out:
        shutil.copytree(TRAINED, out.files, ignore=shutil.ignore_patterns(ACCURACY.name), dirs_exist_ok=True)
        found: dict[tuple[str, str], pd.DataFrame] = {}

        def detections_of(spec: DetectorSpec) -> pd.DataFrame:
            if (way := (spec.runtime, spec.precision)) not in found:
                spec.save(out.files)
                found[way] = SavedDetector(out.files).detect_all(val, f"Validating {' in '.join(way)}")
            return found[way]

        def accuracy_of(spec: DetectorSpec) -> dict[str, Any]:
            return measure(val, detections_of(spec), spec.classes, MIN_SCORE).accuracy()

        ways = fastest_first(load_network(TRAINED, trained), trained, params.serving.runtime, out.files)
        spec = choose_runtime(ways, accuracy_of, reference, params.serving.max_loss)
        # A CPU without bfloat16 serves the model in float32, where single scores differ.
        runs = [detections_of(replace(spec, precision=each)) for each in dict.fromkeys([spec.precision, "float32"])]
        point = set_operating_point(val.scans, runs, spec.classes, params.threshold, MIN_SCORE)
        replace(spec, threshold=point.threshold, class_odds=point.class_odds).save(out.files)
        detections = rescored(runs[0], point.class_odds)
        detections.to_parquet(out.files / VALIDATION_DETECTIONS, index=False)
        write_json(out.files / CALIBRATION_FILE, asdict(point))

        shipped = {"runtime": spec.runtime, "precision": spec.precision}
        out.metrics = {
            **shipped,
            "threshold": point.threshold,
            "runtime_loss": accuracy_loss(reference, accuracy_of(spec)),
            "threshold_bags": (point.budget or point.calibrations[0]).bags,
            "val": measure(val, detections, spec.classes, point.threshold).accuracy_and_rates(),
        }
        with model_run(out.files, "compile", params, manifest) as run:
            run.log_metrics({"threshold": point.threshold})
            run.log_json(out.metrics, "metrics/compile.json")
            for key, value in {**shipped, **params.threshold.model_dump()}.items():
                run.set_tag(key, str(value))

    say(f"The detector ships with {spec.runtime} in {spec.precision}, and a threshold of {point.threshold:g}.")
    for shortfall in point.shortfalls():
        warn(shortfall)
