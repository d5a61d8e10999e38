"""Train the detector. Validation chooses the checkpoint and the threshold."""

import copy
from dataclasses import replace

from ..detector.inference import Detector
from ..detector.sampling import count_steps
from ..evaluation.measures import Measures
from ..params import Params
from ..progress import say, warn
from ..scans.seen import write_seen
from ..tracking.packaging import model_hash
from ..tracking.runs import LossCurve, start_run
from .fitting import Fitting, chosen_mix, mix_params, validation_metrics
from .outputs import stage_outputs


def run(params: Params) -> None:
    fitting, settings = Fitting(params), params.detector
    mix = chosen_mix()
    steps = count_steps(fitting.pools, mix.ratio, settings)
    # Evenly over the second half, where the best checkpoint lies.
    checkpoints = {steps - steps * number // (2 * settings.validations) for number in range(settings.validations)}
    name = f"train-{settings.backbone.partition('.')[0]}-ratio-{mix.ratio:.2f}"
    sections = ("detector", "synthesis", "threshold", "split")

    with (
        stage_outputs("train", fitting.spec.simulated) as out,
        start_run(name, params, fitting.manifest, *sections) as run,
    ):
        network, curve = fitting.new_network(), LossCurve(run, steps)
        run.log_params({**mix_params(mix), "steps": steps, "pretrained": fitting.pretrained})
        best: tuple[Measures, int, dict] | None = None
        for step in fitting.train(network, mix, steps, params.seed, "Training", curve):
            if step in checkpoints:
                measures = fitting.validate(Detector(fitting.spec, network))
                run.log_metrics(validation_metrics(measures), step)
                say(f"Step {step:,}: validation objective {measures.objective():.3f}")
                if best is None or measures.objective() >= best[0].objective():
                    best = measures, step, copy.deepcopy(network.state_dict())
        assert best is not None
        measures, step, weights = best
        network.load_state_dict(weights)
        Detector(replace(fitting.spec, threshold=measures.threshold), network).save(out.files)
        write_seen(fitting.manifest, out.files)
        curve.save(out.plots / "loss.csv")
        chosen = {"threshold": measures.threshold, "chosen_step": step}
        out.metrics = {**chosen, "pretrained": fitting.pretrained, **validation_metrics(measures)}
        run.log_metrics(chosen)
        run.set_tag("model_hash", model_hash(out.files))

    say(f"Kept step {step:,}, with a threshold of {measures.threshold:g}.")
    if measures.tpr and measures.tpr.value < params.threshold.target_tpr:
        warn(f"even the lowest threshold detects only {measures.tpr.value:.1%} of the validation split's threat scans.")
