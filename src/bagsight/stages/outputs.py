"""What every stage does with its outputs, and how it finds those of earlier stages."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import BagsightError
from ..files import building, write_json
from ..params import Params
from ..scans.manifest import Manifest, load_manifest
from ..workspace.layout import METRICS, OUTPUTS, PLOTS

SIMULATED = "simulated"


@dataclass
class Outputs:
    files: Path
    plots: Path
    metrics: dict[str, Any] = field(default_factory=dict)


@contextmanager
def stage_outputs(name: str, simulated: bool) -> Iterator[Outputs]:
    """Nothing appears under outputs/, plots/ and metrics/ unless the stage succeeds."""
    with ExitStack() as stack:
        outputs = Outputs(stack.enter_context(building(OUTPUTS / name)), stack.enter_context(building(PLOTS / name)))
        yield outputs
    write_metrics(name, outputs.metrics, simulated)


def write_metrics(name: str, metrics: dict[str, Any], simulated: bool) -> None:
    write_json(METRICS / f"{name}.json", {SIMULATED: simulated, **_rounded(metrics)})


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    return round(value, 5) if isinstance(value, float) else value


def stage_manifest(stage: str, params: Params) -> Manifest:
    if not (OUTPUTS / stage).exists():
        raise BagsightError(f"{OUTPUTS / stage} is missing. Run `dvc repro {stage}` first.")
    manifest = load_manifest(OUTPUTS / stage, params.data.root)
    return replace(manifest, root=OUTPUTS / "ingest" / SIMULATED) if manifest.simulated else manifest


def grouped_manifest(params: Params) -> Manifest:
    """Every scan that was read, also those that are left out."""
    ingested = stage_manifest("ingest", params)
    return replace(
        ingested, scans=ingested.scans.merge(pd.read_parquet(OUTPUTS / "group" / "groups.parquet"), on="path")
    )


def synthetic_manifest() -> Manifest:
    return load_manifest(OUTPUTS / "synthesize", OUTPUTS / "synthesize")


def marked(text: str, manifest: Manifest) -> str:
    return f"{text} (simulated)" if manifest.simulated else text
