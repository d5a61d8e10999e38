"""How many spoilt labels `audit` puts near the top.

    python benchmarks/wrong_labels.py WORKSPACE [--share 0.05] [--steps 500]

The workspace must have run `split`. In memory, that share of its training boxes is dropped or given another class,
half of each. A scan that loses its only box becomes benign.
"""

import argparse
import contextlib
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagsight.evaluation.suspects import find_suspects
from bagsight.params.loading import load_params
from bagsight.scans.manifest import BENIGN
from bagsight.tasks.auditing import USUAL_STEPS
from bagsight.training.cross_validation import detect_out_of_fold
from bagsight.workspace.manifests import stage_manifest


def spoil(manifest, share, classes):
    """The spoilt manifest, and the paths of the dropped and of the swapped boxes."""
    rng, boxes = np.random.default_rng(0), manifest.boxes.copy()
    chosen = boxes[boxes.path.isin(manifest.of_split("train").scans.path)].sample(frac=share, random_state=0)
    dropped, swapped = chosen[::2], chosen[1::2]
    boxes.loc[swapped.index, "label"] = [rng.choice([c for c in classes if c != label]) for label in swapped.label]
    boxes = boxes.drop(dropped.index).reset_index(drop=True)
    emptied = manifest.scans.path.isin(set(dropped.path) - set(boxes.path))
    scans = manifest.scans.assign(status=manifest.scans.status.mask(emptied, BENIGN))
    return replace(manifest, scans=scans, boxes=boxes), dropped.path, swapped.path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--share", type=float, default=0.05)
    parser.add_argument("--steps", type=int, default=USUAL_STEPS)
    arguments = parser.parse_args()
    with contextlib.chdir(arguments.workspace):
        params, started = load_params(), time.monotonic()
        spoilt, dropped, swapped = spoil(stage_manifest("split", params), arguments.share, params.classes.keep)
        suspects = find_suspects(spoilt, detect_out_of_fold(spoilt, params, arguments.steps))
    print(f"{len(suspects):,} scans in {time.monotonic() - started:.0f} s")
    for share in (0.05, 0.1, 0.2):
        first = suspects.path[: round(share * len(suspects))]
        lost, wrong = dropped.isin(first).sum(), swapped.isin(first).sum()
        print(
            f"The first {share:.0%} of the rows hold {(lost + wrong) / (len(dropped) + len(swapped)):.0%}: "
            f"{lost} of {len(dropped)} dropped boxes, and {wrong} of {len(swapped)} swapped ones."
        )


if __name__ == "__main__":
    main()
