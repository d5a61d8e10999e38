"""The manifests that stages have left in outputs/."""

from dataclasses import replace

import pandas as pd

from ..errors import BagsightError
from ..params.sections import Params
from ..scans.manifest import Manifest, load_manifest
from .layout import FOUND_BOXES, OUTPUTS, SYNTHETIC
from .outputs import SIMULATED


def stage_manifest(stage: str, params: Params) -> Manifest:
    if not (OUTPUTS / stage).exists():
        raise BagsightError(f"{OUTPUTS / stage} is missing. Run `dvc repro {stage}` first.")
    manifest = load_manifest(OUTPUTS / stage, params.data.root)
    return replace(manifest, root=OUTPUTS / "ingest" / SIMULATED) if manifest.simulated else manifest


def training_manifest(params: Params) -> Manifest:
    """The split scans, with the boxes that `find_boxes` has given to training scans. No other split gets any."""
    manifest = stage_manifest("split", params)
    return (
        manifest.with_found_boxes(pd.read_parquet(FOUND_BOXES))
        if FOUND_BOXES.exists() and not manifest.has_boxes
        else manifest
    )


def grouped_manifest(params: Params) -> Manifest:
    """Every scan that was read, also those that are left out."""
    ingested = stage_manifest("ingest", params)
    return replace(
        ingested, scans=ingested.scans.merge(pd.read_parquet(OUTPUTS / "group" / "groups.parquet"), on="path")
    )


def synthetic_manifest() -> Manifest:
    return load_manifest(SYNTHETIC, SYNTHETIC)


def marked(text: str, manifest: Manifest) -> str:
    return f"{text} (simulated)" if manifest.simulated else text
