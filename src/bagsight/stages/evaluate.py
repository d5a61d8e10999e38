"""Measure the trained detector on the test split, at the threshold that it ships with."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from ..detector.batch_inference import SavedDetector
from ..detector.spec import read_spec
from ..evaluation.evaluation import at_a_glance, evaluate
from ..evaluation.held_out import detect_held_out
from ..evaluation.measures.breakdowns import by_likeness
from ..evaluation.measures.operating_point import Roc
from ..evaluation.summaries import describe_evaluation
from ..files import read_json, write_csv, write_json
from ..params.sections import Params
from ..progress import say
from ..tracking.runs import model_run
from ..workspace.evaluated import RESULTS_FILE
from ..workspace.held_out import load_held_out
from ..workspace.layout import MODEL, NEIGHBOURS
from ..workspace.manifests import marked, stage_manifest
from ..workspace.outputs import stage_outputs


def run(params: Params) -> None:
    manifest, spec = stage_manifest("split", params), read_spec(MODEL)
    test = load_held_out(manifest, "test")
    detections = detect_held_out(SavedDetector(MODEL).detect_all, test, spec.threshold, "Testing")
    evaluation = evaluate(test, detections, spec.classes)
    likeness = by_likeness(evaluation.measures.matches, pd.read_parquet(NEIGHBOURS).set_index("path").likeness)

    with (
        stage_outputs("evaluate", manifest.simulated) as out,
        model_run(MODEL, "evaluate", params, manifest) as run,
    ):
        detections.save(out.files)
        write_csv(out.files / "detections.csv", detections.real)
        terciles = {name: [asdict(tercile) for tercile in each] for name, each in likeness.items()}
        write_json(
            out.files / RESULTS_FILE, {"simulated": manifest.simulated, **evaluation.as_json(), "by_likeness": terciles}
        )
        # Without benign scans the table is empty, and still there for DVC's plot.
        roc = evaluation.measures.roc or Roc(*np.zeros((3, 0)))
        roc.table().round(5).to_csv(out.plots / "roc.csv", index=False)
        out.metrics = evaluation.headline()
        run.log_metrics({"test": at_a_glance(out.metrics)})
        run.log_json(read_json(out.files / RESULTS_FILE), "test/results.json")
        run.log_folder(out.plots, "test")
    say(f"{marked('Test split', manifest)}:\n{describe_evaluation(evaluation)}")
