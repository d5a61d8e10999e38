"""The training runs behind the study: one shared start, and short trials from there."""

import copy
from dataclasses import replace

from safetensors.torch import load_file
from torchvision.models.detection import FasterRCNN

from ..checkpoints import Notes
from ..detector.inference import Detector
from ..detector.pytorch_runtime import PytorchRuntime, save_network
from ..detector.sampling import REAL_ONLY
from ..detector.spec import WEIGHTS_FILE
from ..evaluation.planted import judge_planted, strict_threshold
from ..files import building
from ..progress import say
from ..tracking.runs import LossCurve, Run
from ..tuning.ratio_study import Attempt, RatioStudy, Score
from .fitting import Fitting, measure_at_target, mix_params, validation_metrics
from .held_out import held_out
from .resuming import Kept

START = "start"
# Of the learning rate. At the full one, a short trial loses more of the shared start than it learns.
TRIAL_RATE = 0.3


def shared_start(network: FasterRCNN, fitting: Fitting, study: RatioStudy, kept: Kept, run: Run) -> None:
    """A few hundred steps from scratch cannot rank ratios, so all trials go on from one start on real scans.

    One worker trains it. The others get it from that worker's MLflow run.
    """
    folder, steps = kept.folder / START, fitting.params.tune.warmup_steps

    def train() -> str:
        if steps:
            training = fitting.training(copy.deepcopy(network), REAL_ONLY, steps, fitting.params.seed, mining_rounds=0)
            list(kept.steps("Shared start", training, LossCurve(run, steps)))
        with building(folder) as saved:
            save_network(training.network if steps else network, saved)
        if study.is_shared:
            run.log_folder(folder, START)
        return run.id

    trained_in = study.once(START, train)
    if not folder.exists():
        with building(folder) as saved:
            Run(trained_in).download(f"{START}/{WEIGHTS_FILE}", saved)
            next(saved.rglob(WEIGHTS_FILE)).rename(saved / WEIGHTS_FILE)
    network.load_state_dict(load_file(folder / WEIGHTS_FILE))


class Trials:
    def __init__(self, fitting: Fitting, start: FasterRCNN, kept: Kept) -> None:
        self._fitting, self._start, self._kept = fitting, start, kept
        self._planted = held_out("val", fitting.params).without_harmless().planted
        self._one_scan_a_bag = fitting.val.where(~fitting.val.scans.duplicated(["group", "status"]))

    def score(self, attempt: Attempt) -> Score | None:
        fitting, params, steps = self._fitting, self._fitting.params, self._fitting.params.tune.steps
        name = f"trial-{attempt.trial}-ratio-{attempt.mix.ratio:.2f}"
        if attempt.repeat:
            name += f"-repeat-{attempt.repeat}"
        with self._kept.start_run(name, fitting.manifest, "tune", "detector") as run:
            run.set_tag("study", self._kept.folder.name)
            run.log_params(mix_params(attempt.mix))
            network = copy.deepcopy(self._start)
            draft = Detector(replace(fitting.spec, views=1), PytorchRuntime(network, draft=True))
            seed = params.seed + 1 + attempt.repeat
            gently = {"learning_rate": TRIAL_RATE * params.detector.learning_rate, "mining_rounds": 0}
            training = fitting.training(network, attempt.mix, steps, seed, **gently)
            notes = Notes()
            for step in self._kept.steps(name, training, LossCurve(run, steps), notes):
                if attempt.promising and step == steps // 2:
                    notes["halfway"] = self._glance(draft)
                    if not attempt.promising(notes["halfway"]):
                        run.set_tag("pruned", "true")
                        say(f"{name}: pruned halfway.")
                        return None
            if attempt.promising and notes:
                # A trial that was resumed later has not told it yet, and the next ones are pruned by it.
                attempt.promising(notes["halfway"])
            detections = fitting.detect(draft, fitting.val, "Validating")
            measures = measure_at_target(fitting.val, detections, params)
            found = fitting.detect(draft, self._planted, "Planted")
            located = judge_planted(self._planted, found, detections, strict_threshold(measures)).located
            score = Score(measures.objective(), located.value if located else None)
            run.log_metrics({**validation_metrics(measures), "val.planted": score.planted}, steps)
        planted = f", {located.value:.0%} of planted threats located" if located else ""
        say(f"{name}: validation objective {score.objective:.3f}{planted}")
        return score

    def _glance(self, draft: Detector) -> float:
        fitting, scans = self._fitting, self._one_scan_a_bag
        return measure_at_target(scans, fitting.detect(draft, scans, "Validating"), fitting.params).objective()
