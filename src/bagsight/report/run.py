"""Write the report on a run: one HTML file that works offline and serves as the model card, and its summary."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from ..evaluation.evaluation import Evaluation
from ..evaluation.measures.breakdowns import Tercile
from ..evaluation.targets import OperatingPoint
from ..evaluation.verdict import Verdict
from ..files import write_text
from ..scans.manifest import Manifest
from .figures import common_sections
from .pages import data_uri, render

SUMMARY_FILE = "summary.md"


@dataclass(frozen=True)
class RunRecord:
    """What the stages before the gate left behind."""

    by_likeness: dict[str, list[Tercile]]
    operating_point: OperatingPoint
    tuning: str
    study_chart: Image.Image | None
    # The metrics of each GAN that was measured, by source and class.
    gans: dict[tuple[str, str], dict[str, Any]]
    warnings: list[str]
    splits: dict[str, dict[str, int]]
    lineage: dict[str, str]
    params: str


def write_run_report(verdict: Verdict, test: Manifest, evaluation: Evaluation, record: RunRecord, page: Path) -> None:
    measures = evaluation.measures
    shared = {"verdict": verdict, "simulated": test.simulated, "estimates": evaluation.estimates, "record": record}
    shared |= {"measures": measures, "planted": evaluation.planted}
    html = render(
        "run.html",
        **shared,
        **common_sections(test, measures),
        warnings=record.warnings,
        point=record.operating_point,
        likeness=record.by_likeness,
        study=record.study_chart and data_uri(record.study_chart, "png"),
    )
    write_text(page, html)
    write_text(page.with_name(SUMMARY_FILE), render("summary.md", **shared))
