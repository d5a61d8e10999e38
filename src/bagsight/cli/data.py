"""Commands that look at a data set, or hand it on. Neither needs a workspace."""

import contextlib
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..errors import BagsightError
from ..progress import say, warn

if TYPE_CHECKING:
    from ..scans.manifest import Manifest


class Format(StrEnum):
    coco = "coco"
    yolo = "yolo"
    voc = "voc"


def inspect(
    path: Annotated[Path, Argument(help="A folder of scans, in any format that bagsight reads.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where report.html and the tables go.")],
    sixray_subset: Annotated[int | None, Option(help="Only the scans on SIXray's lists for 10, 100 or 1000.")] = None,
) -> None:
    """Find a data set's twins, leaks, shortcuts and problems. Trains nothing."""
    from ..evaluation.data_summary import summarise
    from ..report.findings import findings
    from ..report.inspection import write_inspection
    from ..scans.formats.label_files import INSPECTION_FILES
    from ..scans.pixels.scanners import scanner_problems
    from ..scans.reading import problem_table
    from ..scans.standalone import read_bags
    from ..user_folders import renewing
    from ..workspace.finding import refuse_writing_into_data

    refuse_writing_into_data(out, path)
    with renewing(out, INSPECTION_FILES) as folder:
        data_set = read_bags(path, sixray_subset)
        problems = problem_table(data_set.problems + scanner_problems(data_set.manifest))
        summary = summarise(data_set.manifest, problems, data_set.orphans)
        write_inspection(data_set.manifest, problems, summary, path.resolve().name, folder)
    print(*(finding.headline for finding in findings(summary)), sep="\n")
    print(f"The report is {out / 'report.html'}")


def export(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    format_name: Annotated[Format, Option("--format")] = Format.coco,
    path: Annotated[Path | None, Argument(help="A folder of scans. Default: the workspace's split data.")] = None,
    crop: Annotated[bool, Option("--crop", help="Crop away the background; boxes and masks move along.")] = False,
) -> None:
    """Write the cleaned data, split by bag, as COCO, YOLO or Pascal VOC."""
    from ..scans.export.writing import export_manifest
    from ..scans.manifest import SPLITS
    from ..scans.standalone import split_folder
    from ..user_folders import filling_empty
    from ..workspace.finding import refuse_writing_into_data

    refuse_writing_into_data(out, *[path] if path else [])
    with filling_empty(out) as folder:
        manifest = split_folder(path) if path else _workspace_data()
        if not manifest.scans.boxed.any():
            raise BagsightError(
                f"No scan in {manifest.root} has boxes or is known to be benign, so nothing is exported."
            )
        exported = export_manifest(manifest, format_name, folder, crop)
    if boxless := len(manifest.scans) - len(exported):
        warn(f"{boxless:,} threat scans without usable boxes are left out.")
    if by_model := int(manifest.model_labelled.sum()):
        warn(f"{by_model:,} scans are model-labelled, as origins.csv notes. Correct them before you rely on them.")
    counts = ", ".join(f"{split} {sum(scan.split == split for scan in exported):,}" for split in SPLITS)
    say(f"Wrote {len(exported):,} {'simulated ' if manifest.simulated else ''}scans to {out}: {counts}.")


def _workspace_data() -> "Manifest":
    from ..params.loading import load_params
    from ..workspace.finding import find_workspace
    from ..workspace.manifests import training_manifest

    with contextlib.chdir(find_workspace()):
        manifest = training_manifest(load_params())
        return replace(manifest, root=manifest.root.resolve())
