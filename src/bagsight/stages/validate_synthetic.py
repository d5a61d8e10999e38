"""Hold the synthetic scans to the training data."""

from ..params import Params
from ..synthesis.sprites import load_index
from ..validation.synthetic import ACCEPT_AS, validate_synthetic
from ..workspace.layout import CUTOUTS
from .outputs import stage_manifest, synthetic_manifest
from .verdicts import record_outcomes

WAY_OUT = (
    "Threats that fit in no benign bag skew the synthetic scans, so add benign scans of larger bags. "
    "To go on with a difference in distribution, add `synthetic` to validation.accept. "
    "To train on real scans alone, set synthesis.scans to 0."
)


def run(params: Params) -> None:
    train = stage_manifest("split", params).of_split("train")
    settings = params.validation
    if params.synthesis.sampler == "paper":
        # It is known to skew the counts, and was chosen all the same.
        settings = settings.model_copy(update={"accept": [*settings.accept, ACCEPT_AS]})
    outcomes = validate_synthetic(synthetic_manifest(), train, load_index(CUTOUTS), settings)
    record_outcomes("validate_synthetic", outcomes, train.simulated, WAY_OUT)
