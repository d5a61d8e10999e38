"""Write the report of `bagsight evaluate`."""

from pathlib import Path

from ..evaluation.acceptance import Acceptance
from ..evaluation.summaries import false_alarm_caveats
from ..files import write_text
from ..scans.manifest import Manifest
from .figures import common_sections
from .pages import render


def write_acceptance_report(acceptance: Acceptance, scans: Manifest, page: Path) -> None:
    html = render(
        "acceptance.html",
        **common_sections(scans, acceptance.measures),
        acceptance=acceptance,
        name=scans.root.resolve().name,
        measures=acceptance.measures,
        estimates=acceptance.estimates,
        planted=None,
        warnings=acceptance.caveats + false_alarm_caveats(acceptance.measures, looks_differ=False),
    )
    write_text(page, html)
