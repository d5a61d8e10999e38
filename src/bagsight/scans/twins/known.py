"""Which of some scans show a bag that is known from others."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..manifest import Manifest
from .grouping import find_bags


def with_known_bags(manifest: Manifest, known: Manifest | None, cache_folder: Path) -> tuple[Manifest, set[str]]:
    """The scans with their `group`, and those groups that have one of the `known` scans too."""
    parts = [
        each.scans[["pixel_hash"]].assign(path=f"{each.root.resolve()}/" + each.scans.path)
        for each in filter(None, (manifest, known))
    ]
    together = replace(manifest, root=Path("/"), scans=pd.concat(parts, ignore_index=True))
    groups = find_bags(together, cache_folder).manifest.scans.group.to_numpy()
    ours, theirs = groups[: len(manifest.scans)], groups[len(manifest.scans) :]
    return replace(manifest, scans=manifest.scans.assign(group=ours)), set(ours) & set(theirs)
