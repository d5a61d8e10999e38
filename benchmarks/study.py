"""Whether the study's short trials pick the ratio that is best in a full run, and what the study costs.

    python benchmarks/study.py WORKSPACE --bags 10 0

The workspace must have run `tune`, and its params give the trials and the full runs. 0 stands for all bags.
"""

import argparse
import subprocess
import time
from dataclasses import replace
from pathlib import Path

from scarce_threats import in_thinned_copy, train_and_measure

from bagsight.params.loading import load_params
from bagsight.training.choice_file import chosen_mix
from bagsight.training.setup import TrainingSetup
from bagsight.tuning.ratio_study import FIRST_SHARES
from bagsight.workspace.editing import editing_params, set_values

TRIALS = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--bags", type=int, nargs="+", default=[0])
    arguments = parser.parse_args()
    for bags in arguments.bags:
        with in_thinned_copy(arguments.workspace, bags, None, seed=0):
            with editing_params(Path()) as document:
                set_values(document, {"tune.trials": TRIALS})
            started = time.monotonic()
            subprocess.run(["bagsight", "stage", "tune"], check=True)
            study_seconds, params, chosen = time.monotonic() - started, load_params(), chosen_mix()
            setup, started = TrainingSetup(params), time.monotonic()
            reached = {
                ratio: train_and_measure(
                    setup, f"ratio {ratio:g}", params.detector.steps, 0, replace(chosen, ratio=ratio)
                )
                for ratio in (share * params.tune.max_ratio for share in FIRST_SHARES[:TRIALS])
            }
            cost = TRIALS * study_seconds / (time.monotonic() - started)
            print(
                f"The study picks {chosen.ratio:g}, which is {max(reached.values()) - reached[chosen.ratio]:.3f} under "
                f"the best test mAP50. It takes {cost:.0%} of the time of one."
            )


if __name__ == "__main__":
    main()
