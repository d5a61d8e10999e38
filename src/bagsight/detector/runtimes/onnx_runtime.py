"""Run an exported model in ONNX Runtime. This module, and all that it imports, needs only NumPy and OpenCV besides."""

from pathlib import Path

import numpy as np
import onnxruntime

from ...scans.detections import Detections
from ..families import ONNX_FILES, Graph, detect_with_graphs
from ..inference import Detector
from ..spec import DetectorSpec, read_spec


class OnnxRuntime:
    def __init__(self, folder: Path, spec: DetectorSpec) -> None:
        onnxruntime.disable_telemetry_events()
        self._graphs = {name: _as_graph(folder / file) for name, file in ONNX_FILES.items() if (folder / file).exists()}
        self._spec = spec

    def detect(self, views: list[np.ndarray]) -> list[Detections]:
        return [detect_with_graphs(self._graphs, pixels, self._spec) for pixels in views]


def load_exported(folder: Path) -> Detector:
    spec = read_spec(folder)
    return Detector(spec, OnnxRuntime(folder, spec))


def _as_graph(file: Path) -> Graph:
    options = onnxruntime.SessionOptions()
    # One graph's threads would spin while the other works.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))
