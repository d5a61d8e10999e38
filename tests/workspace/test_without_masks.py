import json
import os
import shutil
from pathlib import Path
from unittest import mock

from bagsight.workspace.editing import editing_params

STAGES = (
    *("check", "ingest", "group", "inspect", "split", "validate", "cutouts", "dcgan gun", "dcgan knife"),
    *("synthesize", "validate_synthetic", "tune", "train", "evaluate", "promote"),
)


# MLflow puts its store and experiment into the environment.
@mock.patch.dict(os.environ)
def test_boxes_alone_reach_a_registered_model(cli, tmp_path, monkeypatch, small_set):
    data = shutil.copytree(small_set, tmp_path / "scans", ignore=shutil.ignore_patterns("Masks", "Camera"))
    cli("init", tmp_path / "w", "--data", data, "--preset", "demo")
    monkeypatch.chdir(tmp_path / "w")
    with editing_params(Path()) as params:
        params["detector"].update(weights="random", steps=2)
    for stage in STAGES:
        result = cli("stage", *stage.split())
        assert result.code == 0, result.err
    assert json.loads(Path("metrics/tune.json").read_text()) == {"simulated": False, "ratio": 0}
    assert "bagsight version 1" in cli("status").out
