"""Choose the synthetic-to-real ratio and the mix of sources, on validation."""

import hashlib
import shutil
from dataclasses import asdict

from ..detector.sampling import Mix, mix_as_made, real_per_epoch
from ..files import write_json
from ..params import Params
from ..progress import say
from ..report.charts import study_chart
from ..tracking.runs import end_killed_runs, start_run
from ..tuning.choice import choose
from ..tuning.ratio_study import RatioStudy
from ..workspace.layout import CHOICE, OUTPUTS, PACKAGE, STUDIES
from .fitting import Fitting
from .outputs import Outputs, marked, stage_outputs
from .trials import Trials, shared_start

DATABASE = "study.db"


def run(params: Params) -> None:
    fitting = Fitting(params)
    made = sum(map(len, fitting.pools.synthetic.values()))
    with stage_outputs("tune", fitting.manifest.simulated) as out:
        if params.tune.trials and made:
            mix, reason = _study(fitting, out)
        else:
            mix = mix_as_made(fitting.pools, made / real_per_epoch(fitting.pools, params.detector))
            cause = "tune.trials is 0, so an epoch has each synthetic scan once" if made else "nothing was synthesized"
            reason = f"No study: {cause}."
        write_json(out.files / CHOICE.name, asdict(mix))
        write_json(out.files / "reason.json", reason)
        out.metrics |= asdict(mix)
    shutil.rmtree(STUDIES, ignore_errors=True)
    say(f"{reason}\nTraining will take {mix.ratio:.3g} synthetic scans for each real one.")


def _study(fitting: Fitting, out: Outputs) -> tuple[Mix, str]:
    params, manifest, made = fitting.params, fitting.manifest, mix_as_made(fitting.pools, 1)
    # DVC deletes a stage's outputs before it runs, so what a resumed study needs is kept elsewhere.
    kept = STUDIES / _fingerprint(params)
    with start_run("tune-ratio", params, manifest, "tune", "detector") as study_run:
        if kept.exists():
            say("Resuming the study.")
        end_killed_runs("study", kept.name)
        study_run.set_tag("study", kept.name)
        trials = Trials(fitting, shared_start(fitting, kept / "start", study_run), kept.name)
        runs = RatioStudy(kept / DATABASE, params.tune, made, params.planting.aim, params.seed).run(trials.score)
        choice = choose(runs, params.planting.aim)
        chosen = runs[runs.trial == choice.trial].iloc[0]
        mix = Mix(float(chosen.ratio), {source: float(chosen[source]) for source in made.shares})

        shutil.copyfile(kept / DATABASE, out.files / DATABASE)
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


def _fingerprint(params: Params) -> str:
    """Trials are only comparable with the same params, data and code."""
    digest = hashlib.sha256(params.model_dump_json(exclude={"gate"}).encode())
    inputs = [path for stage in ("split", "synthesize", "plant") for path in (OUTPUTS / stage).rglob("*.parquet")]
    for path in sorted([*inputs, *PACKAGE.rglob("*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
