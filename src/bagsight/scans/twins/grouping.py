"""Give the scans of one bag one group."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

import cv2
import pandas as pd
from threadpoolctl import threadpool_limits

from ...parallel import map_in_threads
from ..cache import WorkCache
from ..decoding import read_image
from ..manifest import Manifest
from .candidates import nearest_scans, signature, vocabulary
from .features import Features, extract_features
from .fixtures import components, true_twins
from .geometry import Likeness, compare


@dataclass(frozen=True)
class Bags:
    manifest: Manifest
    # The pairs of paths that were joined, with their likeness.
    pairs: pd.DataFrame
    new_scans: int
    new_pairs: int


def find_bags(manifest: Manifest, cache_folder: Path) -> Bags:
    """Add `group` to the scans. It is the lowest pixel hash among the bag's scans."""
    distinct = manifest.scans.sort_values(["pixel_hash", "path"]).drop_duplicates("pixel_hash")
    keys, paths = distinct.pixel_hash.tolist(), distinct.path.to_numpy()
    with (
        closing(WorkCache(cache_folder, "features")) as known_features,
        closing(WorkCache(cache_folder, "pairs")) as known_pairs,
        one_thread_a_scan(),
    ):

        def features(number: int) -> Features:
            return cached_features(known_features, manifest.root / paths[number], keys[number])

        def likeness(pair: tuple[int, int]) -> Likeness:
            def verify() -> bytes:
                return json.dumps(astuple(compare(*map(features, pair)))).encode()

            return Likeness(*json.loads(known_pairs.fetch(keys[pair[0]] + keys[pair[1]], verify)))

        vocabulary()  # Once, before the threads need it.
        nearest = nearest_scans(map_in_threads(lambda n: signature(features(n)), range(len(keys)), "Describing scans"))
        candidates = sorted(
            {(min(a, b), max(a, b)) for a, row in enumerate(nearest.tolist()) for b in row if -1 != b != a}
        )
        verified = zip(candidates, map_in_threads(likeness, candidates, "Comparing likely twins"), strict=True)
        aligned = {pair: each for pair, each in verified if each.aligned}

    joined = true_twins(aligned, len(keys))
    group_of = pd.Series(keys, index=keys, dtype="str").groupby(components(list(joined), len(keys))).transform("first")
    pairs = pd.DataFrame(
        [(paths[a], paths[b], *astuple(each)) for (a, b), each in joined.items()],
        columns=["a", "b", *(field.name for field in fields(Likeness))],
    )
    grouped = replace(manifest, scans=manifest.scans.assign(group=manifest.scans.pixel_hash.map(group_of)))
    return Bags(grouped, pairs.round(3), known_features.computed, known_pairs.computed)


def cached_features(cache: WorkCache, path: Path, pixel_hash: str) -> Features:
    return Features.from_bytes(cache.fetch(pixel_hash, lambda: extract_features(read_image(path)).to_bytes()))


@contextmanager
def one_thread_a_scan() -> Iterator[None]:
    """The scans already fill every core, so the libraries' own threads would only contend."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
