"""Commands that help with labels."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .detection import ModelUri, SkipUnreadable

SHOWN = 10


class LabellingFormat(StrEnum):
    coco = "coco"
    yolo = "yolo"
    cvat = "cvat"
    label_studio = "label-studio"


def prelabel(
    data: Annotated[Path, Argument(metavar="DIR", help="A folder with unlabelled scans.")],
    out: Annotated[Path, Option(help="A new or empty folder.")],
    format_name: Annotated[LabellingFormat, Option("--format")] = LabellingFormat.coco,
    model: ModelUri = None,
    skip_unreadable: SkipUnreadable = False,
) -> None:
    """Draw boxes for a person to correct, and queue the scans that would teach the most."""
    from ..tasks.prelabelling import prelabel_folder
    from ..workspace.finding import refuse_writing_into_data

    refuse_writing_into_data(out, data)
    print(prelabel_folder(data, out, format_name, model, skip_unreadable))


def audit(
    out: Annotated[Path, Option(help="The folder for suspects.csv and report.html.")],
    steps: Annotated[int | None, Option(min=1, help="Of each of its two trainings. Default: 500 at most.")] = None,
) -> None:
    """Find the workspace's labels that look wrong. It trains two detectors, each on half of the bags."""
    from ..tasks.auditing import REPORT, SUSPECTS, audit_workspace
    from ..workspace.finding import find_workspace, refuse_writing_into_data

    refuse_writing_into_data(out)
    suspects = audit_workspace(find_workspace(), out, steps)
    for row in suspects[suspects.doubt > 0].head(SHOWN).itertuples():
        print(f"{row.doubt:.2f}  {row.path}: {row.reason}")
    print(f"{out / SUSPECTS} ranks all {len(suspects):,} scans, and {out / REPORT} shows the most doubtful.")
