from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from detector_builders import examples, outlined

from bagsight.detector.data.examples import ExamplePools
from bagsight.detector.data.outlines import Outlines, hull_of
from bagsight.synthesis.compose.carrying import carried_box, carried_threats
from bagsight.synthesis.compose.shapes import RIM_PX
from bagsight.synthesis.physics.matter import darkness
from bagsight.synthesis.sprites import HARMLESS

BLADE = [40, 60, 140, 80]


def scan():
    """A blade on orange, with a rod that lies across it and goes on."""
    pixels = np.full((160, 200, 3), (245, 200, 130), np.uint8)
    pixels[66:74, 42:138], pixels[10:150, 88:92] = (20, 70, 160), (10, 30, 90)
    return SimpleNamespace(pixels=pixels, origin=np.zeros(4), zoom=np.ones(4), from_scan=lambda: np.eye(2, 3))


def carried(*boxes):
    each = [outlined(box, hull_of(np.ones((9, 9))), 0.0) for box in boxes]
    outlines = Outlines(np.concatenate([one.corners for one in each]), np.zeros(len(boxes)))
    threats = [replace(examples("threat", 1)[0], outlines=outlines, labels=("knife", "gun")[: len(boxes)])]
    return list(
        carried_threats(ExamplePools(threats, examples("benign", 1), {}), SimpleNamespace(get=lambda _: scan()))
    )


def test_a_threat_comes_with_what_lies_on_it_without_its_bag_and_with_a_decoy():
    (label, threat), (other, _) = carried(BLADE)
    dark = darkness(threat.matter)
    assert (label, other) == ("knife", HARMLESS)
    assert np.ptp(threat.hull, axis=0) == pytest.approx([100, 20]) and dark.shape == (20 + 2 * RIM_PX, 100 + 2 * RIM_PX)
    on_blade, on_rod, beside, at_rim = dark[17, 30], dark[9, 57], dark[9, 30], dark[0, 57]
    assert on_blade > 0.8 and on_rod > 0.8 and beside < 0.01 and at_rim < 0.01


def test_a_rare_class_is_carried_however_late_its_bag_comes(monkeypatch):
    monkeypatch.setattr("bagsight.synthesis.compose.carrying.MOST_BAGS", 2)
    outlines = outlined(BLADE, hull_of(np.ones((9, 9))), 0.0)
    threats = [replace(each, outlines=outlines) for each in examples("gun", 5) + examples("rare", 1, labels=("awl",))]
    found = carried_threats(ExamplePools(threats, [], {}), SimpleNamespace(get=lambda _: scan()))
    assert [label for label, _ in found if label != HARMLESS] == ["awl", "gun"]


def test_a_threat_that_would_bring_another_along_unlabelled_is_not_carried():
    assert "knife" not in [label for label, _ in carried(BLADE, [80, 55, 100, 85])]


def test_a_found_box_is_carried_as_a_box_and_an_empty_one_not_at_all():
    shape = carried_box(scan(), np.array(BLADE, float), 2)
    assert shape.is_box and np.ptp(shape.hull, axis=0) == pytest.approx([96, 16])
    assert carried_box(scan(), np.array([5.0, 100, 50, 140]), 2) is None
