"""The sprites that synthesis draws from: by class, by source, and at the sizes of the real boxes."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...scans.boxes import XYXY, diagonals
from ...sources import REAL

# A cut-out keeps its true size, as far as lying higher or lower in the fan of the beam would.
REAL_ZOOM = 1.1
MADE_ZOOM = 1.35
# A sprite this far from the wanted size, as a logarithm, is drawn about half as often.
SIZE_WIDTH = 0.15

Row = dict[Hashable, Any]


class SpriteSampler:
    def __init__(self, sprites: pd.DataFrame, weights: Mapping[Any, float], real_boxes: pd.DataFrame) -> None:
        sprites = sprites[sprites.source.map(weights) > 0]
        # A source that has nothing at all gives its share to the others.
        self.weights = {str(source): weights[source] for source in sorted(set(sprites.source))}
        self.classes = sorted(set(sprites.label))
        self._sprites = {key: rows.to_dict("records") for key, rows in sprites.groupby(["label", "source"])}
        self._sizes = {label: np.sort(diagonals(each[XYXY])) for label, each in real_boxes.groupby("label")}

    def assign_sources(self, count: int, rng: np.random.Generator) -> list[str]:
        """One for each scan, in the exact shares."""
        edges = np.cumsum(list(self.weights.values())) / sum(self.weights.values())
        return [
            list(self.weights)[n] for n in rng.permutation(np.searchsorted(edges, (np.arange(count) + 0.5) / count))
        ]

    def pick(self, label: str, source: str, rng: np.random.Generator) -> tuple[Row, float]:
        """A sprite, and its zoom. A class that the source lacks comes from one of the others."""
        if (label, source) not in self._sprites:
            others = [other for other in self.weights if (label, other) in self._sprites]
            source = others[rng.integers(len(others))]
        sprites = self._sprites[label, source]
        zooms = rng.choice(self._sizes[label]) / np.array([row["box_px"] for row in sprites])
        odds = 1 / (1 + (np.log(zooms) / SIZE_WIDTH) ** 4)
        index = rng.choice(len(sprites), p=odds / odds.sum())
        most = REAL_ZOOM if source == REAL else MADE_ZOOM
        return sprites[index], float(np.clip(zooms[index], 1 / most, most))
