"""How stages find the held-out scans, keep what a detector found in them, and qualify it."""

from pathlib import Path

import pandas as pd

from ..evaluation.evidence import Findings, HeldOut
from ..files import read_json, write_json
from ..params import Params
from ..scans.manifest import Manifest, load_manifest
from ..scans.split import leaked
from ..workspace.layout import OUTPUTS
from .outputs import stage_manifest


def held_out(split: str, params: Params) -> HeldOut:
    planted = OUTPUTS / "plant" / split
    return HeldOut(stage_manifest("split", params).of_split(split), load_manifest(planted, planted))


def save_findings(findings: Findings, folder: Path) -> None:
    findings.real.to_parquet(folder / "detections.parquet", index=False)
    findings.planted.to_parquet(folder / "planted.parquet", index=False)
    write_json(folder / "threshold.json", findings.threshold)


def load_findings(folder: Path) -> Findings:
    real, planted = (pd.read_parquet(folder / f"{name}.parquet") for name in ("detections", "planted"))
    return Findings(real, planted, read_json(folder / "threshold.json"))


def data_caveats(manifest: Manifest) -> list[str]:
    caveats: list[str] = read_json(OUTPUTS / "inspect" / "summary.json")["caveats"]
    if leak := int(leaked(manifest.scans, manifest.scans.split).sum()):
        caveats.append(f"The split is not by bag: {leak:,} held-out scans show a training bag.")
    return caveats
