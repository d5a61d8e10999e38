"""Hold the synthetic scans to the training data."""

from ..params import Params
from ..synthesis.sprites import load_index
from ..validation.data import validate_synthetic
from ..workspace.layout import OUTPUTS
from .outputs import stage_manifest, synthetic_manifest
from .verdicts import record_outcomes

WAY_OUT = (
    "Threats that fit in no benign bag skew the synthetic scans. "
    "Add benign scans of larger bags, or set synthesis.scans to 0 to train on real scans alone."
)


def run(params: Params) -> None:
    train = stage_manifest("split", params).of_split("train")
    made_classes = sorted(set(load_index(OUTPUTS / "cutouts").label))
    outcomes = validate_synthetic(synthetic_manifest(), train, made_classes, params.validation)
    record_outcomes("validate_synthetic", outcomes, train.simulated, WAY_OUT)
