"""The record of the scans that a model trained and validated on. It holds hashes, and no names."""

from pathlib import Path

import pandas as pd

from .boxes import XYXY
from .manifest import Manifest

SEEN_FILE = "seen.parquet"
SCAN = ["pixel_hash", "split"]
LABELLED_SCAN = [*SCAN, "boxes_hash"]


def write_seen(manifest: Manifest, folder: Path, inherited: pd.DataFrame | None = None) -> None:
    """`inherited` is the record of the model that it started from."""
    own = manifest.scans[SCAN].assign(boxes_hash=boxes_hashes(manifest)).query("split != 'test'")
    # Copies of a scan may have other boxes, so each gets a row.
    seen = own if inherited is None else pd.concat([own, _lacking(inherited, own, SCAN)])
    seen.drop_duplicates().sort_values(LABELLED_SCAN).to_parquet(folder / SEEN_FILE, index=False)


def boxes_hashes(manifest: Manifest) -> pd.Series:
    """For each scan, a number that changes with any of its boxes, and not with their order."""
    # Of 32 bits, so that their sums are exact as floats too.
    of_box = pd.util.hash_pandas_object(manifest.boxes[["label", *XYXY]], index=False) % 2**32
    return manifest.scans.path.map(of_box.groupby(manifest.boxes.path).sum()).fillna(0).astype("int64")


def bags_seen(manifest: Manifest, seen: pd.DataFrame) -> set[str]:
    """By pixels, so that a file which was renamed or saved again without loss is still known."""
    return set(manifest.scans.group[manifest.scans.pixel_hash.isin(seen.pixel_hash)])


def held_out_bags_seen(held_out: Manifest, split: str, seen: pd.DataFrame) -> set[str]:
    """A model may validate on a bag again, but must not be tested on one that it has validated on."""
    return bags_seen(held_out, seen[seen.split == "train"] if split == "val" else seen)


def unlearnt(train: Manifest, seen: pd.DataFrame) -> pd.Series:
    """For each scan, whether the model has not trained on it, or with other boxes."""
    learnt = seen[seen.split == "train"]
    known = set(zip(learnt.pixel_hash, learnt.boxes_hash, strict=True))
    pairs = zip(train.scans.pixel_hash, boxes_hashes(train), strict=True)
    return pd.Series([pair not in known for pair in pairs], train.scans.index, bool)


def count_relabelled(before: pd.DataFrame, now: pd.DataFrame) -> int:
    """A copy with other boxes relabels nothing while the first is kept. The record of release 0.1.0 has no boxes."""
    if "boxes_hash" not in before:
        return 0
    return len(_lacking(before, now, LABELLED_SCAN)) - len(_lacking(before, now, SCAN))


def _lacking(rows: pd.DataFrame, other: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The rows that `other` has no match for."""
    return rows[~rows.set_index(keys).index.isin(other.set_index(keys).index)]
