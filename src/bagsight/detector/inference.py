"""A trained detector, run on one scan at a time by the runtime that its threshold was set with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ..scans.detections import Detections
from .data.preprocessing import PreparedScan, prepare
from .spec import OPENVINO, DetectorSpec, read_spec
from .test_time_augmentation import VIEWS, fuse
from .tiling import Tile, tiles_of


class Runtime(Protocol):
    def detect(self, views: list[np.ndarray]) -> list[Detections]:
        """What the network finds in each view's pixels."""


@dataclass(frozen=True)
class Detector:
    spec: DetectorSpec
    runtime: Runtime

    def detect(self, rgb: np.ndarray, before_tile: Callable[[], None] = lambda: None) -> Detections:
        """Any reasons why it cannot be cleared, and every detection down to the lowest score, in the scan's own pixels.

        `before_tile` may raise an error to stop the work.
        """
        return self.detect_in(prepare(rgb, self.spec), before_tile)

    def detect_in(self, prepared: PreparedScan, before_tile: Callable[[], None] = lambda: None) -> Detections:
        by_tile = []
        for look in (prepared, *prepared.second_looks):
            for tile in tiles_of(look.pixels.shape[1], look.pixels.shape[0], self.spec):
                before_tile()
                by_tile.append(self._detect_in_tile(look, tile))
        # What two tiles or looks have found is fused too.
        found = fuse([Detections.joined(of_view) for of_view in zip(*by_tile, strict=True)])
        found = found.rescored(self.spec.class_odds)
        rounded = [(label, round(score, 6), np.round(box, 1)) for label, score, box in found]
        return Detections.from_rows([*prepared.not_cleared, *rounded])

    def _detect_in_tile(self, prepared: PreparedScan, tile: Tile) -> list[Detections]:
        """For each view, in the scan's pixels."""
        views, pixels = VIEWS[: self.spec.views], tile.of(prepared.pixels)
        (height, width), in_scan = pixels.shape[:2], []
        for view, found in zip(views, self.runtime.detect([view.of(pixels) for view in views]), strict=True):
            xyxy = view.back(found.xyxy.astype(float), width, height) + np.tile(tile.xyxy[:2], 2)
            in_scan.append(replace(found, xyxy=prepared.to_scan(xyxy)).where(tile.owns(xyxy)))
        return in_scan


def load_detector(folder: Path) -> Detector:
    spec = read_spec(folder)
    # Only the one that is needed, so that a server with OpenVINO needs no PyTorch.
    if spec.runtime == OPENVINO:
        from .runtimes.openvino_runtime import OpenvinoRuntime

        return Detector(spec, OpenvinoRuntime(folder, spec))
    from .runtimes.pytorch_runtime import PytorchRuntime, load_network

    return Detector(spec, PytorchRuntime(load_network(folder, spec)))
