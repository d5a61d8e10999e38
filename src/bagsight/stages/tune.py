"""Choose the synthetic-to-real ratio and the mix of sources, on validation."""

import copy
import hashlib
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from safetensors.torch import load_file
from torchvision.models.detection import FasterRCNN

from ..detector.inference import WEIGHTS_FILE, Detector
from ..detector.sampling import REAL_ONLY, Mix, mix_as_made, real_per_epoch
from ..evaluation.planted import judge_planted, strict_threshold
from ..files import building, write_json
from ..params import Params
from ..progress import say
from ..report.charts import study_chart
from ..tracking.runs import LossCurve, Run, end_killed_runs, start_run
from ..tuning.choice import choose
from ..tuning.ratio_study import Attempt, RatioStudy, Score
from ..workspace.layout import CHOICE, OUTPUTS, PACKAGE, STUDIES
from .fitting import Fitting, mix_params, validation_metrics
from .outputs import Outputs, held_out, marked, stage_outputs

DATABASE = "study.db"
# Of the learning rate. At the full one, a short trial loses more of the shared start than it learns.
TRIAL_RATE = 0.3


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
        trials = _Trials(fitting, _shared_start(fitting, kept / "start", study_run), kept.name)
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


def _shared_start(fitting: Fitting, folder: Path, run: Run) -> FasterRCNN:
    """A few hundred steps from scratch cannot rank ratios, so all trials go on from one start on real scans."""
    network, steps = fitting.new_network(), fitting.params.tune.warmup_steps
    if folder.exists():
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
        return network
    if steps:
        curve = LossCurve(run, steps)
        list(fitting.train(network, REAL_ONLY, steps, fitting.params.seed, "Shared start", curve, mining_rounds=0))
    with building(folder) as saved:
        Detector(fitting.spec, network).save(saved)
    return network


class _Trials:
    def __init__(self, fitting: Fitting, start: FasterRCNN, study: str) -> None:
        self._fitting, self._start, self._study = fitting, start, study
        self._planted = held_out("val", fitting.params).without_harmless().planted
        self._one_scan_a_bag = fitting.val.where(~fitting.val.scans.duplicated(["group", "status"]))

    def score(self, attempt: Attempt) -> Score | None:
        fitting, params, steps = self._fitting, self._fitting.params, self._fitting.params.tune.steps
        name = f"trial-{attempt.trial}-ratio-{attempt.mix.ratio:.2f}" + f"-repeat-{attempt.repeat}" * (
            attempt.repeat > 0
        )
        with start_run(name, params, fitting.manifest, "tune", "detector") as run:
            run.set_tag("study", self._study)
            run.log_params(mix_params(attempt.mix))
            network = copy.deepcopy(self._start)
            draft = Detector(replace(fitting.spec, views=1), network, draft=True)
            seed = params.seed + 1 + attempt.repeat
            gently = {"learning_rate": TRIAL_RATE * params.detector.learning_rate, "mining_rounds": 0}
            for step in fitting.train(network, attempt.mix, steps, seed, name, LossCurve(run, steps), **gently):
                if attempt.promising and step == steps // 2 and not attempt.promising(self._glance(draft)):
                    run.set_tag("pruned", "true")
                    say(f"{name}: pruned halfway.")
                    return None
            detections = fitting.detect(draft, fitting.val, "Validating")
            measures, found = fitting.measure(fitting.val, detections), fitting.detect(draft, self._planted, "Planted")
            located = judge_planted(self._planted, found, detections, strict_threshold(measures)).located
            score = Score(measures.objective(), located.value if located else None)
            run.log_metrics({**validation_metrics(measures), "val.planted": score.planted}, steps)
        planted = f", {located.value:.0%} of planted threats located" if located else ""
        say(f"{name}: validation objective {score.objective:.3f}{planted}")
        return score

    def _glance(self, draft: Detector) -> float:
        scans = self._one_scan_a_bag
        return self._fitting.measure(scans, self._fitting.detect(draft, scans, "Validating")).objective()
