"""Write the report on a run: one HTML file that works offline and serves as the model card, and its summary."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from ..evaluation.bootstrap import FIXED_FPRS, FIXED_TPRS
from ..evaluation.breakdowns import by_likeness, by_size
from ..evaluation.evidence import Evidence
from ..evaluation.gate import Verdict
from ..files import write_text
from ..scans.manifest import Manifest
from .charts import curves_chart
from .mistakes import worst_false_alarms, worst_misses
from .pages import data_uri, render

SUMMARY_FILE = "summary.md"


@dataclass(frozen=True)
class RunRecord:
    """What the stages before the gate left behind."""

    likeness: pd.Series
    tuning: str
    study_chart: Path
    # The metrics of each GAN that was measured, by source and class.
    gans: dict[tuple[str, str], dict[str, Any]]
    warnings: list[str]
    splits: dict[str, dict[str, int]]
    lineage: dict[str, str]
    params: str


def write_run_report(verdict: Verdict, test: Manifest, evidence: Evidence, record: RunRecord, page: Path) -> None:
    measures = evidence.measures
    shared = {"verdict": verdict, "simulated": test.simulated, "estimates": evidence.estimates, "record": record}
    html = render(
        "run.html",
        **shared,
        measures=measures,
        planted=evidence.planted,
        prevalences=evidence.prevalences(),
        fixed_tprs=FIXED_TPRS,
        fixed_fprs=FIXED_FPRS,
        sizes=by_size(measures.judged),
        likeness=by_likeness(measures.judged, record.likeness),
        curves=data_uri(curves_chart(measures, ""), "png"),
        study=data_uri(Image.open(record.study_chart), "png") if record.study_chart.exists() else None,
        misses=worst_misses(test, measures.judged),
        false_alarms=worst_false_alarms(test, measures.judged, measures.threshold),
    )
    write_text(page, html)
    write_text(page.with_name(SUMMARY_FILE), render("summary.md", **shared))
