"""Commands that look at a data set, or hand it on. Neither needs a workspace."""

import contextlib
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..errors import BagsightError, bullets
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
    from ..report.findings import findings
    from ..report.inspection import write_inspection
    from ..scans.reading import no_scans_error, problem_table, read_folder, scratch_cache
    from ..scans.scanners import scanner_problems
    from ..scans.twins.grouping import find_bags

    if out.exists() and not out.is_dir():
        raise BagsightError(f"{out} is a file, and --out needs a folder.")
    with scratch_cache() as cache:
        reading = read_folder(path, cache, sixray_subset=sixray_subset)
        if reading.manifest.scans.empty and not reading.problems:
            raise no_scans_error(path)
        manifest = find_bags(reading.manifest, cache).manifest
    problems = problem_table(reading.problems + scanner_problems(manifest))
    summary = write_inspection(manifest, problems, reading.orphans, path.resolve().name, out)
    print(*(finding.headline for finding in findings(summary)), sep="\n")
    print(f"The report is {out / 'report.html'}")


def export(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    format_name: Annotated[Format, Option("--format")] = Format.coco,
    path: Annotated[Path | None, Argument(help="A folder of scans. Default: the workspace's split data.")] = None,
    crop: Annotated[bool, Option("--crop", help="Crop away the background; boxes and masks move along.")] = False,
) -> None:
    """Write the cleaned data, split by bag, as COCO, YOLO or Pascal VOC."""
    from ..files import require_empty
    from ..scans.export.writing import export_manifest
    from ..scans.manifest import SPLITS

    require_empty(out)
    manifest = _split_folder(path) if path else _workspace_data()
    if not manifest.scans.boxed.any():
        raise BagsightError(
            f"No scan in {manifest.root} has boxes or is known to be benign, so there is nothing to export."
        )
    exported = export_manifest(manifest, format_name, out, crop)
    if boxless := len(manifest.scans) - len(exported):
        warn(f"{boxless:,} threat scans without usable boxes are left out.")
    counts = ", ".join(f"{split} {sum(scan.split == split for scan in exported):,}" for split in SPLITS)
    say(f"Wrote {len(exported):,} {'simulated ' if manifest.simulated else ''}scans to {out}: {counts}.")


def _workspace_data() -> "Manifest":
    from ..params import load_params
    from ..stages.outputs import stage_manifest
    from ..workspace.layout import find_workspace

    with contextlib.chdir(find_workspace()):
        manifest = stage_manifest("split", load_params())
        return replace(manifest, root=manifest.root.resolve())


def _split_folder(path: Path) -> "Manifest":
    """With the split that a new workspace would make."""
    from ..params import PARAMS_FILE, load_params
    from ..scans.manifest import UNLABELLED
    from ..scans.reading import no_scans_error, read_folder, scratch_cache
    from ..scans.split import split_by_bag
    from ..scans.twins.grouping import find_bags
    from ..workspace.creation import TEMPLATE

    with scratch_cache() as cache:
        reading = read_folder(path, cache)
        if reading.manifest.scans.empty:
            raise no_scans_error(path)
        everything = find_bags(reading.manifest, cache).manifest
    manifest = everything.where(everything.scans.status != UNLABELLED)
    if unlabelled := len(everything.scans) - len(manifest.scans):
        warn(f"{unlabelled:,} unlabelled scans are left out.")
    if reading.problems:
        listed = bullets([f"{path / problem.path}: {problem.problem}" for problem in reading.problems])
        warn(f"the data has problems, and what cannot be read is left out:\n{listed}")
    split = split_by_bag(manifest.scans, {}, load_params(TEMPLATE / PARAMS_FILE).split)
    return replace(manifest, scans=manifest.scans.assign(split=split.of_scan))
