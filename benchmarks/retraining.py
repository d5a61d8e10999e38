"""A warm start against a first run in time, and against a cold start in accuracy.

    python benchmarks/retraining.py OUT DATA --preset quick --rounds 5
    python benchmarks/retraining.py OUT DATA --preset quick --rounds 0 --new-class wrench

DATA must have a label file for each scan, named as the scan is. The first run gets so few of the scans that each round
can add a tenth, and those with the new class come last. Each model is made the champion, for the next to go on from.
"""

import argparse
import contextlib
import random
import subprocess
import time
from pathlib import Path

from data_sets import make_workspace, whole_run

from bagsight.files import read_json
from bagsight.params.loading import load_params
from bagsight.scans.folder import list_files
from bagsight.scans.survey import survey_folder
from bagsight.workspace.editing import editing_params, set_values

GROWTH = 1.1


def link_scans(data, folder, left_out):
    """All files but those of the scans that are `left_out`."""
    stems = {scan.stem for scan in left_out}
    for file in list_files(data):
        if not {file.stem, file.stem.partition("_")[0]} & stems and not (folder / file).exists():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).symlink_to(data / file)


def retrain(name, first_seconds, **changes):
    with editing_params(Path()) as document:
        set_values(document, changes)
    started = time.monotonic()
    subprocess.run(["dvc", "repro"], check=True)
    seconds, test = time.monotonic() - started, read_json(Path("metrics/evaluate.json"))
    verdict = read_json(Path("outputs/promote/verdict.json"))
    rows = [row for row in verdict["comparison"] if "AP50" in row["figure"]]
    compared = "".join(f"\n  {row['figure']}: {row['candidate']:.3f}, and {row['champion']:.3f} before" for row in rows)
    print(
        f"{name}: {seconds:.0f} s, {seconds / first_seconds:.0%} of the first run. Test mAP50 {test['map50']:.3f}. "
        f"The gate: {verdict['verdict']}. On the same test scans:{compared}",
        flush=True,
    )
    promote_last()


def promote_last():
    if (verdict := read_json(Path("outputs/promote/verdict.json")))["verdict"] == "refused":
        subprocess.run(
            ["bagsight", "models", "promote", str(verdict["version"]), "--reason", "a benchmark"], check=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--preset", default="cpu")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--new-class", metavar="CLASS")
    parser.add_argument("--no-cold", action="store_true", help="Leave out the cold start at the end.")
    arguments = parser.parse_args()
    data, folder, new_class = arguments.data.resolve(), arguments.out.resolve() / "scans", arguments.new_class
    said = survey_folder(data).label_sources
    last = [scan for scan in said if any(b.label == new_class for a in said[scan].annotations for b in a.boxes)]
    scans = sorted(set(said) - set(last))
    random.Random(0).shuffle(scans)
    counts = [round(len(scans) / GROWTH**left) for left in range(arguments.rounds, -1, -1)]

    link_scans(data, folder, [*scans[counts[0] :], *last])
    started = time.monotonic()
    make_workspace(workspace := folder.with_name("workspace"), folder, [], arguments.preset)
    with contextlib.chdir(workspace):
        print(f"The first run, on {counts[0]:,} scans")
        first_seconds = whole_run(started)
        promote_last()
        for count in counts[1:]:
            link_scans(data, folder, [*scans[count:], *last])
            retrain(f"Warm, on {count:,} scans", first_seconds)
        if new_class:
            link_scans(data, folder, [])
            keep = sorted({*load_params().classes.keep, *survey_folder(data).label_counts()})
            retrain(f"Warm, with {new_class}", first_seconds, **{"classes.keep": keep})
        if not arguments.no_cold:
            retrain("Cold", first_seconds, **{"warm_start.enabled": False})


if __name__ == "__main__":
    main()
