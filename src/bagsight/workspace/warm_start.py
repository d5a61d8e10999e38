"""How a model was trained, and the plan by which the next training goes on from it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..files import read_json, write_json
from ..fingerprints import fingerprint
from ..params.keys import Values, by_key
from ..params.preset import PRESET_SECTIONS
from ..params.sections import Params
from .layout import WARM_START

TRAINING_FILE, TRAINING_FORMAT = "training.json", 1
PLAN_FILE = "plan.json"
# These presets' sections only measure.
MEASURING_SECTIONS = ("quality", "planting")


@dataclass(frozen=True)
class TrainingRecord:
    """It ships with the model."""

    recipe: Values
    data_hash: str
    mix: dict[str, Any]
    pretrained: bool
    # The hash of the weights that it started from.
    started_from: str | None
    format: int = TRAINING_FORMAT

    def save(self, folder: Path) -> None:
        write_json(folder / TRAINING_FILE, asdict(self))


@dataclass(frozen=True)
class WarmStart:
    """The model's own files lie beside it."""

    weights: str
    steps_share: float
    rate_share: float
    mix: dict[str, Any]
    pretrained: bool


def read_training_record(folder: Path) -> TrainingRecord | None:
    """A model of release 0.1.0 has none."""
    file = folder / TRAINING_FILE
    return TrainingRecord(**read_json(file, TRAINING_FORMAT)) if file.exists() else None


def read_warm_start() -> WarmStart | None:
    """None for a cold start."""
    plan = (WARM_START / PLAN_FILE).exists() and read_json(WARM_START / PLAN_FILE)
    return WarmStart(**plan) if plan else None


def recipe_of(params: Params) -> Values:
    """The params that shape the weights, whatever the scans. A file of weights counts by its content."""
    values = by_key(params.model_dump(mode="json", include={"seed", *PRESET_SECTIONS} - {*MEASURING_SECTIONS}))
    weights = Path(params.detector.weights)
    return values | ({"detector.weights": fingerprint([weights])} if weights.is_file() else {})
