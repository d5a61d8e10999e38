"""Everything but the weights that a trained detector needs to run."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import BagsightError

SPEC_FORMAT = 1
SPEC_FILE, WEIGHTS_FILE = "detector.json", "weights.safetensors"
# Detections under this score are never reported, so it is also the lowest threshold.
MIN_SCORE = 0.01
ROI_CELLS = 7
PAD_TO_PX = 32
PYTORCH, OPENVINO = "pytorch", "openvino"


@dataclass(frozen=True)
class DetectorSpec:
    classes: list[str]
    backbone: str
    fpn_channels: int
    head_width: int
    finest_stride: int
    coarsest_stride: int
    anchor_px: int
    anchor_ratios: list[float]
    proposals: int
    scale: float
    max_side_px: int
    views: int
    threshold: float = 0.5
    simulated: bool = False
    # The colours of the training scans, to notice another scanner's.
    palette: str = ""
    # What the threshold was set with, and so what runs the detector.
    runtime: str = PYTORCH
    precision: str = "float32"
    format: int = SPEC_FORMAT

    @property
    def canonical_px(self) -> int:
        """FPN's rule puts a box of 224 px on stride 16, given anchors of 32 px on stride 4."""
        return 224 * self.anchor_px * 4 // (32 * self.finest_stride)

    def save(self, folder: Path) -> None:
        (folder / SPEC_FILE).write_text(json.dumps(asdict(self), indent=1) + "\n")


def read_spec(folder: Path) -> DetectorSpec:
    fields = json.loads((folder / SPEC_FILE).read_bytes())
    if fields["format"] > SPEC_FORMAT:
        raise BagsightError(f"{folder / SPEC_FILE} has format {fields['format']}, which needs a newer bagsight.")
    return DetectorSpec(**fields)
