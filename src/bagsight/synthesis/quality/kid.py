"""Kernel Inception distance (Bińkowski et al., 2018). Unlike FID it is unbiased, so it suits small samples."""

import numpy as np


def kid(first: np.ndarray, second: np.ndarray) -> float:
    """The squared maximum mean discrepancy under a cubic kernel. For like sets it scatters around 0."""

    def kernel(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        return (ours @ theirs.T / ours.shape[1] + 1) ** 3

    def within(features: np.ndarray) -> float:
        values = kernel(features, features)
        return float((values.sum() - values.trace()) / (len(features) * (len(features) - 1)))

    return within(first) + within(second) - 2 * float(kernel(first, second).mean())
