"""The two stages together: in training, in PyTorch's own inference, and for export."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.export import Dim, ExportedProgram

from ...scans.detections import Detections
from ..families import HEAD, TRUNK, Graph
from ..network import Network
from ..spec import PAD_TO_PX, DetectorSpec
from .architecture import REGION_CELLS, Architecture
from .boxes import cell_boxes, first_boxes, refined_boxes
from .layers import Refiner, Trunk
from .postprocess import detect, propose, region_samples
from .targets import Threats, cell_targets, proper, proposal_targets, stage_losses

LOSS_WEIGHTS = {"loss_cell_score": 1.0, "loss_cell_box": 2.0, "loss_proposal_score": 0.5, "loss_proposal_box": 2.0}
# Each threat's own box joins the proposals this often, with its edges moved by about this share of its sides.
SHAKEN_COPIES, SHAKE = 2, 0.1


class AnchorFreeNetwork(Network):
    def __init__(self, spec: DetectorSpec) -> None:
        super().__init__()
        self.trunk, self.refiner = Trunk(spec), Refiner(spec)
        self._spec, self._shape = spec, Architecture(**spec.architecture)

    @property
    def body(self) -> Any:
        return self.trunk.body

    def use_bfloat16(self, wanted: bool) -> None:
        self.trunk.in_bfloat16 = self.refiner.in_bfloat16 = wanted

    def forward(self, images: list[torch.Tensor], targets: list[dict[str, torch.Tensor]]) -> dict[str, torch.Tensor]:
        features, logits, offsets = self.trunk(_padded(images))
        grid, stride = features.shape[1:3], self._shape.finest_stride
        first = self._on_device(first_boxes(grid, self._shape))
        centres, xyxy = (first[:, :2] + first[:, 2:]) / 2, cell_boxes(first, offsets, self._shape)
        threats = Threats.of(targets)
        wanted = cell_targets(logits.detach(), xyxy.detach(), centres, stride, threats)
        losses = stage_losses(logits.flatten(0, 1), xyxy.flatten(0, 1), *wanted, focal=True)

        proposals, image_of = self._proposals(logits.detach(), xyxy.detach(), targets)
        samples = region_samples(proposals.numpy(), image_of, grid, stride)
        checked, offsets = self.refiner(features.flatten(0, 2), *map(self._on_device, samples))
        proposals = proposals.to(features.device)
        wanted = proposal_targets(proposals, checked.shape[1], threats.rows(self._on_device(image_of)))
        losses += stage_losses(checked, refined_boxes(proposals, offsets), *wanted, focal=False)
        return {name: weight * loss for (name, weight), loss in zip(LOSS_WEIGHTS.items(), losses, strict=True)}

    def detect(self, pixels: np.ndarray) -> Detections:
        return detect({TRUNK: self._as_graph(self.trunk), HEAD: self._as_graph(self.refiner)}, pixels, self._spec)

    def export_graphs(self) -> dict[str, ExportedProgram]:
        pixels, cells = torch.zeros(1, 7 * PAD_TO_PX, 9 * PAD_TO_PX, 3, dtype=torch.uint8), 3 * REGION_CELLS**2
        regions = torch.zeros(5, self._shape.fpn_channels), torch.zeros(cells, 4).long(), torch.zeros(cells, 4)
        return {
            TRUNK: torch.export.export(self.trunk, (pixels,), dynamic_shapes=[{1: Dim.DYNAMIC, 2: Dim.DYNAMIC}]),
            HEAD: torch.export.export(self.refiner, regions, dynamic_shapes=[{0: Dim.DYNAMIC}] * 3),
        }

    def _proposals(
        self, logits: torch.Tensor, xyxy: torch.Tensor, targets: list[dict[str, torch.Tensor]]
    ) -> tuple[torch.Tensor, np.ndarray]:
        """On the CPU, and the number of each one's image."""
        logits, xyxy, threats = logits.cpu(), xyxy.cpu(), torch.cat([each["boxes"] for each in targets]).cpu()
        best = [
            own[propose(scores.numpy(), own.numpy(), self._shape.proposals)]
            for scores, own in zip(logits, xyxy, strict=True)
        ]
        copies = threats.repeat(SHAKEN_COPIES, 1)
        shaken = copies + SHAKE * torch.randn_like(copies) * (copies[:, 2:] - copies[:, :2]).repeat(1, 2)
        counts = [*map(len, best), *[len(each["boxes"]) for each in targets] * SHAKEN_COPIES]
        return proper(torch.cat([*best, shaken])), np.repeat(np.arange(len(counts)) % len(targets), counts)

    def _as_graph(self, stage: nn.Module) -> Graph:
        return lambda *inputs: [each.cpu().numpy() for each in stage(*map(self._on_device, inputs))]

    def _on_device(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(self.trunk.mean.device)


def build_network(spec: DetectorSpec) -> Network:
    return AnchorFreeNetwork(spec).to(memory_format=torch.channels_last)


def _padded(images: list[torch.Tensor]) -> torch.Tensor:
    """With air, to one size."""
    height, width = (side + -side % PAD_TO_PX for side in np.max([image.shape[:2] for image in images], axis=0))
    pads = ((0, 0, 0, width - image.shape[1], 0, height - image.shape[0]) for image in images)
    return torch.stack([nn.functional.pad(image, pad, value=255) for image, pad in zip(images, pads, strict=True)])
