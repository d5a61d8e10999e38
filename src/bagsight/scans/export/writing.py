"""Export a manifest whose scans have their splits."""

from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from ...files import write_csv
from ...parallel import map_in_threads
from ..folder import unique_stems
from ..manifest import MODEL_LABELLED, Manifest
from .layouts import LAYOUTS
from .scans import ExportedScan, export_scan, write_file


def export_manifest(manifest: Manifest, format_name: str, out: Path, crop: bool) -> list[ExportedScan]:
    """Threat scans without boxes are left out: every format would show them as free of threats."""
    layout, scans = LAYOUTS[format_name], manifest.scans[manifest.scans.boxed]
    rows_of = manifest.boxes.groupby("path").indices
    stems = unique_stems(map(PurePosixPath, scans.path))

    def write_image(job: tuple[Any, str]) -> ExportedScan:
        scan, stem = job
        exported, data = export_scan(
            manifest.root, scan, stem, manifest.boxes.iloc[rows_of.get(scan.path, [])], crop, layout.plain_jpeg
        )
        write_file(out / layout.image_folder.format(split=scan.split) / exported.name, data)
        return exported

    exported = list(map_in_threads(write_image, list(zip(scans.itertuples(), stems, strict=True)), "Exporting"))
    layout.write_labels(exported, sorted(set(manifest.boxes.label)), out)
    origins = [
        (f"{layout.image_folder.format(split=s.split)}/{s.name}", s.original, s.split, s.group) for s in exported
    ]
    table = pd.DataFrame(origins, columns=["path", "original", "split", "group"])
    write_csv(
        out / "origins.csv",
        table.assign(**{MODEL_LABELLED: scans[MODEL_LABELLED].to_numpy() if MODEL_LABELLED in scans else False}),
    )
    return exported
