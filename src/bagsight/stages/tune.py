"""Choose the synthetic-to-real ratio and the mix of sources, on validation."""

import pandas as pd

from ..detector.data.mix import Mix, mix_as_made, real_per_epoch
from ..params.sections import Params
from ..scans.manifest import Manifest
from ..training.choice_file import record_choice
from ..workspace.manifests import synthetic_manifest, training_manifest
from ..workspace.outputs import stage_outputs
from ..workspace.warm_start import read_warm_start


def run(params: Params) -> None:
    synthetic = synthetic_manifest()
    made = len(synthetic.scans)
    by_source = {str(source): count for source, count in synthetic.scans.source.value_counts().items()}
    warm = read_warm_start()
    if params.tune.trials and made and warm and set(warm.mix["shares"]) == set(by_source):
        return _record(Mix(**warm.mix), "the choice of the model that training goes on from is kept", synthetic)
    if params.tune.trials and made:
        from ..training.study import run_study

        return run_study(params)

    threat_scans = len(training_manifest(params).of_split("train").boxed_threats().scans)
    mix = mix_as_made(by_source, made / real_per_epoch(threat_scans, params.detector))
    cause = "tune.trials is 0, so an epoch has each synthetic scan once" if made else "nothing was synthesized"
    return _record(mix, cause, synthetic)


def _record(mix: Mix, cause: str, synthetic: Manifest) -> None:
    with stage_outputs("tune", synthetic.simulated) as out:
        record_choice(mix, f"No study: {cause}.", pd.DataFrame({"ratio": [mix.ratio], "objective": None}), out)
