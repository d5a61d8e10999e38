"""Each scan's features, through the cache, and its signature."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...parallel import in_threads
from ...progress import track
from ..cache import WorkCache
from ..pixels.decoding import read_image
from ..pixels.threads import one_thread_a_scan
from .candidates import signature, vocabulary
from .features import Features, extract_features


def signatures(root: Path, scans: pd.DataFrame, cache: WorkCache) -> Iterator[np.ndarray]:
    """Afterwards the cache holds each scan's features, under its pixel hash."""
    files = map(root.resolve().joinpath, scans.path)
    with one_thread_a_scan():
        vocabulary()  # Once, before the threads need it.
        described = cache.fetch_all(zip(scans.pixel_hash, files, strict=True), _describe)
        found = in_threads(lambda each: signature(Features.from_bytes(each[1])), described)
        yield from track(found, "Describing scans", len(scans))


def _describe(file: Path) -> bytes:
    return extract_features(read_image(file)).to_bytes()


def feature_cache(folder: Path) -> WorkCache:
    return WorkCache(folder, "features", __name__)
