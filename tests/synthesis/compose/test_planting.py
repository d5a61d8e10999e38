from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import detections_of, manifest_of
from PIL import Image
from synthesis_builders import BAR, bag_scan, colours

from bagsight.evaluation.evaluation import evaluate
from bagsight.evaluation.floors import unchecked_floors
from bagsight.evaluation.held_out import HeldOut, HeldOutDetections
from bagsight.evaluation.measures.breakdowns import by_likeness
from bagsight.evaluation.shipped import Shipped
from bagsight.evaluation.targets import OperatingPoint
from bagsight.evaluation.verdict import Verdict
from bagsight.report.run import RunRecord, write_run_report
from bagsight.scans.boxes import XYXY, touching
from bagsight.scans.manifest import load_manifest
from bagsight.synthesis import backgrounds
from bagsight.synthesis.compose.planting import plant
from bagsight.synthesis.sprites import HARMLESS, Sprite

BOX = (10, 10, 50, 50)
HOSTILE = "<img src=x>.png"


@pytest.fixture
def split(tmp_path):
    contents = {"guns.png": [("gun", *BOX)] * 3, HOSTILE: [("knife", *BOX)], "n0.png": [], "n1.png": [], "n2.png": []}
    for seed, name in enumerate(contents):
        Image.fromarray(bag_scan(seed)).save(tmp_path / name)
    return replace(manifest_of(contents), root=tmp_path)


def test_plants_have_the_real_shares_and_darken_their_box_alone(split, tmp_path, monkeypatch):
    origins = {"gun": "guns.png", "knife": HOSTILE, HARMLESS: "n0.png"}
    sprites = [Sprite(BAR, label, "real", 60, scan) for label, scan in origins.items()]
    monkeypatch.setattr(backgrounds, "ENOUGH_BENIGN_BAGS", 3)
    planted = plant(split, sprites, 8, colours(), 0, tmp_path / "out")
    assert planted.boxes.label.value_counts().to_dict() == {"gun": 6, "knife": 2, HARMLESS: 4}
    assert set(planted.scans.background) == {"n0.png", "n1.png", "n2.png"}
    assert set(planted.scans.group[planted.scans.status == "threat"]) == {"guns.png", HOSTILE}
    for row in planted.boxes.merge(planted.scans).itertuples():
        # By brightness, which JPEG keeps at full resolution.
        before, after = (
            Image.open(file).convert("L") for file in (split.root / row.background, planted.root / row.path)
        )
        rows, columns = np.nonzero(np.asarray(before, int) - np.asarray(after) > 25)
        assert [columns.min(), rows.min(), columns.max(), rows.max()] == pytest.approx(row[3:7], abs=4)


def test_without_benign_bags_plants_keep_clear_of_the_threats_and_the_ignored_objects(split, tmp_path):
    height, width = bag_scan(0).shape[:2]
    gun, ignored = [0, 0, width, 0.4 * height], [0, 0, 0.4 * width, height]
    split = replace(manifest_of({"guns.png": [("gun", *gun)]}, ignored=[ignored]), root=split.root)
    planted = plant(split, [Sprite(BAR[:, :30], "gun", "real", 30, "guns.png")], 8, colours(), 0, tmp_path / "out")
    assert planted.scans.occupied.tolist() == [gun + ignored] * 8
    assert not touching(planted.boxes[XYXY].to_numpy(), np.array([gun, ignored])).any()


def test_a_split_without_cut_outs_still_gets_a_verdict_and_a_report_whose_names_stay_text(split, tmp_path):
    plant(split, [], 8, colours(), 0, tmp_path / "out").save(tmp_path / "out")
    held_out = HeldOut(split, load_manifest(tmp_path / "out", tmp_path / "out")).without_bags(set())
    findings = HeldOutDetections(detections_of([("guns.png", "gun", 0.9, *BOX)]), detections_of([]), 0.5)
    evaluation = evaluate(held_out, findings, ["gun", "knife"])
    assert evaluation.as_json()["planted"]["located"] is None
    assert "no threat could be planted" in unchecked_floors(Shipped(held_out, findings, ["gun"]))[-1]

    likeness = by_likeness(evaluation.measures.matches, pd.Series(0.5, split.scans.path))
    record = RunRecord(likeness, OperatingPoint(0.5, {}, []), "", None, {}, [], {}, {}, "")
    verdict = Verdict("bagsight", 1, None, "refused", [HOSTILE], passed=False)
    write_run_report(verdict, split, evaluation, record, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<img src=x>" not in page and page.count("&lt;img src=x&gt;") == 3
    assert "| Planted threats located | not measurable |" in (tmp_path / "summary.md").read_text()
