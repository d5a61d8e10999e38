"""Everything but the weights that a trained detector needs to run."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import BagsightError
from .clearing.familiar import Familiar

SPEC_FORMAT = 2
SPEC_FILE, WEIGHTS_FILE = "detector.json", "weights.safetensors"
# What the model found on the validation split. It lies beside the model, and is no part of it.
VALIDATION_DETECTIONS = "validation.parquet"
# Detections under this score are never reported, so it is also the lowest threshold.
MIN_SCORE = 0.01
PAD_TO_PX = 32
PYTORCH, OPENVINO = "pytorch", "openvino"


@dataclass(frozen=True)
class DetectorSpec:
    classes: list[str]
    backbone: str
    coarsest_stride: int
    scale: float
    # Of a tile, after scaling.
    max_side_px: int
    views: int
    # The fields of the family's `Architecture`. In the file, they stand among the others.
    architecture: dict[str, Any]
    # A file without it is from the time when there was no other.
    family: str = "faster_rcnn"
    threshold: float = 0.5
    # By class: what the odds of its scores are multiplied by, so that one threshold meets each class's target.
    class_odds: dict[str, float] = field(default_factory=dict)
    simulated: bool = False
    # What the threshold was set with, and so what runs the detector.
    runtime: str = PYTORCH
    precision: str = "float32"
    format: int = SPEC_FORMAT
    # What it has learnt of its scanners. A file of format 1 has none.
    familiar: Familiar | None = None

    def save(self, folder: Path) -> None:
        values = asdict(self)
        values |= values.pop("architecture")
        # A line for each value, however many numbers it holds.
        lines = (
            f" {json.dumps(name)}: {json.dumps(value, default=np.ndarray.tolist)}" for name, value in values.items()
        )
        (folder / SPEC_FILE).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def read_spec(folder: Path) -> DetectorSpec:
    values = json.loads((folder / SPEC_FILE).read_bytes())
    if values["format"] > SPEC_FORMAT:
        raise BagsightError(f"{folder / SPEC_FILE} has format {values['format']}, which needs a newer bagsight.")
    # Format 1 kept the training scans' colours for a warning, which `familiar` has replaced.
    values.pop("palette", None)
    values["format"] = SPEC_FORMAT
    if values.get("familiar"):
        values["familiar"] = Familiar.from_json(values["familiar"])
    common = {each.name: values.pop(each.name) for each in fields(DetectorSpec) if each.name in values}
    return DetectorSpec(**common, architecture=values)
