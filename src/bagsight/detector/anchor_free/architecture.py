"""The params that shape the anchor-free network."""

from dataclasses import dataclass

# The second stage looks at this many places of a proposal each way.
REGION_CELLS = 8


@dataclass(frozen=True)
class Architecture:
    fpn_channels: int
    head_width: int
    finest_stride: int
    proposals: int
    threat_px: int
