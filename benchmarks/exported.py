"""The exported model against the champion, on the test split.

    python benchmarks/exported.py WORKSPACE

It makes an environment with the export's own requirements alone, and runs the export's example in it.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bagsight.params.loading import load_params
from bagsight.workspace.manifests import stage_manifest


def predictions(name, *command):
    started = time.monotonic()
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    print(f"{name}: {len(lines):,} scans in {time.monotonic() - started:.1f} s, with its start")
    return list(map(json.loads, lines))


def gaps(ours, theirs):
    """For each of our threats, the pixels by which an edge is off in the nearest of theirs with that class."""
    for threat in ours["threats"]:
        alike = [each["box"] for each in theirs["threats"] if each["label"] == threat["label"]]
        yield min((np.abs(np.subtract(threat["box"], box)).max() for box in alike), default=np.inf)


def main():
    with contextlib.chdir(sys.argv[1]), tempfile.TemporaryDirectory() as scratch:
        test = stage_manifest("split", load_params()).of_split("test")
        out, env = Path(scratch, "model"), Path(scratch, "environment")
        scans = [test.root.resolve() / path for path in test.scans.path]
        subprocess.run(["bagsight", "models", "export", "--out", out], check=True)
        subprocess.run([sys.executable, "-m", "venv", env], check=True)
        subprocess.run([env / "bin/pip", "install", "--quiet", "--requirement", out / "requirements.txt"], check=True)
        champion = predictions("bagsight predict", "bagsight", "predict", "--json", *scans)
        exported = predictions("The example", env / "bin/python", "-E", out / "example.py", *scans)
    pairs = list(zip(champion, exported, strict=True))
    for key in ("alarm", "cannot_clear"):
        print(f"The same `{key}` in {sum(ours[key] == theirs[key] for ours, theirs in pairs)} of {len(pairs)} scans")
    off = np.array([gap for pair in pairs for gap in gaps(*pair)])
    print(f"{(off <= 2).sum()} of the champion's {len(off)} boxes are within 2 px; the median is {np.median(off):.1f}")


if __name__ == "__main__":
    main()
