"""What pastes add where real threats are scarce: with a few training bags a class, or with none of one class.

    python benchmarks/scarce_threats.py WORKSPACE --bags 10 --seeds 0 1
    python benchmarks/scarce_threats.py WORKSPACE --without wrench --pasted-only

The workspace must have run `tune`. A copy of it loses the other training scans before its threats are cut out, and
keeps its benign ones. Both arms get the same steps, and all other augmentation.
"""

import argparse
import contextlib
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from bagsight.checkpoints import Checkpoint
from bagsight.detector.data.mix import REAL_ONLY
from bagsight.detector.inference import Detector
from bagsight.detector.runtimes.pytorch_runtime import PytorchRuntime
from bagsight.params.loading import load_params
from bagsight.scans.manifest import THREAT
from bagsight.training.setup import TrainingSetup
from bagsight.workspace.layout import SPLIT
from bagsight.workspace.manifests import stage_manifest


def few_bags(threats, count, seed):
    """At most `count` bags of each class. Rare classes choose first, since their bags hold the common ones too."""
    classes_in = threats.explode("labels").groupby("group").labels.agg(set).sample(frac=1, random_state=seed)
    bags_with, taken, chosen = Counter(label for labels in classes_in for label in labels), Counter(), set()
    for label in sorted(bags_with, key=lambda label: (bags_with[label], label)):
        for bag, labels in classes_in.items():
            if label in labels and bag not in chosen and all(taken[each] < count for each in labels):
                chosen.add(bag)
                taken.update(labels)
    return chosen


def thin_training_split(bags, without, seed):
    manifest = stage_manifest("split", load_params())
    scans = manifest.scans
    trains = (scans.split == "train") & (scans.status == THREAT)
    kept = scans.labels.map(lambda labels: without not in list(labels))
    if bags:
        kept &= scans.group.isin(few_bags(scans[trains & kept], bags, seed))
    manifest.where(~trains | kept).save(SPLIT)


def train_and_measure(setup, name, steps, seed, **changes):
    network, started = setup.new_network(), time.monotonic()
    list(setup.train(network, REAL_ONLY, steps, seed, Checkpoint(), **changes))
    print(f"Seed {seed}, {name}, {time.monotonic() - started:.0f} s")
    detector = Detector(setup.spec, PytorchRuntime(network, in_bfloat16=True))
    for split in ("val", "test"):
        scans = setup.manifest.of_split(split)
        measures = setup.measure(scans, setup.detect(detector, scans, "Measuring"))
        by_class = ", ".join(f"{label} {each.ap50:.3f}" for label, each in measures.boxed.items())
        print(f"  {split}: mAP50 {measures.mean('ap50'):.3f}; {by_class}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--bags", type=int)
    parser.add_argument("--without", metavar="CLASS")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--steps", type=int, default=900)
    parser.add_argument("--pasted-only", action="store_true", help="Leave out the arm without pastes.")
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            stores = shutil.ignore_patterns("cache", "mlflow.db*", "mlruns")
            with contextlib.chdir(shutil.copytree(arguments.workspace, Path(scratch, "copy"), ignore=stores)):
                thin_training_split(arguments.bags, arguments.without, seed)
                for stage in ("cutouts", "outlines", "photos"):
                    subprocess.run(["bagsight", "stage", stage], check=True)
                setup = TrainingSetup(load_params().model_copy(update={"seed": seed}))
                train_and_measure(setup, "with pastes", arguments.steps, seed)
                if not arguments.pasted_only:
                    train_and_measure(setup, "without pastes", arguments.steps, seed, pastes={})


if __name__ == "__main__":
    main()
