"""The scans that training draws from: real threat scans, benign scans, and synthetic scans by source."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...scans.boxes import XYXY
from ...scans.manifest import Manifest
from .outlines import CORNERS, ELLIPSE, Outlines, fit_outlines


@dataclass(frozen=True)
class Example:
    path: Path
    bag: str
    outlines: Outlines
    labels: tuple[str, ...]
    # The boxes of objects that count neither as threats nor as background.
    ignored: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    # Another scan to lay over this one.
    overlay: "Example | None" = None
    # Whether a threat scan stands in for a benign one, and is there for its threat-free parts.
    clear_part: bool = False
    # The x and y of a threat-free place that must show.
    focus: np.ndarray | None = None
    # Whether it belongs to the training's closing steps.
    closing: bool = False
    # Whether a model drew its boxes, and so may have missed a threat.
    model_labelled: bool = False
    # Whether the model that training starts from has yet to learn it.
    is_new: bool = False

    @property
    def is_background(self) -> bool:
        return self.clear_part or not self.labels

    def occupied(self) -> np.ndarray:
        return np.vstack([self.outlines.xyxy(), self.ignored])


@dataclass(frozen=True)
class ExamplePools:
    threat: list[Example]
    benign: list[Example]
    synthetic: dict[str, list[Example]]

    def with_new(self, paths: set[Path]) -> "ExamplePools":
        threat, benign = ([replace(e, is_new=e.path in paths) for e in pool] for pool in (self.threat, self.benign))
        return ExamplePools(threat, benign, self.synthetic)


def training_pools(train: Manifest, outlined: pd.DataFrame, synthetic: Manifest) -> ExamplePools:
    """`outlined` is the training split's boxes with their `hull` and `margin`. Synthetic boxes bring their `hull`."""
    made = _with_real_margins(synthetic, outlined.groupby("label").margin.median())
    sources = sorted(set(synthetic.scans.source))
    return ExamplePools(
        _examples(train.boxed_threats(), outlined),
        _examples(train.benign(), outlined),
        {source: _examples(synthetic.where(synthetic.scans.source == source), made) for source in sources},
    )


def plain_pools(train: Manifest) -> ExamplePools:
    """From boxes alone, with an ellipse for each threat's outline."""
    boxes = train.boxes.assign(hull=[ELLIPSE.ravel()] * len(train.boxes), margin=0.0)
    return ExamplePools(_examples(train.boxed_threats(), boxes), _examples(train.benign(), boxes), {})


def benign_pools(train: Manifest) -> ExamplePools:
    """For training on pastes alone. Benign scans take the threat scans' place too."""
    benign = plain_pools(train.benign()).benign
    return ExamplePools(benign, benign, {})


def _with_real_margins(synthetic: Manifest, margins: pd.Series) -> pd.DataFrame:
    """A synthetic box is tight. Beside loose real ones, it would teach the detector to tell the two apart."""
    # Without a sprite, a box is one that the background had, as it was drawn.
    projected = synthetic.boxes.label.where(synthetic.boxes.sprite.notna())
    boxes = synthetic.boxes.assign(margin=projected.map(margins).astype(float).fillna(0))
    boxes[XYXY] += boxes.margin.to_numpy()[:, None] * [-1, -1, 1, 1]
    return boxes


def _examples(manifest: Manifest, boxes: pd.DataFrame) -> list[Example]:
    hulls = np.array(boxes.hull.tolist(), float).reshape(-1, CORNERS, 2)
    every = fit_outlines(boxes[XYXY].to_numpy(), hulls, boxes.margin.to_numpy())
    rows_of, labels = boxes.groupby("path").indices, boxes.label.to_numpy()
    ignored = manifest.ignored()

    def example(path: str, bag: str, by_model: bool) -> Example:
        rows = rows_of.get(path, [])
        outlines = Outlines(every.corners[rows], every.margins[rows])
        return Example(manifest.root / path, bag, outlines, tuple(labels[rows]), ignored[path], model_labelled=by_model)

    return list(map(example, manifest.scans.path, manifest.scans.group, manifest.model_labelled))
