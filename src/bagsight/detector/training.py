"""The training loop."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torchvision.models.detection import FasterRCNN

from ..checkpoints import Notes, Stateful, seed_step
from ..errors import BagsightError, bullets
from ..hardware import find_device, has_fast_bfloat16, prepare_for_training
from ..params import DetectorParams
from .distributed import averaging_gradients, from_rank_0, mean_over_ranks, rank, world_size
from .inference import Detector
from .loading import Batch, PreparedScans, load_batches
from .mining import find_false_alarms, with_hard_negatives
from .network import use_bfloat16
from .pools import Example
from .pytorch_runtime import PytorchRuntime

WARMUP_SHARE = 0.05
MAX_GRADIENT_NORM = 10.0


class DetectorTraining:
    def __init__(
        self,
        network: FasterRCNN,
        plan: list[Example],
        scans: PreparedScans,
        params: DetectorParams,
        pretrained: bool,
        seed: int,
    ) -> None:
        if params.batch_size % world_size():
            raise BagsightError(f"detector.batch_size must be a multiple of the {world_size()} training processes.")
        self._device, self._plan, self._scans, self._params, self._seed = find_device(), plan, scans, params, seed
        self.network, self.length = network.to(self._device), math.ceil(len(plan) / params.batch_size)
        if pretrained:
            freeze_stem(network)
            _freeze_depthwise(network)
        self._trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._optimizer, self._mined = _optimizer(self._trained, params), Notes()
        self.parts: dict[str, Stateful] = {"network": network, "optimizer": self._optimizer, "mined": self._mined}

    def steps(self, done: int = 0) -> Iterator[dict[str, float]]:
        """Yield the losses after each step. The caller may validate in between."""
        prepare_for_training()
        model = averaging_gradients(self.network)
        for step, batch in enumerate(self._batches(done), start=done + 1):
            seed_step(self._seed, step, rank())
            use_bfloat16(self.network.train(), has_fast_bfloat16(self._device))
            losses = model(batch.images, batch.targets)
            parts = torch.stack(list(losses.values()))
            self._optimizer.zero_grad()
            parts.sum().backward()
            gradient_norm = nn.utils.clip_grad_norm_(self._trained, MAX_GRADIENT_NORM)
            # One transfer, as each one makes a GPU wait.
            *values, norm = torch.cat([mean_over_ranks(parts.detach()), gradient_norm[None]]).tolist()
            named = dict(zip(losses, values, strict=True))
            _require_finite(named | {"gradient": norm}, step, batch)
            self._optimizer.param_groups[0]["lr"] = _learning_rate(step - 1, self.length, self._params)
            self._optimizer.step()
            yield {"loss": sum(values), **named}

    def _batches(self, done: int) -> Iterator[Batch]:
        """The plan in equal parts. Before each but the first, the network's false alarms are mined."""
        size, parts = self._params.batch_size, np.array_split(np.arange(self.length), self._params.mining_rounds + 1)
        for number, part in enumerate(filter(len, parts)):
            if part[-1] < done:
                continue
            examples = self._plan[part[0] * size : (part[-1] + 1) * size]
            if number:
                if self._mined.get("round") != number:
                    self._mined.update(round=number, false_alarms=from_rank_0(self._mine(examples)))
                rng = np.random.default_rng([self._seed, number])
                examples = with_hard_negatives(examples, self._mined["false_alarms"], rng)
            places = np.split(np.arange(len(examples)), range(size, len(examples), size))[max(done - part[0], 0) :]
            ours = [each[rank() :: world_size()] for each in places]
            yield from load_batches(examples, ours, self._scans, self._params, self._seed + (number << 32))

    def _mine(self, examples: list[Example]) -> list[list[float]]:
        draft = Detector(replace(self._scans.spec, views=1), PytorchRuntime(self.network, draft=True))
        return [] if rank() else find_false_alarms(examples, draft, self._scans)


def _require_finite(values: dict[str, float], step: int, batch: Batch) -> None:
    if broken := [name for name, value in values.items() if not math.isfinite(value)]:
        raise BagsightError(
            f"The detector's {', '.join(broken)}: not finite at step {step:,}. Lower detector.learning_rate. "
            f"If it fails on the same scans again, check their boxes:\n{bullets(list(map(str, batch.paths)))}"
        )


def _optimizer(parameters: list[nn.Parameter], params: DetectorParams) -> torch.optim.Optimizer:
    if params.optimizer == "sgd":
        return torch.optim.SGD(parameters, params.learning_rate, params.momentum, weight_decay=params.weight_decay)
    betas = (params.momentum, 0.999)
    return torch.optim.AdamW(parameters, params.learning_rate, betas, weight_decay=params.weight_decay, fused=True)


def _learning_rate(done: int, steps: int, params: DetectorParams) -> float:
    if params.schedule == "constant":
        return params.learning_rate
    warmed = min((done + 1) / (WARMUP_SHARE * steps + 1), 1)
    return params.learning_rate * warmed * (1 + math.cos(math.pi * done / steps)) / 2


def freeze_stem(network: FasterRCNN) -> None:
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
