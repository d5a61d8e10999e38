"""What each cell and each proposal should say, and the losses for saying something else.

A score is trained towards the quality of its box, so that the best box of a threat is also the one that survives.
All of it works on a whole batch, and asks nothing of a tensor's values, since a GPU would have to wait for each answer.
"""

from dataclasses import dataclass

import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence
from torchvision.ops import box_iou, generalized_box_iou

from .boxes import slack_sides

CELLS_PER_THREAT = 10
# A proposal's score goes from 0 to 1 as its IoU with a threat goes from the first to the second.
WORST_IOU, GOOD_IOU = 0.35, 0.75
EDGE_WEIGHT = 0.25
LEAST_FOCUS = 0.02


@dataclass(frozen=True)
class Threats:
    """A row for each image. Rows are filled up to one length with boxes that are not `present`."""

    boxes: torch.Tensor
    classes: torch.Tensor
    present: torch.Tensor

    @classmethod
    def of(cls, targets: list[dict[str, torch.Tensor]]) -> "Threats":
        # One more row, so that even a batch without a threat has a column.
        boxes, labels = (
            pad_sequence([*(each[key] for each in targets), targets[0][key].new_zeros(shape)], batch_first=True)[:-1]
            for key, shape in (("boxes", (1, 4)), ("labels", (1,)))
        )
        return cls(torch.where(labels[..., None] > 0, boxes, proper(boxes)), (labels - 1).clamp(min=0), labels > 0)

    def rows(self, images: torch.Tensor) -> "Threats":
        return Threats(self.boxes[images], self.classes[images], self.present[images])

    def wanted(self, owner: torch.Tensor, quality: torch.Tensor, classes: int) -> tuple[torch.Tensor, torch.Tensor]:
        """For places that each belong to a threat of their row: a score for each class, and a box."""
        scores = quality.new_zeros(*quality.shape, classes)
        scores.scatter_(2, self.classes.gather(1, owner)[..., None], quality[..., None])
        return scores.flatten(0, 1), self.boxes.take_along_dim(owner[..., None], dim=1).flatten(0, 1)


def cell_targets(
    logits: torch.Tensor, xyxy: torch.Tensor, centres: torch.Tensor, stride: int, threats: Threats
) -> tuple[torch.Tensor, torch.Tensor]:
    """A threat goes to the cells in its box that find it best so far: Feng et al., TOOD, ICCV 2021."""
    low, high = threats.boxes[:, :, None, :2], threats.boxes[:, :, None, 2:]
    # Even the thinnest blade gets a row of cells.
    near = (centres - (low + high) / 2).abs() < ((high - low) / 2).clamp(min=0.75 * stride)
    # These are (image, threat, cell).
    inside, iou = near[..., 0] & near[..., 1] & threats.present[..., None], box_iou(threats.boxes, proper(xyxy))
    merit = logits.sigmoid().sqrt().mT.take_along_dim(threats.classes[..., None], dim=1) * iou**4 * inside
    best = merit.topk(min(CELLS_PER_THREAT, len(centres))).indices
    chosen = torch.zeros_like(inside).scatter_(2, best, True) & inside
    owner = (iou * chosen).max(dim=1).indices
    chosen &= torch.arange(chosen.shape[1], device=owner.device)[:, None] == owner[:, None]
    merit, iou = merit * chosen, iou * chosen
    quality = (merit / merit.amax(dim=2, keepdim=True).clamp(min=1e-12)).sqrt() * iou.amax(dim=2, keepdim=True)
    return threats.wanted(owner, quality.sum(dim=1), logits.shape[2])


def proposal_targets(xyxy: torch.Tensor, classes: int, threats: Threats) -> tuple[torch.Tensor, torch.Tensor]:
    """`threats` has a row for each proposal."""
    iou, nearest = (box_iou(threats.boxes, xyxy[:, None]) * threats.present[..., None]).max(dim=1)
    return threats.wanted(nearest, ((iou - WORST_IOU) / (GOOD_IOU - WORST_IOU)).clamp(0, 1), classes)


def stage_losses(
    logits: torch.Tensor, xyxy: torch.Tensor, scores: torch.Tensor, boxes: torch.Tensor, focal: bool
) -> list[torch.Tensor]:
    """Of the scores and of the boxes. `focal` lets the many easy cells count for little: Li et al., GFL, 2020."""
    quality = scores.sum(dim=1)
    total = quality.sum().clamp(min=4)
    errors = binary_cross_entropy_with_logits(logits, scores, reduction="none")
    if focal:
        errors = errors * (logits.detach().sigmoid() - scores).abs().clamp(min=LEAST_FOCUS)
    edges = ((xyxy - boxes).abs() / slack_sides(boxes)).sum(dim=1)
    misfit = 1 - generalized_box_iou(proper(xyxy)[:, None], boxes[:, None]).flatten() + EDGE_WEIGHT * edges
    return [errors.sum() / total, (misfit * quality).sum() / total]


def proper(xyxy: torch.Tensor) -> torch.Tensor:
    """At least a pixel wide and high."""
    return torch.cat([xyxy[..., :2], torch.maximum(xyxy[..., 2:], xyxy[..., :2] + 1)], dim=-1)
