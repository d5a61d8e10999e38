"""Choose the synthetic-to-real ratio and the mix of sources, on validation."""

import os
from contextlib import closing
from dataclasses import asdict

from torchvision.models.detection import FasterRCNN

from ..detector.sampling import Mix, mix_as_made, real_per_epoch
from ..errors import BagsightError
from ..files import write_json
from ..params import Params
from ..progress import say
from ..report.charts import study_chart
from ..tracking.store import has_shared_store
from ..tuning.choice import choose
from ..tuning.ratio_study import RatioStudy
from ..tuning.storage import SHARED_STORAGE, open_storage
from ..workspace.layout import CHOICE, OUTPUTS
from .fitting import Fitting
from .outputs import Outputs, marked, stage_outputs
from .resuming import Kept, keeping
from .trials import Trials, shared_start

DATABASE = "study.db"


def run(params: Params) -> None:
    fitting = Fitting(params)
    made = sum(map(len, fitting.pools.synthetic.values()))
    if not (params.tune.trials and made):
        cause = "tune.trials is 0, so an epoch has each synthetic scan once" if made else "nothing was synthesized"
        with stage_outputs("tune", fitting.manifest.simulated) as out:
            mix = mix_as_made(fitting.pools, made / real_per_epoch(fitting.pools, params.detector))
            return _record(mix, f"No study: {cause}.", out)
    if os.environ.get(SHARED_STORAGE) and not has_shared_store():
        raise BagsightError(f"A study in {SHARED_STORAGE} passes weights through MLflow. Set MLFLOW_TRACKING_URI too.")
    network = fitting.new_network()
    identity = fitting.identity([OUTPUTS / "plant"], ["tune", "threshold", "planting"])
    with keeping("tune", identity, params) as kept, stage_outputs("tune", fitting.manifest.simulated) as out:
        return _record(*_study(fitting, network, kept, out), out)


def _record(mix: Mix, reason: str, out: Outputs) -> None:
    write_json(out.files / CHOICE.name, asdict(mix))
    write_json(out.files / "reason.json", reason)
    out.metrics |= asdict(mix)
    say(f"{reason}\nTraining will take {mix.ratio:.3g} synthetic scans for each real one.")


def _study(fitting: Fitting, network: FasterRCNN, kept: Kept, out: Outputs) -> tuple[Mix, str]:
    params, manifest, made = fitting.params, fitting.manifest, mix_as_made(fitting.pools, 1)
    if any(kept.folder.iterdir()):
        say("Resuming the study.")
    storage, name = open_storage(kept.folder / DATABASE), kept.folder.name
    with (
        closing(RatioStudy(storage, name, params.tune, made, params.planting.aim, params.seed)) as study,
        kept.start_run("tune-ratio", manifest, "tune", "detector") as study_run,
    ):
        study_run.set_tag("study", name)
        shared_start(network, fitting, study, kept, study_run)
        runs = study.run(Trials(fitting, network, kept).score)
        choice = choose(runs, params.planting.aim)
        chosen = runs[runs.trial == choice.trial].iloc[0]
        mix = Mix(float(chosen.ratio), {source: float(chosen[source]) for source in made.shares})

        study.copy_to(out.files / DATABASE)
        runs.dropna(subset="objective").sort_values("ratio").round(5).to_csv(out.plots / "trials.csv", index=False)
        study_chart(runs, choice.trial, choice.noise, params.planting.aim, marked("The study", manifest)).save(
            out.plots / "study.png"
        )
        out.metrics = {key: getattr(choice, key) for key in ("gain", "margin", "noise", "beats_ratio_0")}
        out.metrics["pruned"] = int(runs.objective.isna().sum())
        study_run.log_metrics({**out.metrics, "best_ratio": mix.ratio, "best_share": mix.shares})
        study_run.set_tag("conclusion", choice.reason)
        study_run.log_folder(out.plots)
    return mix, choice.reason
