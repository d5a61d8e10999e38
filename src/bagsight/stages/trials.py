"""The training runs behind the study: one shared start, and short trials from there."""

import copy
from dataclasses import replace
from pathlib import Path

from safetensors.torch import load_file
from torchvision.models.detection import FasterRCNN

from ..detector.inference import WEIGHTS_FILE, Detector
from ..detector.sampling import REAL_ONLY
from ..evaluation.planted import judge_planted, strict_threshold
from ..files import building
from ..progress import say
from ..tracking.runs import LossCurve, Run, start_run
from ..tuning.ratio_study import Attempt, Score
from .fitting import Fitting, mix_params, validation_metrics
from .held_out import held_out

# Of the learning rate. At the full one, a short trial loses more of the shared start than it learns.
TRIAL_RATE = 0.3


def shared_start(fitting: Fitting, folder: Path, run: Run) -> FasterRCNN:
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


class Trials:
    def __init__(self, fitting: Fitting, start: FasterRCNN, study: str) -> None:
        self._fitting, self._start, self._study = fitting, start, study
        self._planted = held_out("val", fitting.params).without_harmless().planted
        self._one_scan_a_bag = fitting.val.where(~fitting.val.scans.duplicated(["group", "status"]))

    def score(self, attempt: Attempt) -> Score | None:
        fitting, params, steps = self._fitting, self._fitting.params, self._fitting.params.tune.steps
        name = f"trial-{attempt.trial}-ratio-{attempt.mix.ratio:.2f}"
        if attempt.repeat:
            name += f"-repeat-{attempt.repeat}"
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
