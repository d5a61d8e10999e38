"""Learn to find masks from boxes alone. No mask that the user supplied is ever read here.

A threshold finds the threats that lie alone. The network trains on those, projected into clutter. It then finds
more and better threats to train on, round by round.
"""

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.lr_scheduler import LambdaLR

from ....losses import Steps, require_finite
from ....params.sections import CutoutParams
from ...physics.matter import to_matter
from ..background_removal import remove_background
from ..cutout_quality import assess_cutout
from ..patches import Patch
from .examples import Background, Shape, make_example, shrunk, to_shape
from .segmenter import FoundMask, Segmenter, by_threshold

BATCH = 16
LEARNING_RATE = 0.004
# The share of the steps at which the objects to train on are chosen anew.
NEW_ROUNDS_AT = (0.25, 0.55)
# Of each class, the cleanest are trained on: this share of them, and more in each round.
TRAINING_SHARES = (0.12, 0.2, 0.25)
MIN_SHAPES = 8
MAX_TRAINING_PATCHES = 300


class SegmenterTraining:
    def __init__(self, patches: list[Patch], params: CutoutParams, seed: int) -> None:
        torch.manual_seed(seed)
        self._steps, self._rng = params.segmenter_steps, np.random.default_rng(seed)
        labels = sorted({patch.label for patch in patches})
        self._patches = [p for label in labels for p in [q for q in patches if q.label == label][:MAX_TRAINING_PATCHES]]
        # All work is done at about the network's resolution, whatever the scanner's.
        usual_px = np.median([(patch.xyxy[2:] - patch.xyxy[:2]).max() for patch in patches])
        self._zoom = min(float(params.segmenter_px / usual_px), 1.0)
        self._backgrounds: list[Background] = []
        self._shapes = self._choose_shapes(by_threshold, TRAINING_SHARES[0])
        self.segmenter = Segmenter(sorted(self._shapes), params.segmenter_px, params.segmenter_channels, self._zoom)

    def add_background(self, whitened: np.ndarray) -> np.ndarray:
        """A training scan to project into. It is handed on."""
        self._backgrounds.append(Background(shrunk(to_matter(whitened), self._zoom)))
        return whitened

    def steps(self) -> Steps:
        """There are none if no box holds anything to train on."""
        steps, segmenter = self._steps if self._shapes else 0, self.segmenter
        optimizer = torch.optim.AdamW(segmenter.network.parameters(), LEARNING_RATE, weight_decay=0.02, fused=True)
        schedule = LambdaLR(optimizer, lambda done: min((done + 1) / 20, 1, 2 * (1 - done / self._steps)))
        rounds = dict(zip((math.ceil(at * steps) for at in NEW_ROUNDS_AT), TRAINING_SHARES[1:], strict=True))
        for step in range(steps):
            if step in rounds:
                better = self._choose_shapes(segmenter.find, rounds[step])
                self._shapes = {label: better.get(label, shapes) for label, shapes in self._shapes.items()}
            views, classes, masks = self._batch()
            segmenter.network.train()
            loss = _loss(segmenter.logits(views, classes), masks)
            losses = require_finite({"segmenter_loss": loss.item()}, "segmenter", step + 1, "Try another seed.")
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            yield step + 1, losses

    def _batch(self) -> tuple[torch.Tensor, ...]:
        rng, shapes, backgrounds, segmenter = self._rng, self._shapes, self._backgrounds, self.segmenter
        everything = [shape for each in shapes.values() for shape in each]
        weights = np.sqrt([len(each) for each in shapes.values()])
        labels = rng.choice(list(shapes), BATCH, p=weights / weights.sum())
        examples = [
            make_example(
                shapes[label][rng.integers(len(shapes[label]))],
                shapes[label] if rng.random() < 0.5 else everything,
                backgrounds[rng.integers(len(backgrounds))],
                segmenter.side_px,
                rng,
            )
            for label in labels
        ]
        views, masks = (np.stack(each) for each in zip(*examples, strict=True))
        classes = np.array([segmenter.classes.index(label) for label in labels])
        return tuple(torch.from_numpy(each).to(segmenter.device) for each in (views, classes, masks))

    def _choose_shapes(self, find: Callable[[Patch], FoundMask], share: float) -> dict[str, list[Shape]]:
        ranked: dict[str, list[tuple[float, Shape]]] = defaultdict(list)
        for patch in self._patches:
            found = find(patch)
            if isolated := remove_background(to_matter(patch.whitened), found.mask, patch.detail_px):
                ranked[patch.label].append(
                    (assess_cutout(isolated, patch.xyxy, found.agreement).doubt, to_shape(isolated, self._zoom))
                )
        return {
            label: [shape for _, shape in sorted(each, key=lambda pair: pair[0])][
                : max(round(share * len(each)), MIN_SHAPES)
            ]
            for label, each in ranked.items()
        }


def _loss(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    shared = (logits.sigmoid() * masks).sum((1, 2))
    soft_iou = shared / (logits.sigmoid().sum((1, 2)) + masks.sum((1, 2)) - shared + 1)
    return binary_cross_entropy_with_logits(logits, masks) + 1 - soft_iou.mean()
