"""Workspaces that are copied, moved, or have lost their store."""

import base64
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest
import requests
from builders import snapshot
from servers import environment, mlflow_server


@pytest.fixture
def scan(small_set):
    return small_set / "JPEGImage/P00001.jpg"


def predicted(workspace, scan):
    command = ["bagsight", "predict", scan, "--json"]
    return json.loads(subprocess.check_output(command, cwd=workspace.root, env=environment()))


def test_a_copy_never_writes_into_its_original_and_works_after_a_move(trained, scan, tmp_path):
    original = trained.copy_to(tmp_path / "the original")
    expected = predicted(original, scan)
    copy = original.copy_to(tmp_path / "100% a copy, für uns")
    before = snapshot(original.root)
    assert copy.stages_run("dvc", "repro") == ["check"]
    assert f"This workspace was in {original.root}" in copy.run("dvc", "repro", "--force", "--single-item", "report")
    assert snapshot(original.root) == before
    with closing(sqlite3.connect(copy.root / "mlflow.db")) as store:
        assert [line for line in store.iterdump() if "the%20original/mlruns" in line] == []

    moved = replace(copy, root=copy.root.rename(tmp_path / "moved"))
    assert predicted(moved, scan) == expected
    command = "models serve -m models:/bagsight-demo@champion --env-manager local"
    with mlflow_server(command, moved.root, tmp_path / "log") as address:
        request = {"dataframe_records": [{"image": base64.b64encode(scan.read_bytes()).decode()}]}
        [answer] = requests.post(f"{address}/invocations", json=request, timeout=99).json()["predictions"]
    assert answer | {"path": str(scan)} == expected
    run = next(run.info.run_id for run in moved.runs() if run.info.run_name == "dcgan-gun")
    with mlflow_server("ui --workers 1", moved.root, tmp_path / "log") as address:
        picture = requests.get(f"{address}/get-artifact", {"run_uuid": run, "path": "samples.png"}, timeout=99)
    assert picture.content.startswith(b"\x89PNG")
    assert not copy.root.exists()


@pytest.mark.parametrize("with_its_files", [True, False])
def test_a_deleted_store_is_rebuilt_and_what_is_gone_is_told(trained, copy, scan, with_its_files):
    (copy.root / "mlflow.db").unlink()
    if with_its_files:
        shutil.rmtree(copy.root / "mlruns")
    log = copy.run("dvc", "repro")
    assert "and the champion again" in log and "Gone: earlier runs and versions" in log
    assert copy.aliases() == {"champion": 1, "candidate": 1}
    runs = {run.info.run_name: run for run in copy.runs()}
    assert {"cutouts", "dcgan-gun", "cyclegan-shared", "tune-ratio", "train"} < set(runs)
    assert runs["train"].data.params["detector.steps"] == "30" and "test.map50" in runs["train"].data.metrics
    assert len(copy.client.get_metric_history(runs["train"].info.run_id, "loss")) == 30

    shutil.rmtree(copy.root / "mlruns")
    assert predicted(copy, scan) == predicted(trained, scan)


def test_losing_the_store_does_not_bring_back_weights_that_were_rolled_back(copy):
    copy.run("bagsight", "status")
    source = copy.client.get_model_version_download_uri("bagsight-demo", "1")
    earlier = copy.client.create_model_version("bagsight-demo", source).version
    for command in (["promote", str(earlier)], ["promote", "1"], ["rollback"]):
        copy.run("bagsight", "models", *command, "--reason", "too many misses")
    (copy.root / "mlflow.db").unlink()
    assert "not the champion: these weights were rolled back: too many misses" in copy.run("bagsight", "status")
    assert "Passed, but not promoted" in copy.run("bagsight", "stage", "promote")
