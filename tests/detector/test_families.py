from pathlib import Path

import numpy as np
import pytest
import torch
from detector_builders import (
    block_scans,
    save_detector,
    small_spec,
    small_training,
)

from bagsight import detector
from bagsight.detector.inference import load_detector
from bagsight.detector.runtimes.compiling import fastest_first
from bagsight.detector.spec import read_spec
from bagsight.errors import BagsightError
from bagsight.scans.boxes import pairwise_iou
from bagsight.scans.pixels.decoding import read_image


def test_a_new_family_is_one_folder_and_trains_converts_and_detects(tmp_path, monkeypatch):
    monkeypatch.setattr(detector, "__path__", [*detector.__path__, str(Path(__file__).with_name("families"))])
    spec = small_spec(family="centres", backbone="test_resnet", views=1)
    network, steps = small_training(tmp_path, 150, spec, learning_rate=0.005, turns="none", scaling=(1, 1), stretch=1)
    list(steps)
    save_detector(network, spec, tmp_path)
    assert read_spec(tmp_path).architecture == {"head_width": 32}

    example, found = block_scans(tmp_path)[1], {}
    for way in fastest_first(network, spec, "auto", tmp_path):
        way.save(tmp_path)
        [found[way.runtime]] = load_detector(tmp_path).detect(read_image(example.path))
    for label, _, box in found.values():
        assert label == "gun" and pairwise_iou(np.array([box]), example.outlines.xyxy())[0, 0] > 0.3
    assert found["pytorch"][1] == pytest.approx(found.get("openvino", found["pytorch"])[1], abs=1e-3)
    assert "openvino" in found or torch.cuda.is_available()


def test_an_unknown_family_is_named_beside_the_known_ones():
    with pytest.raises(BagsightError, match=r"no family 'yolo'\. There are: anchor_free, faster_rcnn"):
        small_spec(family="yolo")
