from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from detector_builders import dark_bounds, scan_with_block, small_spec

from bagsight.detector.clearing.copies import Kind
from bagsight.detector.clearing.familiar import GrainCheck
from bagsight.detector.inference import Detector
from bagsight.scans.detections import Detections


def finds_only_large_blocks(views):
    boxes = [np.array(dark_bounds(pixels)) for pixels in views]
    return [Detections.from_rows([("gun", 0.9, box)] * bool(box[2] - box[0] > 60)) for box in boxes]


@pytest.mark.parametrize(("kind", "odds", "found"), [(Kind.SHRUNK, 0, 0), (Kind.SHRUNK, 2, 1), (Kind.SQUEEZED, 2, 1)])
def test_a_scan_whose_resolution_is_in_doubt_is_also_looked_at_enlarged(kind, odds, found):
    grain = GrainCheck(None, None, None)
    object.__setattr__(grain, "log_odds", lambda _: odds * (np.arange(1, len(Kind)) == kind))
    opacity = SimpleNamespace(regions=lambda _: [])
    familiar = SimpleNamespace(opacity=opacity, knows=lambda _: True, grain=grain, longest_threat_px=100)
    detector = Detector(
        replace(small_spec(views=1), familiar=familiar), SimpleNamespace(detect=finds_only_large_blocks)
    )
    box = [400, 300, 440, 330]
    assert list(detector.detect(scan_with_block(box))) == [("gun", 0.9, pytest.approx(box, abs=1))] * found
