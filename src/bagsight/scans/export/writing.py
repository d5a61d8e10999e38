"""Export a manifest whose scans have their splits."""

from itertools import compress
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from ...files import write_csv
from ...parallel import map_in_threads
from ..folder import unique_stems
from ..manifest import MODEL_LABELLED, Manifest
from ..model_labels import RECORD_FILE, Box, write_record
from .layouts import LAYOUTS, Layout
from .scans import ExportedScan, export_scan, write_file


def export_manifest(manifest: Manifest, format_name: str, out: Path, crop: bool) -> list[ExportedScan]:
    """Threat scans without boxes are left out: every format would show them as free of threats."""
    boxed = manifest.where(manifest.scans.boxed)
    return write_scans(boxed, sorted(set(manifest.boxes.label)), LAYOUTS[format_name], out, crop)


def write_scans(manifest: Manifest, classes: list[str], layout: Layout, out: Path, crop: bool) -> list[ExportedScan]:
    scans, rows_of = manifest.scans, manifest.boxes.groupby("path").indices
    stems = unique_stems(map(PurePosixPath, scans.path))

    def write_image(job: tuple[Any, str]) -> ExportedScan:
        scan, stem = job
        exported, data = export_scan(
            manifest.root, scan, stem, manifest.boxes.iloc[rows_of.get(scan.path, [])], crop, layout.plain_jpeg
        )
        write_file(out / layout.image_folder.format(split=scan.split) / exported.name, data)
        return exported

    exported = list(map_in_threads(write_image, list(zip(scans.itertuples(), stems, strict=True)), "Exporting"))
    layout.write_labels(exported, classes, out)
    origins = [
        (f"{layout.image_folder.format(split=s.split)}/{s.name}", s.original, s.split, s.group) for s in exported
    ]
    table = pd.DataFrame(origins, columns=["path", "original", "split", "group"])
    write_csv(out / "origins.csv", table.assign(**{MODEL_LABELLED: manifest.model_labelled.to_numpy()}))
    if by_model := list(compress(exported, manifest.model_labelled)):
        drafts: dict[str, list[Box]] = {s.pixel_hash: [(box.label, box.xyxy) for box in s.boxes] for s in by_model}
        write_record(out / RECORD_FILE, drafts)
    return exported
