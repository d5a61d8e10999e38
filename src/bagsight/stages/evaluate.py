"""Measure the trained detector on the test split, at the threshold that it ships with."""

from dataclasses import asdict

import pandas as pd

from ..detector.batch_inference import Saved, detect_all
from ..detector.spec import read_spec
from ..evaluation.breakdowns import by_likeness
from ..evaluation.evidence import Findings, weigh
from ..files import write_csv, write_json
from ..params import Params
from ..progress import say
from ..report.charts import curves_chart
from ..report.summaries import describe_evidence
from ..tracking.runs import model_run
from ..workspace.layout import MODEL, NEIGHBOURS
from .held_out import held_out, save_findings
from .outputs import marked, stage_manifest, stage_outputs


def run(params: Params) -> None:
    manifest, test = stage_manifest("split", params), held_out("test", params)
    detector, spec, title = Saved(MODEL), read_spec(MODEL), marked("Test split", manifest)
    found = detect_all(detector, test.real, "Testing"), detect_all(detector, test.planted, "Testing on planted objects")
    findings = Findings(*found, spec.threshold)
    evidence = weigh(test, findings, spec.classes)
    likeness = by_likeness(evidence.measures.judged, pd.read_parquet(NEIGHBOURS).set_index("path").likeness)

    with (
        stage_outputs("evaluate", manifest.simulated) as out,
        model_run(MODEL, "evaluate", params, manifest) as run,
    ):
        save_findings(findings, out.files)
        write_csv(out.files / "detections.csv", findings.real)
        thirds = {name: [asdict(third) for third in each] for name, each in likeness.items()}
        write_json(
            out.files / "results.json", {"simulated": manifest.simulated, **evidence.as_json(), "by_likeness": thirds}
        )
        if roc := evidence.measures.roc:
            roc.table().round(5).to_csv(out.plots / "roc.csv", index=False)
        curves_chart(evidence.measures, title).save(out.plots / "curves.png")
        out.metrics = evidence.headline()
        run.log_metrics({"test": out.metrics})
        run.log_folder(out.plots, "test")
    say(f"{title}:\n{describe_evidence(evidence)}")
