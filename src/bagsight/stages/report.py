"""Write the run's report, and attach it to the model's run in MLflow."""

from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from ..detector.spec import SPEC_FILE
from ..evaluation.evidence import weigh
from ..evaluation.gate import Verdict
from ..files import read_json
from ..params import Params
from ..progress import say
from ..report.run import RunRecord, write_run_report
from ..report.summaries import paste_caveats
from ..scans.manifest import SPLITS
from ..tracking.runs import Run, model_run
from ..tracking.status import describe_status
from ..workspace.layout import DATA_REPORT, METRICS, MODEL, NEIGHBOURS, OUTPUTS, PLOTS, RUN_REPORT, VERDICT
from .held_out import data_caveats, held_out, load_findings
from .outputs import stage_manifest, stage_outputs

LINEAGE = {
    "git_commit": "Git commit",
    "git_dirty": "Uncommitted changes",
    "data_hash": "Data hash",
    "hardware": "Hardware",
    "bagsight_version": "bagsight",
}


def run(params: Params) -> None:
    manifest, test = stage_manifest("split", params), held_out("test", params)
    verdict, spec = TypeAdapter(Verdict).validate_python(read_json(VERDICT)), read_json(MODEL / SPEC_FILE)
    evidence = weigh(test, load_findings(OUTPUTS / "evaluate"), spec["classes"])
    with (
        stage_outputs("report", manifest.simulated) as out,
        model_run(MODEL, "report", params, manifest) as run,
    ):
        record = RunRecord(
            likeness=pd.read_parquet(NEIGHBOURS).set_index("path").likeness,
            tuning=read_json(OUTPUTS / "tune" / "reason.json"),
            study_chart=PLOTS / "tune" / "study.png",
            gans=_measured_gans(params),
            warnings=data_caveats(manifest) + paste_caveats(evidence) + _unmet_expectations(),
            splits={name: read_json(METRICS / "split.json")[name] for name in SPLITS},
            lineage=_lineage(run, verdict, spec, params),
            params=params.model_dump_json(indent=1),
        )
        write_run_report(verdict, test.real, evidence, record, out.files / RUN_REPORT.name)
        run.log_folder(out.files)
        out.metrics = {"warnings": len(record.warnings)}
    say(f"\n{describe_status(verdict.model, DATA_REPORT, RUN_REPORT)}")


def _measured_gans(params: Params) -> dict[tuple[str, str], dict[str, Any]]:
    gans = {
        (source, label): read_json(METRICS / stage / f"{label}.json")
        for source, stage in (("generated", "dcgan"), ("translated", "cyclegan"))
        for label in params.classes.keep
    }
    return {key: metrics for key, metrics in gans.items() if "fid" in metrics}


def _unmet_expectations() -> list[str]:
    stages = ("validate", "validate_synthetic")
    return [warning for stage in stages for warning in read_json(OUTPUTS / stage / "warnings.json")]


def _lineage(run: Run, verdict: Verdict, spec: dict[str, Any], params: Params) -> dict[str, str]:
    tags, trained = run.tags(), read_json(METRICS / "train.json")
    start = "pretrained" if trained["pretrained"] else "random"
    return {
        "Model": f"models:/{verdict.model}/{verdict.version}",
        "Network": f"Faster R-CNN on {spec['backbone']}, from {start} weights, at step {trained['chosen_step']:,}",
        "Runtime": f"{spec['runtime']}, in {spec['precision']}",
        "Preset and seed": f"{params.preset}, {params.seed}",
        "MLflow run": run.id,
        **{name: tags.get(tag, "unknown") for tag, name in LINEAGE.items()},
    }
