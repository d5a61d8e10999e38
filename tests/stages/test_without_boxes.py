import json
import os
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bagsight.simulation.bags import simulate_bag
from bagsight.simulation.photos import simulate_photo
from bagsight.workspace.editing import editing_params, set_values
from pipelines import NO_FLOORS

STAGES = (
    *("check", "ingest", "group", "inspect", "split", "validate", "find_boxes", "cutouts", "photos"),
    *("dcgan gun", "cyclegan gun", "outlines", "synthesize", "validate_synthetic", "plant", "neighbours"),
    *("tune", "train", "compile", "evaluate", "promote", "report"),
)
QUICK = {
    "find_boxes.steps": 100,
    "find_boxes.rounds": 2,
    "cutouts.segmenter_steps": 10,
    "detector.weights": "random",
    "detector.steps": 2,
}
QUICK |= {"detector.backbone": "test_convnext", "detector.window_px": 96, "detector.threat_px": 40}
QUICK |= {"dcgan.iterations": 0, "cyclegan.iterations": 0, "synthesis.scans": 0}


@pytest.fixture
def data(cli, tmp_path, monkeypatch):
    rng, data = np.random.default_rng(0), tmp_path / "scans"
    pictures = {
        "gun": [simulate_bag(["gun"], rng).rgb for _ in range(16)],
        "benign": [simulate_bag([], rng).rgb for _ in range(10)],
        "Camera/gun": [simulate_photo("gun", rng) for _ in range(5)],
    }
    for folder, own in pictures.items():
        (data / folder).mkdir(parents=True)
        for number, pixels in enumerate(own):
            Image.fromarray(pixels).save(data / folder / f"{number}.jpg", quality=95)
    cli("init", tmp_path / "w", "--data", data, "--preset", "demo")
    monkeypatch.chdir(tmp_path / "w")
    return data


# MLflow puts its store and experiment into the environment.
@mock.patch.dict(os.environ)
def test_class_folders_and_photos_reach_a_champion_whose_boxes_nobody_takes_for_checked(cli, data, tmp_path):
    with editing_params(Path()) as params:
        set_values(params, QUICK | {f"gate.{key}": value for key, value in NO_FLOORS.items()})
    for stage in STAGES:
        result = cli("stage", *stage.split())
        assert result.code == 0, result.err
    measured = json.loads(Path("metrics/evaluate.json").read_text())
    assert measured["map50"] is None and measured["tpr"] is not None and measured["fpr"] is not None
    assert "Champion: bagsight version 1" in cli("status").out
    assert "No box was checked" in Path("outputs/report/report.html").read_text()

    assert "model-labelled" in cli("export", "--out", tmp_path / "out", "--format", "yolo").err
    origins = pd.read_csv(tmp_path / "out/origins.csv")
    assert (origins.model_labelled == origins.original.str.startswith("gun")).all()
    assert set(origins.split[origins.model_labelled]) == {"train"}


@pytest.mark.parametrize(
    ("folder", "lacking"), [("Camera", "add photos in Camera/gun/"), ("benign", "and benign scans")]
)
def test_what_is_lacking_to_find_boxes_is_named_at_once(cli, data, folder, lacking):
    shutil.rmtree(data / folder)
    result = cli("stage", "ingest")
    assert result.code == 1 and lacking in result.err
