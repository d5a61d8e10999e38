"""Run the study of the ratio, and write what it has found."""

import os
from contextlib import closing

from ..detector.data.mix import Mix
from ..errors import BagsightError
from ..params.sections import Params
from ..progress import say
from ..tracking.store.location import has_shared_store
from ..tuning.choice import choose, with_lead
from ..tuning.ratio_study import RatioStudy
from ..tuning.storage import SHARED_STORAGE, open_storage
from ..workspace.layout import OUTPUTS, STUDY
from ..workspace.outputs import stage_outputs
from .choice_file import record_choice
from .resuming import stage_checkpoints
from .setup import TrainingSetup
from .trials import Trials, shared_start, trial_recipe

STUDY_DATABASE = "study.db"


def run_study(params: Params, made: Mix) -> None:
    """`made` has the sources, and the shares that are tried first."""
    if os.environ.get(SHARED_STORAGE) and not has_shared_store():
        raise BagsightError(f"A study in {SHARED_STORAGE} passes weights through MLflow. Set MLFLOW_TRACKING_URI too.")
    setup = TrainingSetup(params.model_copy(update={"detector": trial_recipe(params)}))
    network = setup.new_network()
    name = setup.identity("tune", [OUTPUTS / "plant"], ["tune", "planting"])
    with stage_checkpoints("tune", name, params) as checkpoints, stage_outputs("tune", setup.spec.simulated) as out:
        if any(checkpoints.folder.iterdir()):
            say("Resuming the study.")
        storage = open_storage(checkpoints.folder / STUDY_DATABASE)
        with (
            closing(RatioStudy(storage, name, params.tune, made, params.planting.aim, params.seed)) as study,
            checkpoints.start_run("tune-ratio", setup.manifest, "tune", "detector") as run,
        ):
            run.set_tag("study", name)
            shared_start(network, setup, study, checkpoints, run)
            trials = with_lead(study.run(Trials(setup, network, checkpoints).score))
            choice = choose(trials, params.planting.aim, needs_proof=not made.pasted)
            chosen = trials[trials.trial == choice.trial].iloc[0]
            mix = Mix(float(chosen.ratio), {source: float(chosen[source]) for source in made.shares}, made.pasted)

            study.copy_to(out.files / STUDY_DATABASE)
            trials.assign(chosen=trials.trial == choice.trial).to_parquet(out.files / STUDY.name, index=False)
            out.metrics = {key: getattr(choice, key) for key in ("gain", "margin", "noise", "beats_ratio_0")}
            out.metrics["pruned"] = int(trials.objective.isna().sum())
            run.log_metrics({**out.metrics, "best_ratio": mix.ratio, "best_share": mix.shares})
            run.set_tag("conclusion", choice.reason)
            record_choice(mix, choice.reason, trials.dropna(subset="objective"), out)
            run.log_folder(out.plots)
