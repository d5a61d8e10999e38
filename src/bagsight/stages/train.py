"""Train the detector. Validation chooses the checkpoint."""

import copy

from ..checkpoints import Notes, restore
from ..detector.distributed import from_rank_0, launch, needs_launch, process_group, rank
from ..detector.inference import Detector
from ..detector.pytorch_runtime import PytorchRuntime, save_network
from ..detector.sampling import count_steps
from ..detector.training import DetectorTraining
from ..errors import BagsightError
from ..files import write_json
from ..params import Params
from ..progress import say
from ..scans.seen import write_seen
from ..tracking.packaging import weights_hash
from ..tracking.runs import WEIGHTS_TAG, LossCurve
from ..workspace.layout import ACCURACY, CHOICE
from .fitting import Fitting, accuracy, chosen_mix, mix_params
from .outputs import stage_outputs
from .resuming import Kept, keeping

SECTIONS = ("detector", "synthesis", "split")


def run(params: Params) -> None:
    if needs_launch(params.compute.training_processes):
        return launch(params.compute.training_processes, "-m", "bagsight", "stage", "train")
    with process_group():
        fitting, mix = Fitting(params), chosen_mix()
        steps = count_steps(fitting.pools, mix.ratio, params.detector)
        training, identity = (
            fitting.training(fitting.new_network(), mix, steps, params.seed),
            fitting.identity([CHOICE], SECTIONS),
        )
        if from_rank_0(identity) != identity:
            raise BagsightError("This machine has other params, outputs or code than rank 0. Pull them, and try again.")
        if rank():
            for _ in training.steps(restore(training.parts, from_rank_0(None))):
                pass
            return None
        with keeping("train", identity, params) as kept:
            return _lead(fitting, training, kept)


def _lead(fitting: Fitting, training: DetectorTraining, kept: Kept) -> None:
    """Rank 0 alone validates, logs and writes."""
    settings, network, steps, mix = fitting.params.detector, training.network, training.length, chosen_mix()
    # Evenly over the second half, where the best checkpoint lies.
    validated = {steps - steps * number // (2 * settings.validations) for number in range(settings.validations)}
    name = f"train-{settings.backbone.partition('.')[0].replace('/', '-')}-ratio-{mix.ratio:.2f}"
    with (
        stage_outputs("train", fitting.spec.simulated) as out,
        kept.start_run(name, fitting.manifest, *SECTIONS) as run,
    ):
        curve, best = LossCurve(run, steps), Notes()
        run.log_params({**mix_params(mix), "steps": steps, "pretrained": fitting.pretrained})
        for step in kept.steps("Training", training, curve, best):
            if step in validated:
                reached = accuracy(fitting.validate(Detector(fitting.spec, PytorchRuntime(network))))
                run.log_metrics({"val": reached}, step)
                say(f"Step {step:,}: validation objective {reached['objective']:.3f}")
                if not best or reached["objective"] >= best["val"]["objective"]:
                    best.update(val=reached, step=step, weights=copy.deepcopy(network.state_dict()))
        network.load_state_dict(best["weights"])
        save_network(network, out.files)
        fitting.spec.save(out.files)
        write_seen(fitting.manifest, out.files)
        write_json(out.files / ACCURACY.name, best["val"])
        curve.save(out.plots / "loss.csv")
        out.metrics = {"chosen_step": best["step"], "pretrained": fitting.pretrained, "val": best["val"]}
        run.log_metrics({"chosen_step": best["step"]})
        run.set_tag(WEIGHTS_TAG, weights_hash(out.files))
    say(f"Kept step {best['step']:,}.")
