"""A trained detector: saved as safetensors and JSON, and run on one scan at a time."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torchvision.models.detection import FasterRCNN

from ..errors import BagsightError
from ..hardware import has_fast_bfloat16
from .network import build_network, use_bfloat16
from .preprocessing import Prepared, prepare, to_tensor
from .spec import SPEC_FORMAT, DetectorSpec
from .views import VIEWS, fuse

WEIGHTS_FILE = "weights.safetensors"
SPEC_FILE = "detector.json"


@dataclass(frozen=True)
class Detection:
    label: str
    score: float
    box: list[float]


@dataclass(frozen=True)
class Detector:
    spec: DetectorSpec
    network: FasterRCNN
    # Faster where the hardware has bfloat16, with scores that differ in the third digit. For comparisons alone.
    draft: bool = False

    def detect(self, rgb: np.ndarray) -> list[Detection]:
        """Every detection down to the lowest score, best first, in the scan's own pixels."""
        return self.detect_in(prepare(rgb, self.spec))

    @torch.inference_mode()
    def detect_in(self, prepared: Prepared) -> list[Detection]:
        device = next(self.network.parameters()).device
        use_bfloat16(self.network, self.draft and has_fast_bfloat16(device))
        image, seen = to_tensor(prepared.pixels).to(device), []
        for view in VIEWS[: self.spec.views]:
            found = {key: each.cpu().numpy() for key, each in self.network.eval()([view.of(image)])[0].items()}
            xyxy = view.back(found["boxes"].astype(float), image.shape[2], image.shape[1])
            seen.append((prepared.to_scan(xyxy), found["scores"].astype(float), found["labels"]))
        return [
            Detection(self.spec.classes[label - 1], round(score, 6), xyxy.round(1).tolist())
            for xyxy, score, label in fuse(seen)
        ]

    def save(self, folder: Path) -> None:
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.network.state_dict().items()}
        save_file(weights, folder / WEIGHTS_FILE)
        (folder / SPEC_FILE).write_text(json.dumps(asdict(self.spec), indent=1) + "\n")
        # safetensors makes its file private, which a server under another account could not read.
        (folder / WEIGHTS_FILE).chmod((folder / SPEC_FILE).stat().st_mode)


def load_detector(folder: Path, device: torch.device) -> Detector:
    fields = json.loads((folder / SPEC_FILE).read_bytes())
    if fields["format"] > SPEC_FORMAT:
        raise BagsightError(f"{folder / SPEC_FILE} has format {fields['format']}, which needs a newer bagsight.")
    spec = DetectorSpec(**fields)
    network = build_network(spec)
    network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    return Detector(spec, network.to(device).eval())


def to_prediction(detections: list[Detection], threshold: float) -> dict[str, Any]:
    threats = [asdict(detection) for detection in detections if detection.score >= threshold]
    return {"alarm": bool(threats), "score": max((d.score for d in detections), default=0.0), "threats": threats}
