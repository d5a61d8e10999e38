"""Give the scans of one bag one group."""

import json
from contextlib import closing
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...progress import track
from ..cache import WorkCache
from ..manifest import Manifest
from ..pixels.threads import one_thread_a_scan
from ..views import join_views
from .candidates import nearest_scans
from .describing import feature_cache, signatures
from .features import Features
from .geometry import Alignment, compare
from .trays import components, without_tray_matches


@dataclass(frozen=True)
class Bags:
    manifest: Manifest
    # The pairs of paths that were joined, with how well they align.
    pairs: pd.DataFrame
    new_scans: int
    new_pairs: int


def find_bags(manifest: Manifest, cache_folder: Path) -> Bags:
    """Add `group` to the scans. It is the lowest pixel hash among the bag's scans."""
    distinct = manifest.scans.sort_values(["pixel_hash", "path"]).drop_duplicates("pixel_hash")
    keys, paths = distinct.pixel_hash.tolist(), distinct.path.to_numpy()
    with closing(feature_cache(cache_folder)) as features, closing(WorkCache(cache_folder, "pairs", __name__)) as known:
        candidates = _pairs_of(nearest_scans(signatures(manifest.root, distinct, features)))
        jobs = ((keys[a] + keys[b], (a, b)) for a, b in map(np.ndarray.tolist, candidates))
        with one_thread_a_scan():
            verified = known.fetch_all(jobs, _verify, lambda pair: [features.get(keys[scan]) for scan in pair])
            compared = track(verified, "Comparing likely twins", len(candidates))
            aligned = {pair: each for pair, result in compared if (each := Alignment(*json.loads(result))).aligned}

    joined = without_tray_matches(aligned, len(keys))
    group_of = pd.Series(keys, index=keys, dtype="str").groupby(components(list(joined), len(keys))).transform("first")
    pairs = pd.DataFrame(
        [(paths[a], paths[b], *astuple(each)) for (a, b), each in joined.items()],
        columns=["a", "b", *(field.name for field in fields(Alignment))],
    )
    scans = manifest.scans.assign(group=manifest.scans.pixel_hash.map(group_of))
    grouped = replace(manifest, scans=scans.assign(group=join_views(scans)))
    return Bags(grouped, pairs.round(3), features.computed, known.computed)


def _pairs_of(nearest: np.ndarray) -> np.ndarray:
    """Each once, in order, with the lower number first."""
    pairs = np.stack([np.repeat(np.arange(len(nearest)), nearest.shape[1]), nearest.ravel()], axis=1)
    return np.unique(np.sort(pairs[(pairs[:, 1] != -1) & (pairs[:, 0] != pairs[:, 1])], axis=1), axis=0)


def _verify(both: list[bytes]) -> bytes:
    return json.dumps(astuple(compare(*map(Features.from_bytes, both)))).encode()
