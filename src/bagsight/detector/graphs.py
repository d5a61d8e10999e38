"""The network's two dense parts as plain graphs, which another runtime can take. regions.py does the rest."""

import copy
from typing import Any

import torch
from timm.layers import LayerNorm2d
from torch import nn
from torch.export import Dim, ExportedProgram
from torchvision.models.detection import FasterRCNN

from .network import use_bfloat16
from .spec import PAD_TO_PX, ROI_CELLS


class _Trunk(nn.Module):
    """From padded pixels to a table of all levels' features, then each level's objectness, then each one's deltas."""

    def __init__(self, network: FasterRCNN) -> None:
        super().__init__()
        self.backbone, self.proposer = network.backbone, network.rpn.head

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
        levels = list(self.backbone(pixels.permute(0, 3, 1, 2).float() / 255 - 1).values())
        objectness, deltas = self.proposer(levels)
        table = torch.cat([level.permute(0, 2, 3, 1).reshape(-1, level.shape[1]) for level in levels[:-1]])
        return table, *(each.permute(0, 2, 3, 1) for each in (*objectness, *deltas))


class _Head(nn.Module):
    def __init__(self, network: FasterRCNN) -> None:
        super().__init__()
        self.hidden, self.predictor = network.roi_heads.box_head, network.roi_heads.box_predictor

    def forward(self, table: torch.Tensor, rows: torch.Tensor, weights: torch.Tensor) -> Any:
        cells = (nn.functional.embedding(rows, table) * weights[:, :, None]).sum(dim=1)
        return self.predictor(self.hidden(cells.reshape(-1, ROI_CELLS**2, table.shape[1]).transpose(1, 2)))


class _ChannelNorm(nn.Module):
    """timm's LayerNorm2d without its two transposes, which take a third of OpenVINO's time."""

    def __init__(self, norm: LayerNorm2d) -> None:
        super().__init__()
        self.weight, self.bias, self.epsilon = norm.weight, norm.bias, norm.eps

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        centred = features - features.mean(dim=1, keepdim=True)
        normal = centred * torch.rsqrt((centred * centred).mean(dim=1, keepdim=True) + self.epsilon)
        return normal * self.weight[:, None, None] + self.bias[:, None, None]


def export_graphs(network: FasterRCNN) -> tuple[ExportedProgram, ExportedProgram]:
    """The trunk and the head, for any size of scan and any number of proposals."""
    network = copy.deepcopy(network).cpu().eval()
    use_bfloat16(network, False)
    for name, module in list(network.named_modules()):
        if isinstance(module, LayerNorm2d):
            network.set_submodule(name, _ChannelNorm(module))
    pixels = torch.zeros(1, 7 * PAD_TO_PX, 9 * PAD_TO_PX, 3, dtype=torch.uint8)
    cells = 3 * ROI_CELLS**2
    samples = torch.zeros(5, network.backbone.out_channels), torch.zeros(cells, 4).long(), torch.zeros(cells, 4)
    with torch.no_grad():
        trunk = torch.export.export(_Trunk(network), (pixels,), dynamic_shapes=[{1: Dim.DYNAMIC, 2: Dim.DYNAMIC}])
        head = torch.export.export(_Head(network), samples, dynamic_shapes=[{0: Dim.DYNAMIC}] * 3)
    return trunk.run_decompositions(), head.run_decompositions()
