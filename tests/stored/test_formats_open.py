"""A workspace of each format, as its release left it on another machine, opens with today's code."""

import json
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
from servers import environment

from bagsight.params import PARAMS_FORMAT, load_params
from bagsight.scans.manifest import load_manifest
from bagsight.scans.split import read_ledger
from bagsight.tracking import store
from bagsight.validation.data import read_accepted


def unpacked(number, folder):
    with tarfile.open(Path(__file__).parent / f"format-{number}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def bagsight(workspace, *arguments):
    return subprocess.run(
        ["bagsight", *arguments], cwd=workspace, env=environment(), check=True, capture_output=True, text=True
    )


@pytest.mark.parametrize("number", range(1, PARAMS_FORMAT + 1))
def test_params_ledger_manifest_history_and_champion_open(number, tmp_path):
    workspace = unpacked(number, tmp_path)
    assert load_params(workspace / "params.yaml").detector.steps == 200
    manifest = load_manifest(workspace / "outputs/split", workspace)
    assert read_ledger(workspace / "split-ledger.json") == dict(manifest.scans[["hash", "split"]].to_numpy())
    assert read_accepted(workspace / "accepted.json").hashes == set(manifest.scans.hash)
    assert manifest.colours().sum(axis=1) == pytest.approx([1] * 45, abs=0.01)
    [move] = json.loads(bagsight(workspace, "models", "history", "--json").stdout)
    assert (move["action"], move["after"]) == ("promoted", 1)
    then = json.loads((workspace / "prediction.json").read_text())
    now = json.loads(bagsight(workspace, "predict", "scan.jpg", "--json").stdout)
    # A CPU without bfloat16 runs the model in float32.
    assert now["score"] == pytest.approx(then["score"], abs=0.03) != 0


def test_a_store_of_an_older_mlflow_is_upgraded_and_the_old_one_kept(tmp_path):
    database = unpacked(PARAMS_FORMAT, tmp_path) / "mlflow.db"
    (tmp_path / ".bagsight").mkdir()
    command.downgrade(_get_alembic_config(f"sqlite:///{database}"), "-1")
    before = database.read_bytes()
    store._upgrade(database)
    assert (tmp_path / "mlflow.db.before-upgrade").read_bytes() == before != database.read_bytes()
    assert "Champion: bagsight-demo version 1" in bagsight(tmp_path, "status").stdout


def test_a_store_that_cannot_be_upgraded_is_named_and_left_as_it_is(tmp_path):
    database = unpacked(PARAMS_FORMAT, tmp_path) / "mlflow.db"
    with closing(sqlite3.connect(database)) as rows:
        rows.executescript("UPDATE alembic_version SET version_num = 'from-the-future'")
    before = database.read_bytes()
    with pytest.raises(subprocess.CalledProcessError) as failed:
        bagsight(tmp_path, "status")
    assert "mlflow.db is from another MLflow" in failed.value.stderr and database.read_bytes() == before
