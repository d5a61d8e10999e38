"""The training loop."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torchvision.models.detection import FasterRCNN

from ..errors import BagsightError
from ..hardware import find_device, has_fast_bfloat16
from ..params import DetectorParams
from .inference import Detector
from .loading import Batch, PreparedScans, load_batches
from .mining import with_hard_negatives
from .network import use_bfloat16
from .pools import Example

WARMUP_SHARE = 0.05
MAX_GRADIENT_NORM = 10.0


def train_steps(
    network: FasterRCNN, plan: list[Example], scans: PreparedScans, params: DetectorParams, pretrained: bool, seed: int
) -> Iterator[dict[str, float]]:
    """Train on the plan, and yield the losses after each step. The caller may validate in between."""
    device = find_device()
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    network.to(device)
    if pretrained:
        _freeze_stem(network)
        _freeze_depthwise(network)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = _optimizer(trained, params)
    steps = math.ceil(len(plan) / params.batch_size)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _rate_factor(step, steps, params))

    for step, (images, targets) in enumerate(_batches(network, plan, scans, params, seed, device), start=1):
        use_bfloat16(network.train(), has_fast_bfloat16(device))
        losses = network(images, targets)
        loss = torch.stack(list(losses.values())).sum()
        if not torch.isfinite(loss):
            raise BagsightError(f"The detector's loss is not finite at step {step}. Lower detector.learning_rate.")
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(trained, MAX_GRADIENT_NORM)
        optimizer.step()
        schedule.step()
        yield {"loss": loss.item(), **{name: part.item() for name, part in losses.items()}}


def _batches(
    network: FasterRCNN,
    plan: list[Example],
    scans: PreparedScans,
    params: DetectorParams,
    seed: int,
    device: torch.device,
) -> Iterator[Batch]:
    """The plan in equal parts. Before each but the first, the network's false alarms are mined."""
    steps = np.arange(math.ceil(len(plan) / params.batch_size))
    for number, part in enumerate(filter(len, np.array_split(steps, params.mining_rounds + 1))):
        examples = plan[part[0] * params.batch_size : (part[-1] + 1) * params.batch_size]
        if number:
            draft = Detector(replace(scans.spec, views=1), network, draft=True)
            examples = with_hard_negatives(examples, draft, scans, np.random.default_rng([seed, number]))
        yield from load_batches(examples, scans, params, seed + (number << 32), device)


def _optimizer(parameters: list[nn.Parameter], params: DetectorParams) -> torch.optim.Optimizer:
    if params.optimizer == "sgd":
        return torch.optim.SGD(parameters, params.learning_rate, params.momentum, weight_decay=params.weight_decay)
    betas = (params.momentum, 0.999)
    return torch.optim.AdamW(parameters, params.learning_rate, betas, weight_decay=params.weight_decay, fused=True)


def _rate_factor(step: int, steps: int, params: DetectorParams) -> float:
    if params.schedule == "constant":
        return 1.0
    return min((step + 1) / (WARMUP_SHARE * steps + 1), 1) * (1 + math.cos(math.pi * step / steps)) / 2


def _freeze_stem(network: FasterRCNN) -> None:
    """As torchvision does, keep the pretrained layers up to stride 4. They are the dearest to train."""
    body = network.backbone.body
    last = body.feature_info.module_name()[body.feature_info.reduction().index(4)]
    names = [name for name, _ in body.named_parameters()]
    inside = [
        index for index, name in enumerate(names) if name.replace("_", ".").startswith(f"{last}.".replace("_", "."))
    ]
    for parameter in list(body.parameters())[: max(inside, default=-1) + 1]:
        parameter.requires_grad_(False)


def _freeze_depthwise(network: FasterRCNN) -> None:
    """Their gradients are slow to compute, and validation is no worse without them."""
    for module in network.backbone.body.modules():
        if isinstance(module, nn.Conv2d) and 1 < module.groups == module.in_channels:
            module.requires_grad_(False)
