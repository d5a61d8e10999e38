import json
import os
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from bagsight.workspace.editing import editing_params
from pipelines import NO_FLOORS

STAGES = (
    *("check", "ingest", "group", "inspect", "split", "validate", "find_boxes", "cutouts", "photos", "feature_network"),
    *("shared_gan cyclegan", "dcgan gun", "dcgan knife", "cyclegan gun", "cyclegan knife"),
    *("outlines", "synthesize", "validate_synthetic", "plant", "neighbours"),
    *("tune", "train", "compile", "evaluate", "promote", "report"),
)


# MLflow puts its store and experiment into the environment.
@mock.patch.dict(os.environ)
def test_boxes_alone_on_grey_threat_scans_reach_a_champion(cli, tmp_path, monkeypatch, small_set):
    data = shutil.copytree(small_set, tmp_path / "scans", ignore=shutil.ignore_patterns("Masks", "Camera", "N0*"))
    for scan in data.glob("JPEGImage/*.jpg"):
        levels = np.asarray(Image.open(scan).convert("L"), np.uint16) * 235
        Image.fromarray(levels).save(scan.with_suffix(".png"))
        scan.unlink()
    cli("init", tmp_path / "w", "--data", data, "--preset", "demo")
    monkeypatch.chdir(tmp_path / "w")
    with editing_params(Path()) as params:
        params["cutouts"].update(segmenter_steps=40)
        params["dcgan"].update(iterations=0)
        params["quality"].update(weights="random")
        params["synthesis"].update(scans=10)
        params["planting"].update(threats=4)
        params["gate"].update(NO_FLOORS)
        params["tune"].update(trials=0)
        params["detector"].update(weights="random", steps=2)
    log = ""
    for stage in STAGES:
        result = cli("stage", *stage.split())
        assert result.code == 0, result.err
        log += result.err
    assert "No CycleGAN for gun: the data has no photos in Camera/gun/" in log
    assert "mask_iou" not in json.loads(Path("metrics/cutouts.json").read_text())
    synthesized = json.loads(Path("metrics/synthesize.json").read_text())
    assert (synthesized["scans"], list(synthesized["threats"])) == (10, ["real"])
    assert json.loads(Path("metrics/tune.json").read_text())["ratio"] > 0
    status = cli("status").out
    assert "Champion: bagsight version 1" in status and "A false-alarm rate needs benign scans" in status
    [listed], measured = (
        json.loads(cli("models", "list", "--json").out),
        json.loads(Path("metrics/evaluate.json").read_text()),
    )
    assert listed["fpr"] is measured["fpr"] is None
    assert listed["false_boxes"] == pytest.approx(measured["false_boxes"], abs=1e-3)
    assert measured["stray_interval"]["low"] <= measured["stray"] <= measured["stray_interval"]["high"]
    assert "It needs benign scans." in Path("outputs/report/report.html").read_text()
