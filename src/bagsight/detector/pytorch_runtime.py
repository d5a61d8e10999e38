"""Run the network in PyTorch, on the device that it is on."""

import threading
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torchvision.models.detection import FasterRCNN

from ..hardware import find_device, has_fast_bfloat16
from .network import build_network, use_bfloat16
from .spec import WEIGHTS_FILE, DetectorSpec
from .views import Seen


class PytorchRuntime:
    def __init__(self, network: FasterRCNN, draft: bool = False) -> None:
        """A draft is faster where the hardware has bfloat16, and its scores differ in the third digit."""
        self._network, self._draft = network, draft
        # One scan already takes every core, and torchvision's modules keep state.
        self._one_at_a_time = threading.Lock()

    @torch.inference_mode()
    def find(self, views: list[np.ndarray]) -> list[Seen]:
        device = next(self._network.parameters()).device
        with self._one_at_a_time:
            use_bfloat16(self._network.eval(), self._draft and has_fast_bfloat16(device))
            found = [self._network([to_tensor(pixels, device)])[0] for pixels in views]
        return [
            (each["boxes"].cpu().numpy(), each["scores"].cpu().numpy(), each["labels"].cpu().numpy()) for each in found
        ]


def to_tensor(pixels: np.ndarray, device: torch.device) -> torch.Tensor:
    # As bytes, a quarter as much has to cross to a GPU.
    return torch.from_numpy(np.ascontiguousarray(pixels)).to(device, non_blocking=True).permute(2, 0, 1) / 255


def save_network(network: FasterRCNN, folder: Path) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    # safetensors would make its file private, which a server under another account could not read.
    (folder / WEIGHTS_FILE).write_bytes(save(weights))


def load_network(folder: Path, spec: DetectorSpec) -> FasterRCNN:
    network = build_network(spec)
    network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    return network.to(find_device()).eval()
