"""Whether a detector clears scans that it could not judge, how many ordinary ones it flags, and what that costs.

    python benchmarks/cannot_clear.py WORKSPACE [--split val] [--photos FOLDER]
    python benchmarks/cannot_clear.py FOLDER --checks-only [--keep knife scissors]

Threat scans of the split, one of each bag, are spoilt in each way of spoilers.py. The checks need no network, so with
--checks-only they are learnt from a seeded 70% of a labelled folder's files, and measured on the last 15%.
"""

import argparse
import os
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from spoilers import HARMLESS, SPOILT

from bagsight.detector.clearing.learning import learn_familiar
from bagsight.detector.clearing.reasons import examine
from bagsight.detector.inference import load_detector
from bagsight.params.loading import load_params
from bagsight.scans.boxes import XYXY
from bagsight.scans.cache import scratch_cache
from bagsight.scans.manifest import BENIGN, THREAT
from bagsight.scans.pixels.crop import find_contents, whiten
from bagsight.scans.pixels.decoding import UnreadableImage, decode_image, looks_like_image, read_image
from bagsight.scans.reading import read_folder
from bagsight.workspace.layout import MODEL
from bagsight.workspace.manifests import stage_manifest


def outcome(image, familiar, detector):
    """Why it alarms, or that it does not."""
    try:
        rgb = decode_image(image) if isinstance(image, bytes) else image
    except UnreadableImage:
        return "error"
    # The network cannot take an alarm back, so it is only asked where the checks pass.
    reasons = examine(find_contents(whiten(rgb)), familiar).reasons.as_prediction(1)["cannot_clear"]
    if reasons or not detector:
        return " and ".join(reasons) or "passed"
    return "found" if detector.detect(rgb).as_prediction(detector.spec.threshold)["alarm"] else "cleared"


def report(name, outcomes):
    counts = Counter(outcomes)
    stopped = len(outcomes) - counts["cleared"] - counts["passed"]
    print(f"| {name} | {stopped} of {len(outcomes)} | {', '.join(f'{n} {what}' for what, n in counts.most_common())} |")


def cost(detector, files):
    """In processor time, from a file's bytes to the reply. A request also spends time in the server."""
    checking = whole = 0.0
    for data in [file.read_bytes() for file in files]:
        detector.detect(decode_image(data))  # OpenVINO builds its kernels for a new size.
        started = time.process_time()
        detector.detect(decode_image(data)).as_prediction(detector.spec.threshold)
        whole += time.process_time() - started
        contents = find_contents(whiten(decode_image(data)))
        started = time.process_time()
        examine(contents, detector.spec.familiar)
        checking += time.process_time() - started
    each, rest = (1000 * seconds / len(files) for seconds in (checking, whole - checking))
    print(f"The checks add {each:.1f} ms to {rest:.0f} ms, or {each / rest:.1%}, with {detector.spec.precision}.")


def split_at_random(folder, keep):
    with scratch_cache() as cache:
        manifest = read_folder(folder, cache).manifest
    boxes = manifest.boxes[manifest.boxes.label.isin(keep)] if keep else manifest.boxes
    place = np.random.default_rng(0).permutation(len(manifest.scans)) / len(manifest.scans)
    scans = manifest.scans.assign(
        split=np.select([place < 0.7, place < 0.85], ["train", "val"], "test"),
        group=manifest.scans.path,
        status=np.where(manifest.scans.path.isin(boxes.path), THREAT, BENIGN),
    )
    return replace(manifest, scans=scans, boxes=boxes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--split", default="test", choices=["val", "test"])
    parser.add_argument("--scans", type=int, default=20, help="threat scans to spoil")
    parser.add_argument("--photos", type=Path, help="a folder of camera photos")
    parser.add_argument("--checks-only", action="store_true")
    parser.add_argument("--keep", nargs="*", help="the classes that are threats, with --checks-only")
    arguments = parser.parse_args()
    photos = sorted(arguments.photos.resolve().rglob("*.*")) if arguments.photos else []

    if arguments.checks_only:
        manifest, detector = split_at_random(arguments.path, arguments.keep), None
        familiar = learn_familiar(manifest.of_split("train"))
    else:
        os.chdir(arguments.path)
        manifest, detector = stage_manifest("split", load_params()), load_detector(MODEL)
        familiar = detector.spec.familiar
    split = manifest.of_split(arguments.split)
    files = [split.root / path for path in split.scans.path]

    print("| Input | Not cleared | Why |\n|---|---|---|")
    report("every plain scan, by the checks alone", [outcome(read_image(file), familiar, None) for file in files])
    chosen = split.boxed_threats().scans.sample(frac=1, random_state=0).drop_duplicates("group").path[: arguments.scans]
    scans = [(read_image(split.root / path), split.boxes[split.boxes.path == path][XYXY].to_numpy()) for path in chosen]
    for name, change in (HARMLESS | SPOILT).items():
        report(name, [outcome(change(*scan), familiar, detector) for scan in scans])
    if photos:
        report("a camera photo", [outcome(f.read_bytes(), familiar, detector) for f in photos if looks_like_image(f)])
    if detector:
        cost(detector, files[:: max(len(files) // 40, 1)])


if __name__ == "__main__":
    main()
