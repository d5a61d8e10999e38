"""Batches of windows, made while the network works on the ones before."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from ...cores import core_count, own_cores
from ...hardware import find_device
from ...parallel import in_threads
from ...params.sections import DetectorParams
from ...scans.pixels.threads import one_thread_a_scan
from .examples import Example
from .prepared_scans import PreparedScans
from .windows import Projector, Window, WindowMaker

MAX_PROCESSES = 8


@dataclass(frozen=True)
class Batch:
    images: list[torch.Tensor]
    targets: list[dict[str, torch.Tensor]]
    paths: list[Path]


def load_batches(
    plan: list[Example],
    windows: list[np.ndarray],
    scans: PreparedScans,
    params: DetectorParams,
    seed: int,
    projector: Projector | None = None,
) -> Iterator[Batch]:
    """One batch for each array of windows' numbers. A window's examples and its chance come from its number."""
    device, closing = find_device(), params.for_closing()

    def examples_of(number: int) -> list[Example]:
        return plan[number * params.pieces : (number + 1) * params.pieces]

    def make(number: int) -> Window:
        examples, rng = examples_of(number), np.random.default_rng([seed, number])
        return WindowMaker(scans, closing if examples[0].closing else params, rng, projector).window(examples)

    def load(numbers: np.ndarray) -> list[Window]:
        return list(map(make, numbers))

    def on_device(values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(device, non_blocking=True)

    scans.fill(example.path for example in plan)
    # On a CPU the network needs the cores.
    ahead = (
        _in_processes(load, windows)
        if device.type == "cuda" and sys.platform == "linux"
        else in_threads(load, windows, 1)
    )
    for numbers, made in zip(windows, ahead, strict=True):
        yield Batch(
            [on_device(each.pixels) for each in made],
            [{"boxes": on_device(each.xyxy).float(), "labels": on_device(each.labels)} for each in made],
            [example.path for number in numbers for example in examples_of(number)],
        )


def _in_processes(load: Callable[[Any], list[Window]], windows: Any) -> Iterator[list[Window]]:
    """Threads would hold up the one that feeds the GPU. Forked processes share the scans that are decoded already."""
    count = min(max(own_cores(core_count()) - 1, 1), MAX_PROCESSES)
    with one_thread_a_scan():
        return iter(DataLoader(windows, None, num_workers=count, collate_fn=load, multiprocessing_context="fork"))
