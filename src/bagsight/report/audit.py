"""Write the report of `bagsight audit`."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..files import write_text
from ..scans.manifest import Manifest
from ..scans.pixels.drawing import add_boxes, with_boxes
from .pages import Thumbnail, render, shrunk

SHOWN, SIDE_PX = 120, 520
SUSPECT_COLOUR = (130, 0, 220)


def write_audit_report(manifest: Manifest, suspects: pd.DataFrame, page: Path) -> None:
    def picture(row: Any) -> Thumbnail:
        labelled = with_boxes(manifest, row.path, SIDE_PX)
        box = (row.x1, row.y1, row.x2, row.y2)
        add_boxes(labelled, [(f"{row.label}?", box)], SIDE_PX, SUSPECT_COLOUR, captions_below=True)
        return shrunk(labelled, f"{row.doubt:.2f}, {row.reason}. {row.path}", SIDE_PX)

    doubted = suspects[suspects.doubt > 0]
    pictures = list(map(picture, doubted.head(SHOWN).itertuples()))
    write_text(page, render("audit.html", shown=pictures, scans=len(suspects), simulated=manifest.simulated))
