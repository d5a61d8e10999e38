"""Write the run's report and its charts, and attach them to the model's run in MLflow."""

from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image
from pydantic import TypeAdapter

from ..detector.spec import DetectorSpec, read_spec
from ..evaluation.measures.breakdowns import by_likeness
from ..evaluation.verdict import Verdict
from ..files import read_json
from ..params.sections import Params
from ..progress import say
from ..report.charts import curves_chart, distribution_chart, study_chart
from ..report.run import RunRecord, write_run_report
from ..scans.manifest import SPLITS, Manifest
from ..sources import GENERATOR_STAGES
from ..synthesis.compose.columns import projected
from ..tracking.registry.status import describe_status
from ..tracking.runs import Run, model_run
from ..training.choice_file import REASON_FILE
from ..workspace.evaluated import caveats, load_evaluation, load_operating_point
from ..workspace.held_out import load_held_out
from ..workspace.layout import (
    CHOICE,
    DATA_REPORT,
    METRICS,
    MODEL,
    NEIGHBOURS,
    OUTPUTS,
    RUN_REPORT,
    STUDY,
    STUDY_CHART,
    VERDICT,
)
from ..workspace.manifests import marked, stage_manifest, synthetic_manifest
from ..workspace.notices import save_notice
from ..workspace.outputs import stage_outputs
from ..workspace.results import stage_metrics

LINEAGE = {
    "git_commit": "Git commit",
    "git_dirty": "Uncommitted changes",
    "data_hash": "Data hash",
    "hardware": "Hardware",
    "bagsight_version": "bagsight",
}


def run(params: Params) -> None:
    manifest, spec = stage_manifest("split", params), read_spec(MODEL)
    test, verdict = load_held_out(manifest, "test"), TypeAdapter(Verdict).validate_python(read_json(VERDICT))
    evaluation = load_evaluation(test, spec.classes)
    with stage_outputs("report", manifest.simulated) as out, model_run(MODEL, "report", params, manifest) as run:
        record = RunRecord(
            by_likeness=by_likeness(
                evaluation.measures.matches, pd.read_parquet(NEIGHBOURS).set_index("path").likeness
            ),
            operating_point=load_operating_point(),
            tuning=read_json(CHOICE.with_name(REASON_FILE)),
            study_chart=_draw_study(manifest, params),
            gans=_measured_gans(params),
            warnings=caveats(manifest, evaluation) + _unmet_expectations(),
            splits={name: read_json(METRICS / "split.json")[name] for name in SPLITS},
            lineage=_lineage(run, verdict, spec, params),
            params=params.model_dump_json(indent=1),
        )
        write_run_report(verdict, test.real, evaluation, record, out.files / RUN_REPORT.name)
        curves_chart(evaluation.measures, marked("Test split", manifest)).save(out.plots / "curves.png")
        boxes = {name: manifest.of_split(name).boxes for name in SPLITS}
        boxes["synthetic"] = projected(synthetic_manifest().boxes)
        distribution_chart(boxes, marked("The splits", manifest)).save(out.plots / "distributions.png")
        run.log_folder(out.files)
        run.log_folder(out.plots, "test")
        out.metrics = {"warnings": len(record.warnings)}
    say(f"\n{describe_status(verdict.model, DATA_REPORT, RUN_REPORT)}")


def _draw_study(manifest: Manifest, params: Params) -> Image.Image | None:
    """Here and not in `tune`, so that a change to a chart repeats no study."""
    if not STUDY.exists():
        save_notice("No study was run.", STUDY_CHART)
        return None
    noise = read_json(METRICS / "tune.json")["noise"]
    chart = study_chart(pd.read_parquet(STUDY), noise, params.planting.aim, marked("The study", manifest))
    chart.save(STUDY_CHART)
    return chart


def _measured_gans(params: Params) -> dict[tuple[str, str], dict[str, Any]]:
    gans = {
        (source, label): read_json(METRICS / stage / f"{label}.json")
        for source, stage in GENERATOR_STAGES.items()
        for label in params.classes.keep
    }
    return {key: metrics for key, metrics in gans.items() if "fid" in metrics}


def _unmet_expectations() -> list[str]:
    stages = ("validate", "validate_synthetic")
    return [warning for stage in stages for warning in read_json(OUTPUTS / stage / "warnings.json")]


def _lineage(run: Run, verdict: Verdict, spec: DetectorSpec, params: Params) -> dict[str, str]:
    tags, trained = run.tags(), read_json(METRICS / "train.json")
    start = "pretrained" if trained["pretrained"] else "random"
    return {
        "Model": f"models:/{verdict.model}/{verdict.version}",
        "Network": f"{spec.family} on {spec.backbone}, from {start} weights, at step {trained['chosen_step']:,}",
        "Start": stage_metrics(Path(), "warm_start").get("reason", "Training starts cold."),
        "Runtime": f"{spec.runtime}, in {spec.precision}",
        "Preset and seed": f"{params.preset}, {params.seed}",
        "MLflow run": run.id,
        **{name: tags.get(tag, "unknown") for tag, name in LINEAGE.items()},
    }
