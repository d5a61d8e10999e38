import numpy as np
import pytest
from detector_builders import small_spec
from scipy.special import logit

from bagsight.detector.anchor_free.architecture import Architecture
from bagsight.detector.anchor_free.boxes import FIRST_REACH, first_boxes
from bagsight.detector.anchor_free.postprocess import detect, region_samples
from bagsight.detector.families import HEAD, TRUNK


def test_a_regions_samples_lie_evenly_over_its_box_on_its_own_map():
    y, x = np.indices((10, 20)) * 8 + 4
    table = np.concatenate([np.stack([x, y], axis=-1).reshape(-1, 2) + 1000 * image for image in (0, 1)])
    rows, weights = region_samples(np.array([[30.0, 20, 130, 60]]), np.array([1]), (10, 20), 8)
    places = (table[rows] * weights[..., None]).sum(axis=1).reshape(8, 8, 2) - 1000
    assert places[0, :, 0] == pytest.approx(np.linspace(25, 135, 8), abs=0.01)
    assert places[:, 0, 1] == pytest.approx(np.linspace(18, 62, 8), abs=0.01)


def test_a_threat_gives_one_box_inside_the_scan_with_a_score_that_both_stages_share():
    xyxy = np.array([[10, 10, 50, 50], [10, 10, 50, 66], [70, 10, 130, 40], [0, 60, 9, 69]], np.float32)
    first = logit(np.array([[0.9, 1e-6], [0.9, 1e-6], [1e-6, 0.5], [0.005, 0.005]]))
    shape = Architecture(**small_spec().architecture)
    offsets = (xyxy - first_boxes((2, 2), shape)) / (FIRST_REACH * shape.threat_px)
    graphs = {
        TRUNK: lambda _: (np.zeros((1, 2, 2, 3)), first[None], offsets[None]),
        HEAD: lambda *_: (np.full((3, 2), logit(0.4)), np.zeros((3, 4))),
    }
    found = list(detect(graphs, np.zeros((80, 100, 3), np.uint8), small_spec()))
    assert found == [
        ("gun", pytest.approx(0.6), pytest.approx([10, 10, 50, 58])),
        ("knife", pytest.approx(0.2**0.5), pytest.approx([70, 10, 100, 40])),
    ]
