from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from detector_builders import (
    DEMO,
    examples,
    outlined,
    spec_of,
)
from PIL import Image

from bagsight.detector.data.examples import Example
from bagsight.detector.data.loading import load_batches
from bagsight.detector.data.mining import find_false_alarms, with_hard_negatives
from bagsight.detector.data.prepared_scans import PreparedScans
from bagsight.scans.detections import CANNOT_CLEAR, Detections


def test_mining_shows_the_network_the_place_of_its_false_alarm(tmp_path):
    """The stand-in detector alarms on one faint spot in a large bag, and can clear neither scan."""
    scan = np.full((1500, 1500, 3), (240, 200, 130), np.uint8)
    scan[1200:1230, 300:330] = (240, 100, 130)
    for name in ("clean", "hard"):
        Image.fromarray(scan).save(tmp_path / f"{name}.png")
    clean, hard = (Example(tmp_path / f"{name}.png", name, outlined([]), ()) for name in ("clean", "hard"))
    scans, threats = PreparedScans(spec_of(DEMO)), examples("threat", 20)
    alarm = [("gun", 0.7, [300, 1200, 330, 1230])]
    plate = [(CANNOT_CLEAR + "opaque", 1.0, [0, 0, 50, 50])]
    detector = SimpleNamespace(
        detect_in=lambda scan: Detections.from_rows(plate + alarm * (scan is scans.get(hard.path)))
    )
    plan = [hard, *[clean] * 59, *threats]
    plan = with_hard_negatives(plan, find_false_alarms(plan, detector, scans), np.random.default_rng(0))
    assert all(kept is threat for kept, threat in zip(plan[60:], threats, strict=True))
    mined = [example for example in plan if example.focus is not None]
    assert 25 < len(mined) < 47 and {example.bag for example in mined} == {"hard"}
    [batch] = load_batches(mined, [np.arange(len(mined))], scans, DEMO.model_copy(update={"mosaic": 1}), 0)
    assert all((image[..., 1] < 140).sum() > 200 for image in batch.images)
    assert with_hard_negatives([clean], [], np.random.default_rng(0))[0] is clean


def test_in_a_threat_scan_only_a_box_apart_from_the_threats_is_a_false_alarm():
    scan = Example(Path("threat"), "bag", outlined([(100, 100, 200, 200)]), ("gun",), clear_part=True)
    found = [("gun", 0.9, [100, 100, 200, 200]), ("gun", 0.8, [150, 100, 260, 200]), ("gun", 0.7, [300, 0, 340, 20])]
    detector, scans = SimpleNamespace(detect_in=lambda _: Detections.from_rows(found)), SimpleNamespace(get=str)
    assert find_false_alarms([scan], detector, scans) == [[0, 0.7, 320, 10]]
    assert find_false_alarms([replace(scan, clear_part=False)], detector, scans) == []
    assert find_false_alarms([replace(scan, ignored=np.array([[300, 0, 345, 20]]))], detector, scans) == []
    assert find_false_alarms([replace(scan, labels=("knife",))], detector, scans) == []
