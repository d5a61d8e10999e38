"""What pastes add where real threats are scarce: with a few training bags a class, or with none of one class.

    python benchmarks/scarce_threats.py WORKSPACE --bags 5 10 30 0 --seeds 0 1 --plot gain.png
    python benchmarks/scarce_threats.py WORKSPACE --without wrench --pasted-only

The workspace must have run `tune`. A copy of it loses the other training scans before its threats are cut out, and
keeps its benign ones. Both arms get the same steps, and all other augmentation. 0 stands for all bags.
"""

import argparse
import contextlib
import itertools
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from bagsight.checkpoints import Checkpoint
from bagsight.detector.data.mix import REAL_ONLY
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


@contextlib.contextmanager
def in_thinned_copy(workspace, bags, without, seed):
    print(f"{bags or 'All'} bags a class", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        stores = shutil.ignore_patterns("cache", "mlflow.db*", "mlruns")
        with contextlib.chdir(shutil.copytree(workspace, Path(scratch, "copy"), ignore=stores)):
            thin_training_split(bags, without, seed)
            for stage in ("cutouts", "outlines", "photos"):
                subprocess.run(["bagsight", "stage", stage], check=True)
            yield


def train_and_measure(setup, name, steps, seed, mix=REAL_ONLY, **changes):
    network, started = setup.new_network(), time.monotonic()
    list(setup.train(network, mix, steps, seed, Checkpoint(), **changes))
    print(f"Seed {seed}, {name}, {time.monotonic() - started:.0f} s")
    detector = setup.quick_detector(network)
    for split in ("val", "test"):
        scans = setup.manifest.of_split(split)
        measures = setup.measure(scans, setup.detect(detector, scans, "Measuring"))
        by_class = ", ".join(f"{label} {each.ap50:.3f}" for label, each in measures.boxed.items())
        print(f"  {split}: mAP50 {measures.mean('ap50'):.3f}; {by_class}", flush=True)
    return measures.mean("ap50")


def plot(results, file):
    """`results` has the test mAP50 of both arms, by bags and seed."""
    figure = Figure(figsize=(5, 3.2), dpi=110, layout="constrained")
    axes, table = figure.subplots(), pd.DataFrame(results, columns=["bags", "pasted", "plain"])
    for arm, label in (("pasted", "with pastes"), ("plain", "without")):
        [line] = axes.plot(table.groupby("bags", sort=False)[arm].mean(), label=label)
        axes.plot(table.bags, table[arm], ".", color=line.get_color())
    axes.set(xlabel="Training bags a class", ylabel="mAP50 on the test split")
    axes.legend(frameon=False)
    figure.savefig(file)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--bags", type=int, nargs="+", default=[0])
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--without", metavar="CLASS")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--steps", type=int, default=900)
    parser.add_argument("--pasted-only", action="store_true", help="Leave out the arm without pastes.")
    arguments = parser.parse_args()
    results = []
    for bags, seed in itertools.product(arguments.bags, arguments.seeds):
        with in_thinned_copy(arguments.workspace, bags, arguments.without, seed):
            setup = TrainingSetup(load_params().model_copy(update={"seed": seed}))
            pasted = train_and_measure(setup, "with pastes", arguments.steps, seed)
            if not arguments.pasted_only:
                plain = train_and_measure(setup, "without pastes", arguments.steps, seed, pastes={})
                results.append((str(bags or "all"), pasted, plain))
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
