"""Look at a scan from several sides, and keep what the views agree on. A false alarm seldom survives a turn."""

from dataclasses import dataclass

import numpy as np
import torch
from torchvision.ops import box_iou

from .spec import MIN_SCORE

SAME_OBJECT_IOU = 0.5


@dataclass(frozen=True)
class View:
    mirrored_x: bool
    mirrored_y: bool
    transposed: bool

    def of(self, image: torch.Tensor) -> torch.Tensor:
        mirrored = image.flip([axis for axis, wanted in ((2, self.mirrored_x), (1, self.mirrored_y)) if wanted])
        return mirrored.transpose(1, 2) if self.transposed else mirrored

    def back(self, xyxy: np.ndarray, width: int, height: int) -> np.ndarray:
        x1, y1, x2, y2 = xyxy.T[[1, 0, 3, 2]] if self.transposed else xyxy.T
        x1, x2 = (width - x2, width - x1) if self.mirrored_x else (x1, x2)
        y1, y2 = (height - y2, height - y1) if self.mirrored_y else (y1, y2)
        return np.stack([x1, y1, x2, y2], axis=1)


# The second differs from the first in every way.
VIEWS = (View(False, False, False), View(True, True, True), View(True, False, False), View(False, True, True))
# Boxes, scores and classes.
Seen = tuple[np.ndarray, np.ndarray, np.ndarray]


def fuse(views: list[Seen]) -> list[tuple[np.ndarray, float, int]]:
    """Each object's box, score and class, best first. Its score is the mean over all views, with 0 for a miss."""
    xyxy, scores, classes = (np.concatenate(parts) for parts in zip(*views, strict=True))
    view = np.repeat(np.arange(len(views)), [len(each[1]) for each in views])
    overlap = box_iou(torch.from_numpy(xyxy), torch.from_numpy(xyxy)).numpy()
    free, fused = np.ones(len(scores), bool), []
    for best in np.argsort(-scores, kind="stable"):
        if free[best]:
            same = free & (classes == classes[best]) & (overlap[best] > SAME_OBJECT_IOU)
            same[best] = True
            free &= ~same
            score = sum(scores[same & (view == each)].max(initial=0) for each in range(len(views))) / len(views)
            fused.append((np.average(xyxy[same], axis=0, weights=scores[same] ** 2), float(score), int(classes[best])))
    return sorted((each for each in fused if each[1] >= MIN_SCORE), key=lambda each: -each[1])
