"""Run the network's graphs in OpenVINO on the CPU, with a scan's views side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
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
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if spec.precision == "bfloat16" and cpu_has_bfloat16() else "f32",
            "NUM_STREAMS": spec.views,
            # Pinned, two processes on one machine would take the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        # Dask sets it for its workers, which share a machine.
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            settings["INFERENCE_NUM_THREADS"] = int(threads)
        core = openvino.Core()
        self._trunk, self._head = (
            _as_graph(core.compile_model(folder / name, "CPU", settings)) for name in GRAPH_FILES
        )
        self._spec, self._threads = spec, ThreadPoolExecutor(spec.views)
        # OpenVINO's bindings set themselves up in the first call, and deadlock if two threads make it at once.
        find_with(self._trunk, self._head, np.zeros((2 * PAD_TO_PX, 2 * PAD_TO_PX, 3), np.uint8), spec)

    def find(self, views: list[np.ndarray]) -> list[Seen]:
        return list(self._threads.map(lambda pixels: find_with(self._trunk, self._head, pixels, self._spec), views))


def _as_graph(compiled: Any) -> Graph:
    return lambda *inputs: compiled.create_infer_request().infer(inputs, share_inputs=True).to_tuple()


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
