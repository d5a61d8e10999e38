"""Measure how fast this machine trains, and how fast it reads these scans."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import torch

from ..cores import core_count
from ..detector.families import build_network, new_spec
from ..detector.freezing import freeze_depthwise, freeze_stem
from ..errors import BagsightError
from ..hardware import find_device, has_fast_bfloat16
from ..params.sections import DetectorParams
from ..scans.pixels.decoding import read_image
from ..scans.pixels.threads import one_thread_a_scan
from ..scans.survey import Survey
from ..scans.twins.features import extract_features
from .duration import Pace

SCANS_TIMED, WINDOWS_TIMED = 8, 4
# A whole step over the network's part of it, which leaves out the optimizer and the making of windows.
WHOLE_STEP = 1.35
# On a GPU, that making sets the pace.
LEAST_STEP_S = 0.06


def measure_pace(data: Path, survey: Survey) -> Pace:
    scans, seconds = [data / scan for scan in survey.label_sources], []
    with one_thread_a_scan():
        for file in scans[:: max(len(scans) // SCANS_TIMED, 1)][:SCANS_TIMED]:
            # `ingest` will say what is wrong with it.
            with suppress(BagsightError):
                seconds.append(_seconds(partial(_describe, file)))
    return Pace(len(scans), sum(seconds) / max(len(seconds), 1), _step_seconds(), core_count(), survey.lacks_boxes)


def _describe(file: Path) -> None:
    extract_features(read_image(file))


@cache
def _step_seconds() -> float:
    recipe, device = DetectorParams(scale=1), find_device()
    network, side = build_network(new_spec(["threat"], recipe.model_dump())).to(device).train(), recipe.window_px or 0
    freeze_stem(network.body)
    freeze_depthwise(network.body)
    network.use_bfloat16(has_fast_bfloat16(device))
    windows = [torch.full((side, side, 3), 200, dtype=torch.uint8, device=device)] * WINDOWS_TIMED
    target = {"boxes": torch.tensor([[20.0, 20, 120, 120]], device=device), "labels": torch.tensor([1], device=device)}

    def step() -> None:
        torch.stack(list(network(windows, [target] * WINDOWS_TIMED).values())).sum().backward()

    return max(WHOLE_STEP * min(_seconds(step) for _ in range(4)) * recipe.batch_size / WINDOWS_TIMED, LEAST_STEP_S)


def _seconds(work: Callable[[], None]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
