"""Choose the runtime that ships, and set the threshold with it. Both on validation."""

import shutil
from dataclasses import replace

from ..detector.batch_inference import Saved, detect_all
from ..detector.compiling import fastest_first
from ..detector.pytorch_runtime import load_network
from ..detector.spec import PYTORCH, read_spec
from ..errors import BagsightError
from ..files import read_json
from ..params import Params
from ..progress import say, warn
from ..tracking.runs import model_run
from ..workspace.layout import ACCURACY, TRAINED
from .fitting import accuracy, measure_at_target, validation_metrics
from .outputs import stage_manifest, stage_outputs


def run(params: Params) -> None:
    manifest, trained, reference = stage_manifest("split", params), read_spec(TRAINED), read_json(ACCURACY)
    val = manifest.of_split("val")
    with stage_outputs("compile", manifest.simulated) as out:
        shutil.copytree(TRAINED, out.files, ignore=shutil.ignore_patterns(ACCURACY.name), dirs_exist_ok=True)
        for spec in fastest_first(load_network(TRAINED, trained), trained, params.serving.runtime, out.files):
            spec.save(out.files)
            name = f"{spec.runtime} in {spec.precision}"
            measures = measure_at_target(val, detect_all(Saved(out.files), val, f"Validating {name}"), params)
            loss = _loss(reference, accuracy(measures))
            if loss <= params.serving.max_loss or spec.runtime == PYTORCH:
                break
            say(f"{name} loses {loss:.4f} on validation, which is more than serving.max_loss.")
        else:
            raise BagsightError(f"OpenVINO does not keep this network's accuracy. Set serving.runtime to `{PYTORCH}`.")
        replace(spec, threshold=measures.threshold).save(out.files)
        shipped = {"runtime": spec.runtime, "precision": spec.precision}
        out.metrics = {**shipped, "threshold": measures.threshold, "runtime_loss": loss, **validation_metrics(measures)}
        with model_run(out.files, "compile", params, manifest) as run:
            run.log_metrics({key: value for key, value in out.metrics.items() if key != "val"})
            run.log_metrics({"shipped": {"val": out.metrics["val"]}})
            for key, value in {**shipped, "target_tpr": params.threshold.target_tpr}.items():
                run.set_tag(key, str(value))

    say(f"The detector ships with {name}, and a threshold of {measures.threshold:g}.")
    if measures.tpr and measures.tpr.value < params.threshold.target_tpr:
        warn(f"even the lowest threshold detects only {measures.tpr.value:.1%} of the validation split's threat scans.")


def _loss(reference: dict, reached: dict) -> float:
    """Of mAP50 or AUC. One box of a rare class would decide the mean over all classes by chance."""
    figures = ("map50_measurable" if reference["map50_measurable"] is not None else "map50", "auc")
    return max((reference[name] or 0.0) - (reached[name] or 0.0) for name in figures)
