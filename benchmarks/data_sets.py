"""The detector on several data sets: its accuracy, its false alarms, the run's time and the serving speed.

    python benchmarks/data_sets.py OUT SIXRAY IFLYTEK:knife,scissors OPIXRAY
    python benchmarks/data_sets.py OUT SIXRAY IFLYTEK:knife,scissors OPIXRAY --short 500 --set detector.mosaic=1

Each folder gets a workspace in OUT. Classes after a colon are the threats, and the other labels are harmless.
A whole run goes from `init` to the report, and prints the test split's figures, which must decide nothing.
A short run trains for so many steps, and prints the validation split's. It keeps its workspace's stages for the next.
"""

import argparse
import contextlib
import subprocess
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from peaks import measured
from ruamel.yaml import YAML

from bagsight.checkpoints import Checkpoint
from bagsight.detector.inference import load_detector
from bagsight.detector.runtimes.compiling import fastest_first
from bagsight.detector.spec import WEIGHTS_FILE
from bagsight.evaluation.evaluation import evaluate
from bagsight.evaluation.held_out import detect_held_out, load_detections
from bagsight.files import read_json
from bagsight.params.loading import load_params
from bagsight.scans.pixels.decoding import read_image
from bagsight.training.choice_file import chosen_mix
from bagsight.training.setup import TrainingSetup
from bagsight.weights import save_weights
from bagsight.workspace.editing import editing_params, set_values
from bagsight.workspace.held_out import load_held_out
from bagsight.workspace.layout import MODEL, OUTPUTS
from bagsight.workspace.manifests import stage_manifest

FIGURES = {
    "map50": "mAP50",
    "coco_map": "COCO AP",
    "auc": "AUC",
    "fpr_at_tpr.90": "FPR at 90% TPR",
    "stray_at_tpr.90": "Stray alarms at 90% TPR",
    "planted_at_tpr.90": "Planted threats located at 90% TPR",
    "tpr": "TPR as shipped",
    "fpr": "FPR as shipped",
    "false_boxes": "False boxes a scan as shipped",
    "planted": "Planted threats located as shipped",
    "harmless_located": "Harmless plants marked as shipped",
}
TIMED_SCANS = 150


def make_workspace(workspace, data, threats, preset):
    subprocess.run(["bagsight", "init", workspace, "--data", data, "--preset", preset], check=True)
    if threats:
        others = [label for label in load_params(workspace / "params.yaml").classes.keep if label not in threats]
        with editing_params(workspace) as document:
            set_values(document, {"classes.keep": threats, "classes.harmless": others})


def whole_run(started):
    """Returns its seconds."""
    _, peak = measured(".", "dvc", "repro")
    seconds = time.monotonic() - started
    print(f"  The run: {seconds / 60:.1f} minutes, and {peak:.1f} GB in its largest process")
    params = load_params()
    test = load_held_out(stage_manifest("split", params), "test")
    print(f"  mAP50 on training scans: {read_json(Path('metrics/train.json'))['train']['map50']:.3f}")
    describe(test, load_detections(OUTPUTS / "evaluate"), params.classes.keep, MODEL)
    print(f"  The gate {'passes' if read_json(Path('metrics/promote.json'))['passed'] else 'refuses'} it.")
    return seconds


def short_run(steps):
    subprocess.run(["dvc", "repro", "--quiet", "tune"], check=True)
    setup = TrainingSetup(load_params())
    network, started = setup.new_network(), time.monotonic()
    list(setup.train(network, chosen_mix(), steps, setup.params.seed, Checkpoint()))
    print(f"  {steps:,} steps in {time.monotonic() - started:.0f} s")
    with tempfile.TemporaryDirectory() as scratch:
        model, val = Path(scratch), load_held_out(setup.manifest, "val")
        save_weights(network, model / WEIGHTS_FILE)
        next(fastest_first(network, setup.spec, "auto", model)).save(model)
        detector = load_detector(model)
        print(f"  mAP50 on training scans: {setup.training_map50(detector):.3f}")
        found = detect_held_out(partial(setup.detect, detector), val, 0, "Validating")
        found = replace(found, threshold=setup.measure(val.real, found.real).threshold)
        describe(val, found, setup.spec.classes, model)


def describe(held_out, detections, classes, model):
    evaluation = evaluate(held_out, detections, classes)
    estimates = evaluation.estimates | evaluation.planted.controls() | {"false_boxes": evaluation.measures.false_boxes}
    for key, name in (FIGURES | {f"ap50.{label}": f"AP50 of {label}" for label in classes}).items():
        if each := estimates.get(key):
            print(f"  {name}: {each.value:.3f} ({each.low:.3f} to {each.high:.3f})")
    paths = held_out.real.scans.path.sample(frac=1, random_state=0)[:TIMED_SCANS]
    detector, scans = load_detector(model), [read_image(held_out.real.root / path) for path in paths]
    started = time.monotonic()
    list(map(detector.detect, scans))
    print(f"  Serving, without decoding: {len(scans) / (time.monotonic() - started):.1f} scans a second", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--preset", default="cpu")
    parser.add_argument("--short", type=int, metavar="STEPS")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="A param, for this run alone.")
    arguments = parser.parse_args()
    changes = {key: YAML().load(value) for key, _, value in (each.partition("=") for each in arguments.set)}
    for folder, _, threats in (each.partition(":") for each in arguments.folders):
        workspace, started = arguments.out.resolve() / Path(folder).name, time.monotonic()
        if not (arguments.short and workspace.exists()):
            make_workspace(workspace, folder, threats.split(",") if threats else [], arguments.preset)
        print(f"{workspace.name}, on the {'validation' if arguments.short else 'test'} split", *arguments.set)
        with contextlib.chdir(workspace), contextlib.ExitStack() as after:
            if arguments.short:
                after.callback(Path("params.yaml").write_bytes, Path("params.yaml").read_bytes())
            with editing_params(workspace) as document:
                set_values(document, changes)
            short_run(arguments.short) if arguments.short else whole_run(started)


if __name__ == "__main__":
    main()
