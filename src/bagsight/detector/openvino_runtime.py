"""Run the network's graphs in OpenVINO on the CPU, with a scan's views side by side."""

import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .regions import detections, propose, roi_samples
from .spec import PAD_TO_PX, DetectorSpec
from .views import Seen

# It reads this on import, and a served model runs no other code of ours before.
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
import openvino

GRAPH_FILES = ("trunk.xml", "head.xml")
Graph = Callable[..., Sequence[np.ndarray]]


def cpu_has_bfloat16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class OpenvinoRuntime:
    def __init__(self, folder: Path, spec: DetectorSpec) -> None:
        # Dask sets it for its workers, which share a machine.
        wanted = os.environ.get("OMP_NUM_THREADS", "")
        cores = max(int(wanted), 1) if wanted.isdecimal() else cv2.getNumberOfCPUs()
        count = min(spec.views, cores)
        self._lanes = [_Lane(folder, spec, cores // count) for _ in range(count)]

    def find(self, views: list[np.ndarray]) -> list[Seen]:
        found = [lane.start(pixels) for lane, pixels in zip(itertools.cycle(self._lanes), views)]
        return [each.result() for each in found]


class _Lane:
    """Both graphs on some of the cores. A view always takes the same lane, which so has kernels for its sizes."""

    def __init__(self, folder: Path, spec: DetectorSpec, threads: int) -> None:
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if spec.precision == "bfloat16" and cpu_has_bfloat16() else "f32",
            "NUM_STREAMS": 1,
            "INFERENCE_NUM_THREADS": threads,
            # Pinned, the lanes would take the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        core = openvino.Core()
        trunk, head = (_as_graph(core.compile_model(folder / name, "CPU", settings)) for name in GRAPH_FILES)
        self._find, self._queue = partial(find_with, trunk, head, spec=spec), ThreadPoolExecutor(1)
        # OpenVINO's bindings set themselves up in the first call, and deadlock if two threads make it at once.
        self._find(np.zeros((2 * PAD_TO_PX, 2 * PAD_TO_PX, 3), np.uint8))

    def start(self, pixels: np.ndarray) -> Future[Seen]:
        return self._queue.submit(self._find, pixels)


def _as_graph(compiled: Any) -> Graph:
    """Its results hold until its next call."""
    request = compiled.create_infer_request()
    return lambda *inputs: request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()


def padded(pixels: np.ndarray) -> np.ndarray:
    """With air, as a batch of one."""
    below, right = (-side % PAD_TO_PX for side in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(255, 255, 255))[None]


def find_with(trunk: Graph, head: Graph, pixels: np.ndarray, spec: DetectorSpec) -> Seen:
    size, batch = pixels.shape[:2], padded(pixels)
    table, *maps = trunk(batch)
    objectness, deltas = ([each[0] for each in half] for half in (maps[: len(maps) // 2], maps[len(maps) // 2 :]))
    proposals = propose(objectness, deltas, size, batch.shape[1:3], spec)
    if not len(proposals):
        return proposals, np.zeros(0), np.zeros(0, int)
    logits, moves = head(table, *roi_samples(proposals, [each.shape[:2] for each in objectness[:-1]], spec))
    return detections(proposals, logits, moves, size)
