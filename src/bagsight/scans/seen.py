"""The record of the scans that a model trained and validated on. It holds hashes, and no names."""

from pathlib import Path

import pandas as pd

from .manifest import Manifest

SEEN_FILE = "seen.parquet"


def write_seen(manifest: Manifest, folder: Path) -> None:
    seen = manifest.scans.loc[manifest.scans.split != "test", ["pixel_hash", "split"]]
    seen.sort_values(["pixel_hash", "split"]).to_parquet(folder / SEEN_FILE, index=False)


def bags_seen(manifest: Manifest, seen: pd.DataFrame) -> set[str]:
    """By pixels, so that a file which was renamed or saved again without loss is still known."""
    return set(manifest.scans.group[manifest.scans.pixel_hash.isin(seen.pixel_hash)])
