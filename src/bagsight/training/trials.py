"""The training runs behind the study: one shared start, and short trials from there."""

import copy

from safetensors.torch import load_file

from ..checkpoints import SavedValues
from ..detector.data.mix import REAL_ONLY
from ..detector.data.scale import scaled_window_px
from ..detector.inference import Detector
from ..detector.network import Network
from ..detector.spec import WEIGHTS_FILE
from ..evaluation.measures.planted import measure_planted, strict_threshold
from ..files import building
from ..params.sections import DetectorParams, Params
from ..progress import say
from ..tracking.loss_curve import LossCurve
from ..tracking.runs import Run
from ..tuning.ratio_study import Attempt, RatioStudy, Score
from ..weights import save_weights
from ..workspace.held_out import load_held_out
from .resuming import StageCheckpoints
from .setup import TrainingSetup

START = "start"
# Of the learning rate. At the full one, a short trial loses more of a shared start than it learns. Without such a
# start, it must learn fast.
WARM_RATE, COLD_RATE = 0.3, 2.0


def trial_recipe(params: Params) -> DetectorParams:
    """The whole training in small: coarser scans, in windows that show as much of them."""
    recipe, zoom = params.detector, params.tune.zoom
    changes = {
        "threat_px": round(zoom * recipe.threat_px),
        "scale": recipe.scale and zoom * recipe.scale,
        "window_px": recipe.window_px and scaled_window_px(recipe.window_px, zoom),
        "mining_rounds": 0,
        "views": 1,
    }
    return recipe.model_copy(update=changes)


def shared_start(
    network: Network, setup: TrainingSetup, study: RatioStudy, checkpoints: StageCheckpoints, run: Run
) -> None:
    """The start that all trials go on from.

    One worker trains it. The others get it from that worker's MLflow run.
    """
    folder, steps = checkpoints.folder / START, setup.params.tune.warmup_steps

    def train() -> str:
        started = copy.deepcopy(network)
        if steps:
            checkpoint = checkpoints.open("Shared start")
            curve = checkpoint.keep("curve", LossCurve(run, steps))
            curve.add_all(setup.train(started, REAL_ONLY, steps, setup.params.seed, checkpoint))
        with building(folder) as saved:
            save_weights(started, saved / WEIGHTS_FILE)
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
    def __init__(self, setup: TrainingSetup, start: Network, checkpoints: StageCheckpoints) -> None:
        self._setup, self._start, self._checkpoints = setup, start, checkpoints
        self._planted = load_held_out(setup.manifest, "val").planted
        self._one_scan_a_bag = setup.val.where(~setup.val.scans.duplicated(["group", "status"]))

    def score(self, attempt: Attempt) -> Score | None:
        setup, params, steps = self._setup, self._setup.params, self._setup.params.tune.steps
        name = f"trial-{attempt.trial}-ratio-{attempt.mix.ratio:.2f}"
        if attempt.repeat:
            name += f"-repeat-{attempt.repeat}"
        with self._checkpoints.start_run(name, setup.manifest, "tune", "detector") as run:
            run.set_tag("study", self._checkpoints.folder.name)
            run.log_params(attempt.mix.as_params())
            network = copy.deepcopy(self._start)
            detector = setup.quick_detector(network)
            seed = params.seed + 1 + attempt.repeat
            rate = (WARM_RATE if params.tune.warmup_steps else COLD_RATE) * params.detector.learning_rate
            checkpoint = self._checkpoints.open(name)
            curve, notes = checkpoint.keep("curve", LossCurve(run, steps)), checkpoint.keep("notes", SavedValues())
            for step, losses in setup.train(network, attempt.mix, steps, seed, checkpoint, learning_rate=rate):
                curve.add(step, losses)
                if attempt.promising and step == steps // 2:
                    notes["halfway"] = self._halfway_objective(detector)
                    if not attempt.promising(notes["halfway"]):
                        run.set_tag("pruned", "true")
                        say(f"{name}: pruned halfway.")
                        return None
            if attempt.promising and notes:
                # A trial that was resumed later has not told it yet, and the next ones are pruned by it.
                attempt.promising(notes["halfway"])
            detections = setup.detect(detector, setup.val, "Validating")
            measures = setup.measure(setup.val, detections)
            found = setup.detect(detector, self._planted, "Planted")
            plants = measure_planted(self._planted, found, detections, strict_threshold(measures))
            harmless = None if plants.lead is None else float(plants.harmless_marked.mean())
            score = Score(measures.objective(), plants.located.value if plants.located else None, harmless)
            shares = {"planted": score.planted, "harmless": score.harmless}
            run.log_metrics({"val": measures.accuracy_and_rates() | shares}, steps)
        planted = "" if score.planted is None else f", {score.planted:.0%} of planted threats located"
        marked = "" if harmless is None else f", {harmless:.0%} of harmless plants marked"
        say(f"{name}: validation objective {score.objective:.3f}{planted}{marked}")
        return score

    def _halfway_objective(self, detector: Detector) -> float:
        setup, scans = self._setup, self._one_scan_a_bag
        return setup.measure(scans, setup.detect(detector, scans, "Validating")).objective()
