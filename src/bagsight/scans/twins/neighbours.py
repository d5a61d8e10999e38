"""How like its nearest training scan a held-out scan is, where it is no twin of it."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import faiss
import numpy as np
import pandas as pd

from ...parallel import map_in_threads
from ..cache import WorkCache
from ..manifest import Manifest
from .candidates import DIMENSIONS, WORDS, signature, vocabulary
from .grouping import cached_features, one_thread_a_scan


def nearest_training_scans(held_out: Manifest, train: Manifest, cache_folder: Path) -> pd.DataFrame:
    """`path`, `nearest`, and `likeness`: the cosine between their signatures of keypoints."""
    index = faiss.IndexScalarQuantizer(WORDS * DIMENSIONS, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT)
    vocabulary()  # Once, before the threads need it.
    with closing(WorkCache(cache_folder, "features")) as cache, one_thread_a_scan():

        def signatures(manifest: Manifest) -> Iterator[np.ndarray]:
            scans = list(zip(manifest.scans.path, manifest.scans.pixel_hash, strict=True))
            return map_in_threads(
                lambda scan: signature(cached_features(cache, manifest.root / scan[0], scan[1]))[None],
                scans,
                "Describing scans",
            )

        for each in signatures(train):
            index.add(each)
        found = [[part.item() for part in index.search(each, 1)] for each in signatures(held_out)]
    rows = [(train.scans.path[number], round(likeness, 4)) for likeness, number in found]
    return pd.DataFrame(rows, columns=["nearest", "likeness"]).assign(path=held_out.scans.path)
