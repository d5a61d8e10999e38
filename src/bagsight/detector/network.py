"""What training and the runtimes ask of a network, whatever its family."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from torch import nn
from torch.export import ExportedProgram

from ..scans.detections import Detections


class Network(nn.Module, ABC):
    """An image is (height, width, 3) bytes, and 255 is air. The images of a batch may differ in size.

    In training, `network(images, targets)` returns its losses by name. Each target has `boxes` as x1, y1, x2, y2, and
    `labels`, which count the spec's classes from 1.

    A weight that grows with the classes has their rows last, and in their order, so that a warm start can add a class.
    """

    @property
    @abstractmethod
    def body(self) -> Any:
        """The timm backbone, which gets the pretrained weights."""

    @abstractmethod
    def use_bfloat16(self, wanted: bool) -> None:
        """For the layers that gain from it. Boxes and scores stay in float32 either way."""

    @abstractmethod
    def detect(self, pixels: np.ndarray) -> Detections:
        """Every object down to the lowest score, in the image's pixels."""

    @abstractmethod
    def export_graphs(self) -> dict[str, ExportedProgram]:
        """The dense parts by name, for any size of scan, as the family's `postprocess.detect` calls them."""
