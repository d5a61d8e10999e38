"""Likely twins, without comparing all pairs: a VLAD signature for each scan, and a nearest-neighbour index."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import cv2
import faiss
import numpy as np
from scipy.cluster.vq import kmeans2

from .features import MIRRORED, Features, root_sift

WORDS, DIMENSIONS = 64, 32
NEIGHBOURS = 16


@cache
def vocabulary() -> tuple[np.ndarray, np.ndarray]:
    """Visual words and a projection, learnt from seeded random shapes.

    They owe nothing to the data, so a scan's signature stays the same when scans are added.
    """
    rng = np.random.default_rng(0)
    sift = cv2.SIFT.create(500, contrastThreshold=0.02)
    sample = root_sift(np.concatenate([sift.detectAndCompute(_overlapping_shapes(rng), None)[1] for _ in range(12)]))
    sample = np.unique(sample, axis=0)
    variances, axes = np.linalg.eigh(np.cov(sample.T))
    words, _ = kmeans2(sample, WORDS, iter=8, minit="points", seed=0)
    return words, (axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** 0.25).astype(np.float32)


def _overlapping_shapes(rng: np.random.Generator, side: int = 400) -> np.ndarray:
    picture = np.full((side, side), 255.0)
    for _ in range(120):
        shape = np.zeros((side, side), np.uint8)
        centre, radii = rng.integers(0, side, 2).tolist(), np.exp(rng.uniform(0.5, 4.5, 2)).astype(int).tolist()
        cv2.ellipse(
            shape, centre, radii, rng.uniform(0, 180), 0, 360, (1,), int(rng.choice([cv2.FILLED, cv2.FILLED, 2]))
        )
        picture[shape > 0] *= 1 - rng.uniform(0, 0.4) ** 1.5
    return picture.astype(np.uint8)


def signature(features: Features) -> np.ndarray:
    """VLAD (Jegou et al., 2010) over the keypoints and their mirror images: the same under any turn or mirror."""
    words, projection = vocabulary()
    descriptors = root_sift(np.concatenate([features.sift, features.sift[:, MIRRORED]]))
    nearest = (descriptors @ words.T - (words**2).sum(axis=1) / 2).argmax(axis=1)
    residuals = _unit((descriptors - words[nearest]) @ projection)
    return _unit(_unit(np.eye(WORDS, dtype=np.float32)[nearest].T @ residuals).ravel())


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def nearest_scans(signatures: Iterable[np.ndarray]) -> np.ndarray:
    """For each scan, the numbers of those most like it, itself among them, and -1 where there are too few."""
    index: Any = faiss.index_factory(WORDS * DIMENSIONS, "HNSW24,SQfp16", faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction = index.hnsw.efSearch = 96
    # One by one: added together, they would be linked in an order that depends on the threads' timing.
    for each in signatures:
        index.add(each[None])
    found = [index.search(index.reconstruct(number)[None], NEIGHBOURS + 1)[1][0] for number in range(index.ntotal)]
    return np.array(found).reshape(-1, NEIGHBOURS + 1)
