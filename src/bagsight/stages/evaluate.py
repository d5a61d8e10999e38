"""Measure the trained detector on the test split, at the threshold that it ships with."""

from ..detector.batch_inference import detect_all
from ..detector.inference import load_detector
from ..evaluation.measures import measure
from ..evaluation.operating_point import roc_curve, scan_scores
from ..files import write_csv
from ..hardware import find_device
from ..params import Params
from ..progress import say
from ..report.charts import curves_chart
from ..report.summaries import describe_measures
from ..scans.manifest import THREAT
from ..tracking.packaging import model_hash
from ..tracking.runs import model_run
from ..workspace.layout import MODEL
from .outputs import marked, stage_manifest, stage_outputs


def run(params: Params) -> None:
    manifest = stage_manifest("split", params)
    test, detector = manifest.of_split("test"), load_detector(MODEL, find_device())
    detections = detect_all(detector, test, "Testing")
    measures = measure(test, detections, detector.spec.classes, detector.spec.threshold)
    roc = roc_curve(scan_scores(test.scans, detections).to_numpy(), (test.scans.status == THREAT).to_numpy())

    with (
        stage_outputs("evaluate", test.simulated) as out,
        model_run(model_hash(MODEL), "evaluate", params, manifest) as run,
    ):
        detections.to_parquet(out.files / "detections.parquet", index=False)
        write_csv(out.files / "detections.csv", detections)
        roc.round(5).to_csv(out.plots / "roc.csv", index=False)
        curves_chart(measures, roc, marked("Test split", test)).save(out.plots / "curves.png")
        out.metrics = measures.as_json()
        run.log_metrics({"test": out.metrics})
        run.log_folder(out.plots, "test")
    say(f"{marked('Test split', test)}:\n{describe_measures(measures)}")
