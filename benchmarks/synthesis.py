"""The time and memory of synthesis, for some scans and for ten times as many.

python benchmarks/synthesis.py WORKSPACE --scans 100      # after `dvc repro synthesize`
"""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path

from bagsight.params import load_params
from bagsight.stages.synthesize import gather_materials
from bagsight.synthesis.image_synthesis import synthesize


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--scans", type=int, default=100)
    arguments = parser.parse_args()
    os.chdir(arguments.workspace)
    params, measured = load_params(), []
    materials = gather_materials(params)
    for scans in (arguments.scans, 10 * arguments.scans):
        with tempfile.TemporaryDirectory() as out:
            started = time.monotonic()
            synthesize(materials, params.synthesis.model_copy(update={"scans": scans}), params.seed, Path(out))
            seconds = time.monotonic() - started
        measured.append((seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6))  # kB on Linux
        print(f"{scans:,} scans: {seconds:.0f} s, at most {measured[-1][1]:.2f} GB", flush=True)
    (time_1, memory_1), (time_10, memory_10) = measured
    print(f"That is {time_10 / time_1:.1f} times the time, and {memory_10 / memory_1:.2f} times the memory.")


if __name__ == "__main__":
    main()
