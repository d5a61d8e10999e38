"""Fréchet Inception distance (Heusel et al., 2017): between the Gaussians fitted to two sets of features."""

import numpy as np


def fid(first: np.ndarray, second: np.ndarray) -> float:
    ours, theirs = ((each - each.mean(axis=0)) / np.sqrt(len(each) - 1) for each in (first, second))
    # The trace of sqrt(C1 C2) is the nuclear norm of this small matrix. That is exact also with far fewer samples
    # than features, where the covariances are singular and their matrix root is not to be trusted.
    shared = np.linalg.svd(ours @ theirs.T, compute_uv=False).sum()
    gap = first.mean(axis=0) - second.mean(axis=0)
    return max(float(gap @ gap + (ours**2).sum() + (theirs**2).sum() - 2 * shared), 0.0)
