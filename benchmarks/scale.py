"""Time and memory at SIXray's size, on generated data. Each size is ten times the one before.

python benchmarks/scale.py manifest    # split, validate and the metrics on up to 1,059,231 rows
python benchmarks/scale.py ingest      # up to 100,000 small files, and a `dvc repro` with nothing to do
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from peaks import measured
from PIL import Image

from bagsight.evaluation.measures.measure import measure
from bagsight.evaluation.statistics.bootstrap import resample
from bagsight.params.loading import load_params
from bagsight.scans.boxes import XYXY
from bagsight.scans.formats.voc import voc_document
from bagsight.scans.manifest import BOX_COLUMNS, PHOTO_COLUMNS, SCAN_COLUMNS, Manifest, load_manifest, table
from bagsight.scans.pixels.palette import COLOURS, pack_shares
from bagsight.workspace.creation import create_workspace
from bagsight.workspace.editing import editing_params
from bagsight.workspace.manifests import stage_manifest

SIXRAY_SCANS, THREAT_SHARE = 1_059_231, 8_929 / 1_059_231
CLASSES = ["gun", "knife", "wrench", "pliers", "scissors"]


def itself(*arguments):
    """In a process of its own, so that its memory counts for nothing else."""
    return sys.executable, str(Path(__file__).resolve()), *map(str, arguments)


def write_manifest(count):
    """As `ingest` and `group` would leave it, with bags of one to three scans."""
    rng = np.random.default_rng(0)
    hashes = pd.Series([rng.bytes(16).hex() for _ in range(count)])
    threat = np.arange(count) < count * THREAT_SHARE
    paths = pd.Series([f"JPEGImage/{'P' if each else 'N'}{number:07}.jpg" for number, each in enumerate(threat)])
    boxed = paths[threat].repeat(rng.integers(1, 4, threat.sum())).to_numpy()
    corners = rng.uniform(0, 500, (len(boxed), 2))
    boxes = pd.DataFrame(np.hstack([corners, corners + rng.uniform(40, 200, corners.shape)]), columns=XYXY)
    boxes = boxes.assign(path=boxed, label=rng.choice(CLASSES, len(boxed)), mask=None).astype(BOX_COLUMNS)
    labels = boxes.groupby("path").label.agg(lambda each: sorted(set(each))).to_dict()
    used = rng.choice(COLOURS, 206, replace=False)  # As many as a SIXray scan has on average.

    def colours():
        shares = np.zeros(COLOURS, np.float16)
        shares[used] = rng.random(len(used)) ** 8
        return pack_shares(shares)

    scans = pd.DataFrame({"path": paths, "hash": hashes, "pixel_hash": hashes.str[::-1], "label_hash": hashes})
    scans = scans.assign(batch="", status=np.where(threat, "threat", "benign"), given_split=None, background=255)
    scans = scans.assign(width=1000, height=800, crop_x1=0, crop_y1=0, crop_x2=1000, crop_y2=800, boxed=True)
    scans = scans.assign(labels=[labels.get(path, []) for path in paths], may_be_benign=False)
    # The suffix makes each one an object of its own in memory, as real ones are.
    looks = [colours() for _ in range(1000)]
    scans = scans.assign(
        model_labelled=False, colours=[looks[row % 1000] + row.to_bytes(4) for row in range(count)]
    ).astype(SCAN_COLUMNS)
    for stage in ("ingest", "group"):
        Path("outputs", stage).mkdir(parents=True)
    Manifest(Path(), scans, boxes, table([], PHOTO_COLUMNS)).save(Path("outputs/ingest"))
    groups = hashes.groupby(np.cumsum(rng.random(count) < 0.8)).transform("first")
    pd.DataFrame({"path": paths, "group": groups}).to_parquet("outputs/group/groups.parquet")


def measure_everything(_):
    """Every figure with its bootstrap, as if all rows were test scans, with two false detections in each."""
    manifest, rng = stage_manifest("split", load_params()), np.random.default_rng(0)
    hits = manifest.boxes[["path", "label", *XYXY]].assign(score=rng.beta(5, 1, len(manifest.boxes)))
    paths = manifest.scans.path.repeat(2).reset_index(drop=True)
    false = pd.DataFrame(
        {"path": paths, "label": pd.Series(CLASSES).sample(len(paths), replace=True, random_state=0).array}
    )
    false = false.assign(score=rng.beta(1, 12, len(paths)), x1=1.0, y1=1.0, x2=90.0, y2=90.0)
    estimates = resample(measure(manifest, pd.concat([hits, false]).round({"score": 6}), CLASSES, 0.5)).estimates()
    assert 0 < estimates["map50"].value < 1


def manifest_sizes():
    for count in (SIXRAY_SCANS // 100, SIXRAY_SCANS // 10, SIXRAY_SCANS):
        with tempfile.TemporaryDirectory() as folder:
            create_workspace(Path(folder), None, None)
            measured(folder, *itself("write_manifest", count))
            steps = {stage: ("bagsight", "stage", stage) for stage in ("split", "validate")}
            for name, command in (steps | {"metrics": itself("measure_everything", count)}).items():
                print("{:,} rows, {}: {:.0f} s, {:.2f} GB".format(count, name, *measured(folder, *command)), flush=True)


def write_files(folder, numbers):
    rng = np.random.default_rng(numbers[0])
    for number in numbers:
        pixels = np.full((96, 128, 3), 255, np.uint8)
        pixels[16:80, 16:112] = rng.integers(0, 255, (8, 12, 3), np.uint8).repeat(8, axis=0).repeat(8, axis=1)
        name = f"{'N' if number % 100 else 'P'}{number:07}"
        Image.fromarray(pixels).save(folder / "JPEGImage" / f"{name}.jpg")
        if not number % 100:
            (folder / "Annotation" / f"{name}.xml").write_bytes(
                voc_document(name, 128, 96, [("gun", [20, 20, 60, 60])])
            )


def ingest_sizes():
    with tempfile.TemporaryDirectory() as data:
        for name in ("JPEGImage", "Annotation"):
            Path(data, name).mkdir()
        for before, count in ((0, 10_000), (10_000, 100_000)):
            write_files(Path(data), range(before, count))
            with tempfile.TemporaryDirectory() as folder:
                create_workspace(Path(folder), None, None)
                with editing_params(Path(folder)) as params:
                    params["data"]["root"] = data
                seconds, peak = measured(folder, "bagsight", "stage", "ingest")
                size = load_manifest(Path(folder, "outputs/ingest"), Path()).scans.memory_usage(deep=True).sum() / 1e9
                print(f"{count:,} files: {seconds:.0f} s, {peak:.3f} GB; the manifest is {size:.3f} GB", flush=True)
                measured(folder, "dvc", "repro", "ingest")
                print("With nothing to do: {:.1f} s, {:.2f} GB".format(*measured(folder, "dvc", "repro", "ingest")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["manifest", "ingest", "write_manifest", "measure_everything"])
    parser.add_argument("count", type=int, nargs="?", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.count:
        globals()[arguments.what](arguments.count)
    else:
        {"manifest": manifest_sizes, "ingest": ingest_sizes}[arguments.what]()


if __name__ == "__main__":
    main()
