"""The time and the memory of the weekly loop's commands, on so many simulated scans.

    python benchmarks/commands.py DEMO_WORKSPACE --scans 100 10000

The workspace must have a champion. `audit` gets a workspace of its own, since it reads a workspace's scans.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from peaks import measured

from bagsight.simulation.recipe import read_recipe, simulate
from bagsight.workspace.creation import create_workspace

PREDICT = """import bagsight, pathlib, sys
model = bagsight.load()
for file in pathlib.Path(sys.argv[1]).iterdir():
    model.predict(file)"""
AUDIT_STEPS = 100


def time_commands(workspace, count, scratch):
    """By command: seconds, and the peak of memory."""
    sizes = {"threat_scans": count // 2, "benign_scans": count - count // 2, "photos_per_class": 0, "seed": count}
    simulate(read_recipe(workspace / "data/demo-recipe.yaml").model_copy(update=sizes), labelled := scratch / "scans")
    shutil.rmtree(labelled / "Masks")
    (unlabelled := scratch / "unlabelled").mkdir()
    for number, file in enumerate(sorted(labelled.glob("JPEGImage/*"))):
        (unlabelled / f"scan{number}.jpg").hardlink_to(file)
    yield "evaluate", measured(workspace, "bagsight", "evaluate", labelled, "--out", scratch / "evaluated")
    yield "prelabel", measured(workspace, "bagsight", "prelabel", unlabelled, "--out", scratch / "to-label")
    yield "load and predict", measured(workspace, sys.executable, "-c", PREDICT, unlabelled)
    yield "models export", measured(workspace, "bagsight", "models", "export", "--out", scratch / "exported")
    create_workspace(own := scratch / "workspace", labelled, "demo")
    yield "audit", measured(own, "bagsight", "audit", "--out", scratch / "suspects", "--steps", AUDIT_STEPS)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--scans", type=int, nargs="+", default=[100, 10_000])
    arguments, first = parser.parse_args(), {}
    for count in arguments.scans:
        with tempfile.TemporaryDirectory() as scratch:
            for name, (seconds, peak) in time_commands(arguments.workspace.resolve(), count, Path(scratch)):
                times = seconds / first.setdefault(name, seconds)
                print(
                    f"{count:,} scans, {name}: {seconds:.0f} s, {times:.1f} times the first; {peak:.2f} GB", flush=True
                )


if __name__ == "__main__":
    main()
