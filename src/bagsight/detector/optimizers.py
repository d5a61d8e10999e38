"""What updates the weights, and at which rate."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch.optim import SGD, AdamW, Optimizer

from ..hardware import has_fast_bfloat16
from ..params.sections import DetectorParams
from .network import Network

WARMUP_SHARE = 0.05
# With the `plateau` schedule, the rate stays at its highest until this share of the steps is left.
FALLING_SHARE = 0.7
# The layers after the backbone start from nothing, so Muon lets them learn faster.
NEW_LAYERS_RATE = 2.0
# A weight with fewer inputs or outputs is no matrix for Muon: a predictor, or a depthwise kernel.
MIN_MATRIX_SIDE = 16
NEWTON_SCHULZ_STEPS = 4
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(Optimizer):
    """Momentum, made orthogonal, so that a step moves a layer in all directions alike: Jordan et al., 2024.

    PyTorch's own takes no convolutions, and computes in bfloat16 also on a CPU that has to emulate it.
    A group's layers have one shape, and are worked on together.
    """

    def __init__(self, groups: list[dict[str, Any]], momentum: float, weight_decay: float) -> None:
        super().__init__(groups, {"momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            # Some backbones have layers past their last feature map.
            if not (layers := [each for each in group["params"] if each.grad is not None]):
                continue
            gradients, state = torch.stack([each.grad.flatten(1) for each in layers]), self.state[layers[0]]
            if not state:
                state["mean"] = torch.zeros_like(gradients)
            mean = state["mean"].lerp_(gradients, 1 - group["momentum"])
            updates = orthogonal(gradients.lerp_(mean, group["momentum"])).to(mean.dtype)
            # As large a step as AdamW's, so that one learning rate suits both: Liu et al., 2025.
            rate = group["lr"] * 0.2 * max(updates.shape[1:]) ** 0.5
            for weights, update in zip(layers, updates, strict=True):
                weights.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update.reshape(weights.shape), alpha=rate)


def orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    """Each with the same singular vectors, and singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonal(matrices.mT).mT
    linear, cubic, quintic = NEWTON_SCHULZ
    result = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    result = result.bfloat16() if has_fast_bfloat16(result.device) else result
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = result @ result.mT
        result = torch.baddbmm(result, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), result, beta=linear)
    return result


def make_optimizers(network: Network, params: DetectorParams) -> list[Optimizer]:
    """Each trained weight is in one of them."""
    trained = [weights for weights in network.parameters() if weights.requires_grad]
    rate, momentum, decay = params.learning_rate, params.momentum, params.weight_decay
    if params.optimizer == "sgd":
        return [SGD(trained, rate, momentum, weight_decay=decay)]
    if params.optimizer == "adamw":
        return [AdamW(trained, rate, (momentum, 0.999), weight_decay=decay, fused=True)]
    in_body, alike = set(network.body.parameters()), defaultdict(list)
    for weights in trained:
        is_matrix = weights.ndim > 1 and min(weights.shape[:2]) >= MIN_MATRIX_SIDE
        alike[weights.shape if is_matrix else None, 1 if weights in in_body else NEW_LAYERS_RATE].append(weights)
    groups = [(shape, {"params": each, "lr": rate * factor}) for (shape, factor), each in alike.items()]
    rest = AdamW([group for shape, group in groups if not shape], betas=(momentum, 0.99), weight_decay=0, fused=True)
    matrices = [group for shape, group in groups if shape]
    return [Muon(matrices, momentum, decay), rest] if matrices else [rest]


def rate_factor(done: int, steps: int, params: DetectorParams) -> float:
    if params.schedule == "constant":
        return 1.0
    warmed = min((done + 1) / (WARMUP_SHARE * steps + 1), 1)
    if params.schedule == "plateau":
        return min(warmed, (1 - done / steps) / FALLING_SHARE)
    return warmed * (1 + math.cos(math.pi * done / steps)) / 2
