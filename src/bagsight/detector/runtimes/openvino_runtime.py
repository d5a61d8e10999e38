"""Run the network's graphs in OpenVINO on the CPU, with a scan's views side by side."""

import itertools
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import openvino
import openvino.opset13

from ...cores import own_cores
from ...scans.detections import Detections
from ..families import Graph, detect_with_graphs
from ..spec import PAD_TO_PX, DetectorSpec


def cpu_has_bfloat16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def set_up_bindings() -> None:
    """OpenVINO's bindings set themselves up in their first call, and deadlock if two threads make it at once."""
    values = openvino.opset13.parameter([1], np.float32)
    compiled = openvino.Core().compile_model(openvino.Model([openvino.opset13.relu(values)], [values]), "CPU")
    _as_graph(compiled)(np.zeros(1, np.float32))


class OpenvinoRuntime:
    def __init__(self, folder: Path, spec: DetectorSpec) -> None:
        # OpenCV knows of a container's quota.
        cores = own_cores(cv2.getNumberOfCPUs())
        count = min(spec.views, cores)
        self._lanes = [_Lane(folder, spec, cores // count) for _ in range(count)]

    def detect(self, views: list[np.ndarray]) -> list[Detections]:
        found = [lane.start(pixels) for lane, pixels in zip(itertools.cycle(self._lanes), views)]
        return [each.result() for each in found]


class _Lane:
    """The graphs on some of the cores. A view always takes the same lane, which so has kernels for its sizes."""

    def __init__(self, folder: Path, spec: DetectorSpec, threads: int) -> None:
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if spec.precision == "bfloat16" and cpu_has_bfloat16() else "f32",
            "NUM_STREAMS": 1,
            "INFERENCE_NUM_THREADS": threads,
            # Pinned, the lanes would take the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        core = openvino.Core()
        graphs = {file.stem: _as_graph(core.compile_model(file, "CPU", settings)) for file in folder.glob("*.xml")}
        self._detect, self._queue = partial(detect_with_graphs, graphs, spec=spec), ThreadPoolExecutor(1)
        # As in `set_up_bindings`, and so that no request waits for the first kernels.
        self._detect(np.zeros((2 * PAD_TO_PX, 2 * PAD_TO_PX, 3), np.uint8))

    def start(self, pixels: np.ndarray) -> Future[Detections]:
        return self._queue.submit(self._detect, pixels)


def _as_graph(compiled: Any) -> Graph:
    request = compiled.create_infer_request()
    return lambda *inputs: request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()
