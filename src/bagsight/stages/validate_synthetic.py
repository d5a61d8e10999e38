"""Hold the synthetic scans to the training data."""

from ..params.sections import Params
from ..workspace.layout import CUTOUTS
from ..workspace.manifests import synthetic_manifest, training_manifest
from ..workspace.record_expectations import record_outcomes

WAY_OUT = (
    "Threats that fit in no bag skew the synthetic scans, so add benign scans of larger bags. "
    "To go on with a difference in distribution, add `synthetic` to validation.accept. "
    "To train on real scans alone, set synthesis.scans to 0."
)


def run(params: Params) -> None:
    synthetic = synthetic_manifest()
    if synthetic.scans.empty:
        return record_outcomes("validate_synthetic", [], synthetic.simulated, WAY_OUT)

    # Great Expectations takes seconds to import.
    from ..synthesis.sprites import load_index
    from ..validation.synthetic import ACCEPT_AS, validate_synthetic

    train = training_manifest(params).of_split("train")
    settings = params.validation
    if params.synthesis.sampler == "paper":
        # It is known to skew the counts, and was chosen all the same.
        settings = settings.model_copy(update={"accept": [*settings.accept, ACCEPT_AS]})
    outcomes = validate_synthetic(synthetic, train, load_index(CUTOUTS), settings)
    return record_outcomes("validate_synthetic", outcomes, train.simulated, WAY_OUT)
