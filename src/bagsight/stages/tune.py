"""Choose the synthetic-to-real ratio and the mix of sources, on validation."""

import pandas as pd

from ..detector.data.mix import mix_as_made, real_per_epoch
from ..params.sections import Params
from ..training.choice_file import record_choice
from ..workspace.manifests import synthetic_manifest, training_manifest
from ..workspace.outputs import stage_outputs


def run(params: Params) -> None:
    synthetic = synthetic_manifest()
    made = len(synthetic.scans)
    if params.tune.trials and made:
        from ..training.study import run_study

        return run_study(params)

    threat_scans = len(training_manifest(params).of_split("train").boxed_threats().scans)
    by_source = {str(source): count for source, count in synthetic.scans.source.value_counts().items()}
    mix = mix_as_made(by_source, made / real_per_epoch(threat_scans, params.detector))
    cause = "tune.trials is 0, so an epoch has each synthetic scan once" if made else "nothing was synthesized"
    with stage_outputs("tune", synthetic.simulated) as out:
        return record_choice(mix, f"No study: {cause}.", pd.DataFrame({"ratio": [mix.ratio], "objective": None}), out)
