"""Everything but the weights that a trained detector needs to run."""

from dataclasses import dataclass

SPEC_FORMAT = 1
# Detections under this score are never reported, so it is also the lowest threshold.
MIN_SCORE = 0.01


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
    format: int = SPEC_FORMAT
