"""Choose the synthetic-to-real ratio on validation."""

import copy

from ..detector.sampling import real_per_epoch
from ..files import write_json
from ..params import Params
from ..progress import say
from ..tracking.runs import LossCurve, start_run
from ..tuning.ratio_study import best_ratio, run_study
from .fitting import Fitting, validation_metrics
from .outputs import Outputs, stage_outputs


def run(params: Params) -> None:
    fitting = Fitting(params)
    with stage_outputs("tune", fitting.manifest.simulated) as out:
        if params.tune.trials and fitting.pools.synthetic:
            ratio = _study(fitting, out)
        else:
            ratio = len(fitting.pools.synthetic) / real_per_epoch(fitting.pools, params.detector)
            say(
                "No study: "
                + (
                    "tune.trials is 0, so an epoch has each synthetic scan once."
                    if ratio
                    else "there are no synthetic scans."
                )
            )
        write_json(out.files / "choice.json", {"ratio": ratio})
        out.metrics["ratio"] = ratio
    say(f"Training will take {ratio:.3g} synthetic scans for each real one.")


def _study(fitting: Fitting, out: Outputs) -> float:
    params, manifest = fitting.params, fitting.manifest
    with start_run("tune-ratio", params, manifest, "tune", "detector") as study_run:
        # A few hundred steps from scratch cannot rank ratios, so all trials go on from one start on real scans.
        start, warmup = fitting.new_network(), params.tune.warmup_steps
        if warmup:
            list(fitting.train(start, 0, warmup, params.seed, "Shared start", LossCurve(study_run, warmup)))

        def score(number: int, ratio: float) -> float:
            with start_run(f"trial-{number}-ratio-{ratio:.2f}", params, manifest, "tune", "detector") as run:
                run.log_params({"ratio": ratio})
                network, steps = copy.deepcopy(start), params.tune.steps
                label = f"Trial {number + 1} of {params.tune.trials}"
                list(fitting.train(network, ratio, steps, params.seed + 1, label, LossCurve(run, steps)))
                measures = fitting.validate(network)
                run.log_metrics(validation_metrics(measures), steps)
            say(f"{label}: ratio {ratio:.2f}, validation objective {measures.objective():.3f}")
            return measures.objective()

        trials = run_study(score, params.tune, params.seed, out.files / "study.db")
        trials.sort_values("ratio").round(5).to_csv(out.plots / "trials.csv", index=False)
        out.metrics = {"objective": float(trials.objective.max()), "objective_at_ratio_0": float(trials.objective[0])}
        study_run.log_metrics({**out.metrics, "best_ratio": best_ratio(trials)})
        study_run.log_folder(out.plots)
    return best_ratio(trials)
