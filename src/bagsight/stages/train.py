"""Train the detector. Validation chooses the checkpoint."""

import math
from dataclasses import asdict, dataclass, field

import pandas as pd

from ..checkpoints import Checkpoint
from ..detector.best_checkpoint import BestCheckpoint, validated_steps
from ..detector.data.mix import Mix
from ..detector.data.sampling import count_steps
from ..detector.distributed import from_rank_0, launch, needs_launch, process_group, rank
from ..detector.inference import Detector
from ..detector.model_hashes import weights_hash
from ..detector.network import Network
from ..detector.pretrained import continued_network
from ..detector.runtimes.pytorch_runtime import PytorchRuntime
from ..detector.spec import WEIGHTS_FILE
from ..errors import BagsightError
from ..files import write_json
from ..losses import Steps
from ..params.sections import Params
from ..progress import say
from ..scans.seen import SEEN_FILE, unlearnt, write_seen
from ..tracking.loss_curve import LossCurve
from ..tracking.runs import WEIGHTS_TAG
from ..training.choice_file import chosen_mix
from ..training.resuming import StageCheckpoints, stage_checkpoints
from ..training.setup import TrainingSetup
from ..weights import save_weights
from ..workspace.layout import ACCURACY, CHOICE, WARM_START
from ..workspace.outputs import stage_outputs
from ..workspace.warm_start import TrainingRecord, WarmStart, read_warm_start, recipe_of

LOGGED_SECTIONS = ("detector", "synthesis", "split")


@dataclass(frozen=True)
class _Training:
    network: Network
    mix: Mix
    length: int
    warm: WarmStart | None = None
    # To the recipe.
    changes: dict[str, object] = field(default_factory=dict)

    def steps(self, setup: TrainingSetup, checkpoint: Checkpoint) -> Steps:
        return setup.train(self.network, self.mix, self.length, setup.params.seed, checkpoint, **self.changes)


def run(params: Params) -> None:
    if needs_launch(params.compute.training_processes):
        return launch(params.compute.training_processes, "-m", "bagsight", "stage", "train")
    with process_group():
        setup = TrainingSetup(params)
        training = _plan(setup)
        identity = setup.identity("train", [CHOICE, WARM_START], LOGGED_SECTIONS)
        if from_rank_0(identity) != identity:
            raise BagsightError("This machine has other params, outputs or code than rank 0. Pull them, and try again.")
        if rank():
            for _ in training.steps(setup, Checkpoint()):
                pass
            return None
        with stage_checkpoints("train", identity, params) as checkpoints:
            return _lead(setup, training, checkpoints)


def _plan(setup: TrainingSetup) -> _Training:
    mix, recipe = chosen_mix(), setup.recipe
    length = count_steps(setup.pools, mix, recipe)
    if not (warm := read_warm_start()):
        return _Training(setup.new_network(), mix, length)
    train = setup.manifest.of_split("train")
    new = train.scans.path[unlearnt(train, pd.read_parquet(WARM_START / SEEN_FILE))]
    setup.pools, setup.pretrained = setup.pools.with_new({train.root / path for path in new}), warm.pretrained
    changes = {"learning_rate": warm.rate_share * recipe.learning_rate, "mining_rounds": min(recipe.mining_rounds, 1)}
    network = continued_network(setup.spec, WARM_START, setup.params.seed)
    return _Training(network, mix, math.ceil(warm.steps_share * length), warm, dict(changes))


def _lead(setup: TrainingSetup, training: _Training, checkpoints: StageCheckpoints) -> None:
    """Rank 0 alone validates, logs and writes."""
    network, mix, length, warm = training.network, training.mix, training.length, training.warm
    name = f"train-{setup.spec.backbone.partition('.')[0].replace('/', '-')}-ratio-{mix.ratio:.2f}"
    with (
        stage_outputs("train", setup.spec.simulated) as out,
        checkpoints.start_run(name, setup.manifest, *LOGGED_SECTIONS) as run,
    ):
        run.log_params({**mix.as_params(), "steps": length, "pretrained": setup.pretrained, "warm": bool(warm)})
        checkpoint = checkpoints.open("Training")
        curve, best = checkpoint.keep("curve", LossCurve(run, length)), checkpoint.keep("best", BestCheckpoint())
        for step, losses in training.steps(setup, checkpoint):
            curve.add(step, losses)
            if step in validated_steps(length, setup.params.detector.validations):
                accuracy = setup.validate(Detector(setup.spec, PytorchRuntime(network))).accuracy()
                run.log_metrics({"val": {key: accuracy.get(key) for key in ("objective", "map50")}}, step)
                say(f"Step {step:,}: validation objective {accuracy['objective']:.3f}")
                best.offer(step, accuracy, network)

        network.load_state_dict(best["weights"])
        save_weights(network, out.files / WEIGHTS_FILE)
        setup.spec.save(out.files)
        write_seen(setup.manifest, out.files, pd.read_parquet(WARM_START / SEEN_FILE) if warm else None)
        origin = recipe_of(setup.params), setup.manifest.data_hash(), asdict(mix), setup.pretrained
        TrainingRecord(*origin, started_from=warm.weights if warm else None).save(out.files)
        write_json(out.files / ACCURACY.name, best["accuracy"])
        curve.save(out.plots / "loss.csv")
        learnt = {"map50": setup.training_map50(setup.quick_detector(network))}
        figures = {"chosen_step": best["step"], "scale": setup.spec.scale, "train": learnt}
        out.metrics = {**figures, "pretrained": setup.pretrained, "val": best["accuracy"]}
        run.log_metrics({"train": learnt})
        run.log_json(out.metrics, "metrics/train.json")
        run.set_tag(WEIGHTS_TAG, weights_hash(out.files))
    kept = f"Kept step {best['step']:,}. Its mAP50 is {learnt['map50'] or 0:.3f} on"
    if (validated := best["accuracy"].get("map50")) is None:
        return say(f"{kept} model-labelled training scans. The validation split has no box.")
    return say(f"{kept} training scans, and {validated:.3f} on the validation split.")
