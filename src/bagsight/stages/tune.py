"""Choose the synthetic-to-real ratio and the mix of sources, on validation."""

import pandas as pd

from ..detector.data.mix import Mix, mix_as_made, real_per_epoch
from ..params.sections import Params
from ..scans.manifest import Manifest
from ..sources import CARRIED
from ..training.choice_file import record_choice
from ..workspace.manifests import synthetic_manifest, training_manifest
from ..workspace.outputs import stage_outputs
from ..workspace.warm_start import read_warm_start

AS_GIVEN = "tune.trials is 0, so the pastes are those of detector.pastes"


def run(params: Params) -> None:
    synthetic = synthetic_manifest()
    scans = {str(source): count for source, count in synthetic.scans.source.value_counts().items()}
    if params.tune.trials and (counts := scans or _pastes_at_hand(params)):
        made, warm = mix_as_made(counts, 1, pasted=not scans), read_warm_start()
        if warm and (kept := Mix(**warm.mix)).pasted == made.pasted and kept.shares.keys() == made.shares.keys():
            return _record(kept, "the choice of the model that training goes on from is kept", synthetic)

        from ..training.study import run_study

        return run_study(params, made)

    threat_scans = len(training_manifest(params).of_split("train").boxed_threats().scans)
    mix = mix_as_made(scans, len(synthetic.scans) / real_per_epoch(threat_scans, params.detector))
    if scans:
        return _record(mix, "tune.trials is 0, so an epoch has each synthetic scan once", synthetic)
    return _record(mix, "nothing was synthesized" if params.tune.trials else AS_GIVEN, synthetic)


def _pastes_at_hand(params: Params) -> dict[str, float]:
    from ..synthesis.sprites import HARMLESS
    from ..workspace.sprite_folders import sprites_to_paste

    sprites = sprites_to_paste(params)
    at_hand = {*sprites.source[sprites.label != HARMLESS], CARRIED}
    return {source: count for source, count in params.detector.pastes.items() if count and source in at_hand}


def _record(mix: Mix, cause: str, synthetic: Manifest) -> None:
    with stage_outputs("tune", synthetic.simulated) as out:
        record_choice(mix, f"No study: {cause}.", pd.DataFrame({"ratio": [mix.ratio], "objective": None}), out)
