"""Which threats each synthetic scan gets, so that the training data's distribution is kept (section 4.4)."""

import numpy as np
import pandas as pd


def sample_threats(boxes: pd.DataFrame, count: int, rng: np.random.Generator) -> list[tuple[str, ...]]:
    """The labels of `count` training scans. Whole scans are drawn, which keeps counts and classes together."""
    contents = sorted(tuple(sorted(labels)) for _, labels in boxes.groupby("path").label)
    if not contents or not count:
        return []
    # Evenly spaced draws from the sorted list leave next to no sampling error.
    picks = ((np.arange(count) + rng.random()) * len(contents) / count).astype(int)
    return [contents[index] for index in rng.permutation(picks)]
