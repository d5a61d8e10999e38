"""A trained detector, run on one scan at a time by the runtime that its threshold was set with."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .preprocessing import Prepared, prepare
from .spec import OPENVINO, DetectorSpec, read_spec
from .views import VIEWS, Seen, fuse


@dataclass(frozen=True)
class Detection:
    label: str
    score: float
    box: list[float]


class Runtime(Protocol):
    def find(self, views: list[np.ndarray]) -> list[Seen]:
        """What the network finds in each view's pixels."""


@dataclass(frozen=True)
class Detector:
    spec: DetectorSpec
    runtime: Runtime

    def detect(self, rgb: np.ndarray) -> list[Detection]:
        """Every detection down to the lowest score, best first, in the scan's own pixels."""
        return self.detect_in(prepare(rgb, self.spec))

    def detect_in(self, prepared: Prepared) -> list[Detection]:
        views, (height, width) = VIEWS[: self.spec.views], prepared.pixels.shape[:2]
        found = self.runtime.find([view.of(prepared.pixels) for view in views])
        seen = [
            (prepared.to_scan(view.back(xyxy.astype(float), width, height)), scores.astype(float), labels)
            for view, (xyxy, scores, labels) in zip(views, found, strict=True)
        ]
        return [
            Detection(self.spec.classes[label - 1], round(score, 6), xyxy.round(1).tolist())
            for xyxy, score, label in fuse(seen)
        ]


def load_detector(folder: Path) -> Detector:
    spec = read_spec(folder)
    # Only the one that is needed, so that a server with OpenVINO needs no PyTorch.
    if spec.runtime == OPENVINO:
        from .openvino_runtime import OpenvinoRuntime

        return Detector(spec, OpenvinoRuntime(folder, spec))
    from .pytorch_runtime import PytorchRuntime, load_network

    return Detector(spec, PytorchRuntime(load_network(folder, spec)))


def to_prediction(detections: list[Detection], threshold: float) -> dict[str, Any]:
    threats = [asdict(detection) for detection in detections if detection.score >= threshold]
    return {"alarm": bool(threats), "score": max((d.score for d in detections), default=0.0), "threats": threats}
