"""Train the detector. Validation chooses the checkpoint."""

from ..checkpoints import Checkpoint
from ..detector.best_checkpoint import BestCheckpoint, validated_steps
from ..detector.data.mix import Mix
from ..detector.data.sampling import count_steps
from ..detector.distributed import from_rank_0, launch, needs_launch, process_group, rank
from ..detector.inference import Detector
from ..detector.model_hashes import weights_hash
from ..detector.network import Network
from ..detector.runtimes.pytorch_runtime import PytorchRuntime
from ..detector.spec import WEIGHTS_FILE
from ..errors import BagsightError
from ..files import write_json
from ..params.sections import Params
from ..progress import say
from ..scans.seen import write_seen
from ..tracking.loss_curve import LossCurve
from ..tracking.runs import WEIGHTS_TAG
from ..training.choice_file import chosen_mix
from ..training.resuming import StageCheckpoints, stage_checkpoints
from ..training.setup import TrainingSetup
from ..weights import save_weights
from ..workspace.layout import ACCURACY, CHOICE
from ..workspace.outputs import stage_outputs

LOGGED_SECTIONS = ("detector", "synthesis", "split")


def run(params: Params) -> None:
    if needs_launch(params.compute.training_processes):
        return launch(params.compute.training_processes, "-m", "bagsight", "stage", "train")
    with process_group():
        setup, mix = TrainingSetup(params), chosen_mix()
        network, length = setup.new_network(), count_steps(setup.pools, mix.ratio, setup.recipe)
        identity = setup.identity("train", [CHOICE], LOGGED_SECTIONS)
        if from_rank_0(identity) != identity:
            raise BagsightError("This machine has other params, outputs or code than rank 0. Pull them, and try again.")
        if rank():
            for _ in setup.train(network, mix, length, params.seed, Checkpoint()):
                pass
            return None
        with stage_checkpoints("train", identity, params) as checkpoints:
            return _lead(setup, network, mix, length, checkpoints)


def _lead(setup: TrainingSetup, network: Network, mix: Mix, length: int, checkpoints: StageCheckpoints) -> None:
    """Rank 0 alone validates, logs and writes."""
    name = f"train-{setup.spec.backbone.partition('.')[0].replace('/', '-')}-ratio-{mix.ratio:.2f}"
    with (
        stage_outputs("train", setup.spec.simulated) as out,
        checkpoints.start_run(name, setup.manifest, *LOGGED_SECTIONS) as run,
    ):
        run.log_params({**mix.as_params(), "steps": length, "pretrained": setup.pretrained})
        checkpoint = checkpoints.open("Training")
        curve, best = checkpoint.keep("curve", LossCurve(run, length)), checkpoint.keep("best", BestCheckpoint())
        for step, losses in setup.train(network, mix, length, setup.params.seed, checkpoint):
            curve.add(step, losses)
            if step in validated_steps(length, setup.params.detector.validations):
                accuracy = setup.validate(Detector(setup.spec, PytorchRuntime(network))).accuracy()
                run.log_metrics({"val": accuracy}, step)
                say(f"Step {step:,}: validation objective {accuracy['objective']:.3f}")
                best.offer(step, accuracy, network)

        network.load_state_dict(best["weights"])
        save_weights(network, out.files / WEIGHTS_FILE)
        setup.spec.save(out.files)
        write_seen(setup.manifest, out.files)
        write_json(out.files / ACCURACY.name, best["accuracy"])
        curve.save(out.plots / "loss.csv")
        learnt = {"map50": setup.training_map50(Detector(setup.spec, PytorchRuntime(network, in_bfloat16=True)))}
        figures = {"chosen_step": best["step"], "scale": setup.spec.scale, "train": learnt}
        out.metrics = {**figures, "pretrained": setup.pretrained, "val": best["accuracy"]}
        run.log_metrics(figures)
        run.set_tag(WEIGHTS_TAG, weights_hash(out.files))
    kept = f"Kept step {best['step']:,}. Its mAP50 is {learnt['map50'] or 0:.3f} on"
    if (validated := best["accuracy"].get("map50")) is None:
        return say(f"{kept} model-labelled training scans. The validation split has no box.")
    return say(f"{kept} training scans, and {validated:.3f} on the validation split.")
