"""The training loop."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.optim.lr_scheduler import LambdaLR

from ..checkpoints import Checkpoint, SavedValues, seed_step
from ..errors import BagsightError, bullets
from ..hardware import find_device, has_fast_bfloat16, prepare_for_training
from ..losses import Steps, require_finite
from ..params.sections import DetectorParams
from .data.examples import Example
from .data.loading import Batch, load_batches
from .data.mining import find_false_alarms, with_hard_negatives
from .data.prepared_scans import PreparedScans
from .data.windows import Projector
from .distributed import averaging_gradients, from_rank_0, mean_over_ranks, rank, world_size
from .freezing import freeze_batch_norms, freeze_depthwise, freeze_stem, frozen_batch_norms
from .inference import Detector
from .network import Network
from .optimizers import make_optimizers, rate_factor
from .runtimes.pytorch_runtime import PytorchRuntime

MAX_GRADIENT_NORM = 10.0


def train_detector(
    network: Network,
    plan: list[Example],
    scans: PreparedScans,
    params: DetectorParams,
    seed: int,
    pretrained: bool,
    checkpoint: Checkpoint,
    projector: Projector | None = None,
) -> Steps:
    """Train the network in place on the plan's examples, in their order. The caller may validate between steps."""
    if params.batch_size % world_size():
        raise BagsightError(f"detector.batch_size must be a multiple of the {world_size()} training processes.")
    device, length = find_device(), math.ceil(len(plan) / params.examples_per_step)
    prepare_for_training()
    if pretrained:
        freeze_stem(network.body)
        freeze_depthwise(network.body)
        if params.freeze_batch_norm:
            freeze_batch_norms(network.body)
    frozen_norms = nn.ModuleList(frozen_batch_norms(network.body))

    checkpoint.state = from_rank_0(checkpoint.state)
    checkpoint.keep("network", network.to(device))
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizers, schedules = make_optimizers(network, params), []
    for number, optimizer in enumerate(optimizers):
        schedule = LambdaLR(optimizer, lambda done: rate_factor(done, length, params))
        schedules.append(checkpoint.keep(f"schedule {number}", schedule))
        # Restored after the schedule is made, which sets the first step's rate.
        checkpoint.keep(f"optimizer {number}", optimizer)
    mined = checkpoint.keep("mined", SavedValues())
    model = averaging_gradients(network)

    # The plan is trained in equal rounds. Before each but the first, the network's false alarms are mined.
    rounds = [steps for steps in np.array_split(np.arange(1, length + 1), params.mining_rounds + 1) if len(steps)]
    round_ends_at = 0
    for step in checkpoint.remaining_steps(length):
        if step > round_ends_at:
            number = next(number for number, steps in enumerate(rounds) if step <= steps[-1])
            first, round_ends_at = rounds[number][[0, -1]]
            examples = plan[(first - 1) * params.examples_per_step : round_ends_at * params.examples_per_step]
            if number:
                if mined.get("round") != number:
                    mined.update(round=number, false_alarms=_mine(network, examples, scans))
                examples = with_hard_negatives(examples, mined["false_alarms"], np.random.default_rng([seed, number]))
            windows = _windows_of_this_process(len(examples) // params.pieces, params.batch_size)[step - first :]
            batches = load_batches(examples, windows, scans, params, seed + (number << 32), projector)

        batch = next(batches)
        seed_step(seed, step, rank())
        network.train().use_bfloat16(has_fast_bfloat16(device))
        frozen_norms.eval()
        loss_parts = model(batch.images, batch.targets)
        stacked = torch.stack(list(loss_parts.values()))
        network.zero_grad()
        stacked.sum().backward()
        gradient_norm = nn.utils.clip_grad_norm_(trained, MAX_GRADIENT_NORM)
        # One transfer, as each one makes a GPU wait.
        *values, norm = torch.cat([mean_over_ranks(stacked.detach()), gradient_norm[None]]).tolist()
        losses = dict(zip(loss_parts, values, strict=True))
        require_finite(losses | {"gradient": norm}, "detector", step, _way_out(batch))
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        yield step, {"loss": sum(values), **losses}


def _mine(network: Network, examples: list[Example], scans: PreparedScans) -> list[list[float]]:
    detector = Detector(replace(scans.spec, views=1), PytorchRuntime(network, in_bfloat16=True))
    return from_rank_0([] if rank() else find_false_alarms(examples, detector, scans))


def _windows_of_this_process(windows: int, batch_size: int) -> list[np.ndarray]:
    """For each batch, the numbers of the windows that this process takes."""
    batches = np.split(np.arange(windows), range(batch_size, windows, batch_size))
    return [numbers[rank() :: world_size()] for numbers in batches]


def _way_out(batch: Batch) -> str:
    scans = bullets(list(map(str, batch.paths)))
    return f"Lower detector.learning_rate. If it fails on the same scans again, check their boxes:\n{scans}"
