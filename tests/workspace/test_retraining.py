"""Two clones and a git remote, with real servers: S3 for DVC, MLflow on PostgreSQL, and Dask."""

import base64
import json
import os
import subprocess
from unittest import mock

import mlflow
import pytest
import requests
from builders import simulated_set, write
from servers import dask_cluster, environment, mlflow_server, postgres, s3_server

from bagsight.params.documents import read_yaml
from bagsight.params.keys import by_key
from bagsight.workspace.batches import add_batch
from bagsight.workspace.creation import create_workspace
from bagsight.workspace.editing import editing_params, set_values
from bagsight.workspace.git_dvc import dvc, git
from bagsight.workspace.presets import switch_preset
from bagsight.workspace.template_files import TEMPLATE
from pipelines import NO_FLOORS

pytestmark = pytest.mark.xdist_group("retraining")

# Thirty steps make no detector. This is about the chain, so it needs a champion all the same.
TINY = {
    "classes": {"keep": ["gun"], "merge": {"knife": "gun"}},
    "cutouts": {"segmenter_steps": 10},
    "dcgan": {"iterations": 0},
    "cyclegan": {"iterations": 0},
    "quality": {"weights": "random"},
    "synthesis": {"scans": 8},
    "tune": {"trials": 1, "warmup_steps": 2, "steps": 2},
    "compute": {"training_processes": 2},
    "serving": {"runtime": "pytorch"},
    "validation": {"accept": ["synthetic"]},
    "planting": {"threats": 2},
    "detector": {"weights": "random", "steps": 30, "batch_size": 2, "threat_px": 30, "window_px": 96},
    "gate": NO_FLOORS,
    "threshold": {"target_tpr": 0.5},
}


def sign(clone):
    git(clone, "config", "user.name", "test")
    git(clone, "config", "user.email", "test@example.com")


def publish(clone):
    git(clone, "add", "--all")
    git(clone, "commit", "--message", "Add scans")
    dvc(clone, "push", "data.dvc")
    git(clone, "push", "--set-upstream", "origin", "HEAD")


def retrain(clone, *options, **variables):
    """The exit code, and the job's summary."""
    summary = clone.parent / "summary.md"
    summary.write_text("")
    variables |= {"CI": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    result = subprocess.run([clone / "scripts/retrain.sh", *options], env=environment(**variables), check=False)
    return result.returncode, summary.read_text()


@pytest.fixture
def servers(tmp_path):
    """Sets the variables for S3. Yields those for the other servers."""
    (tmp_path / "servers").mkdir()
    with (
        s3_server(tmp_path / "servers", "scans") as s3,
        mock.patch.dict(os.environ, s3),
        postgres("mlflow", "optuna") as database,
        dask_cluster(tmp_path / "servers") as (scheduler, _),
    ):
        command = f"server --workers 1 --backend-store-uri {database}/mlflow --artifacts-destination s3://scans/mlflow"
        with mlflow_server(command, tmp_path / "servers", tmp_path / "servers/mlflow.log") as store:
            yield {
                "MLFLOW_TRACKING_URI": store,
                "OPTUNA_STORAGE": f"{database}/optuna",
                "DASK_SCHEDULER_ADDRESS": scheduler,
            }


def test_a_batch_pushed_in_one_clone_becomes_the_served_champion_from_another(tmp_path, warm_start, servers):
    desk, runner = tmp_path / "desk", tmp_path / "runner"
    create_workspace(desk, None, None)
    sign(desk)
    git(tmp_path, "clone", "--bare", "desk", "origin.git")
    git(desk, "remote", "add", "origin", str(tmp_path / "origin.git"))
    dvc(desk, "remote", "add", "--default", "store", "s3://scans/dvc")
    scans = simulated_set(tmp_path / "monday", threats=40, benign=14)
    add_batch(desk, scans)
    switch_preset(desk, "demo")
    with editing_params(desk) as params:
        set_values(params, by_key(TINY))
    publish(desk)
    git(tmp_path, "clone", "origin.git", "runner")
    sign(runner)

    store = servers["MLFLOW_TRACKING_URI"]
    client = mlflow.MlflowClient(store, store)

    def runs():
        return [run.info for run in client.search_runs([client.get_experiment_by_name("bagsight").experiment_id])]

    code, summary = retrain(runner, "--commit", **servers)
    assert (code, "Promoted: version 1 is the champion" in summary) == (0, True), summary
    assert [run.status for run in runs() if run.run_name.startswith("train-")] == ["FINISHED"]
    assert not (runner / "mlflow.db").exists()
    git(desk, "pull")
    dvc(desk, "pull")
    assert "Promoted" in (desk / "outputs/report/report.html").read_text()
    assert len(json.loads((desk / "split-ledger.json").read_text())["splits"]) == 54

    # A second worker finds the study done, and gets its start from the first one's run.
    subprocess.run(["bagsight", "stage", "tune"], cwd=desk, env=environment(**servers), check=True)
    assert [run.run_name for run in runs()].count("trial-0-ratio-0.00") == 1
    assert (desk / "outputs/tune/choice.json").read_text() == (runner / "outputs/tune/choice.json").read_text()
    dvc(desk, "checkout", "--force")

    command = "models serve -m models:/bagsight@champion --env-manager local"
    with mlflow_server(command, desk, tmp_path / "served", MLFLOW_TRACKING_URI=store) as served:
        image = base64.b64encode((scans / "JPEGImage/P00001.jpg").read_bytes()).decode()
        answer = requests.post(f"{served}/invocations", json={"dataframe_records": [{"image": image}]}, timeout=99)
    assert set(answer.json()["predictions"][0]) == {"alarm", "score", "threats", "cannot_clear", "regions"}

    code, summary = retrain(runner, "--judge-only", MLFLOW_TRACKING_URI="")
    assert code == 0, summary
    assert "Passed, but not promoted" in summary and "no lasting MLflow store" in summary
    assert git(tmp_path / "origin.git", "log", "-1", "--format=%s") == "Retrain"
    git(runner, "checkout", ".")

    add_batch(desk, simulated_set(tmp_path / "more", threats=6, benign=2, seed=2))
    publish(desk)
    git(tmp_path, "clone", "origin.git", "fresh")
    sign(tmp_path / "fresh")
    code, summary = retrain(tmp_path / "fresh", "--commit", MLFLOW_TRACKING_URI=store)
    assert code == 0, summary
    git(desk, "pull")
    dvc(desk, "pull")
    assert "goes on from version 1" in json.loads((desk / "metrics/warm_start.json").read_text())["reason"]
    start, first = desk / "outputs/warm_start/weights.safetensors", runner / "outputs/train/weights.safetensors"
    assert start.read_bytes() == first.read_bytes()
    aliases = client.get_registered_model("bagsight").aliases

    with mock.patch("bagsight.simulation.recipe.COUNT_SHARES", [0, 0, 0, 0, 1]):
        add_batch(desk, simulated_set(tmp_path / "tuesday", threats=25, benign=0, seed=1))
    publish(desk)
    git(runner, "pull")
    code, summary = retrain(runner, "--commit", **servers)
    assert code != 0 and "Retraining stopped" in summary
    assert "Validation failed" in summary and "threats per scan" in summary
    assert client.get_registered_model("bagsight").aliases == aliases and aliases["candidate"] == "2"


def test_a_run_whose_time_runs_out_keeps_its_finished_stages(tmp_path):
    desk, runner = tmp_path / "desk", tmp_path / "runner"
    create_workspace(desk, None, None)
    write(
        desk / "dvc.yaml",
        "stages:\n  first: {cmd: date > outputs/first, outs: [outputs/first]}\n"
        "  evaluate: {cmd: sleep 600, deps: [outputs/first]}\n",
    )
    dvc(desk, "remote", "add", "--default", "store", str(tmp_path / "remote"))
    sign(desk)
    git(desk, "commit", "--all", "--message", "A slow pipeline")
    git(tmp_path, "clone", "--bare", "desk", "origin.git")
    git(tmp_path, "clone", "origin.git", "runner")
    sign(runner)
    (runner / "outputs").mkdir()
    code, summary = retrain(runner, "--commit", BAGSIGHT_MINUTES="0.25")
    assert code != 0 and "The finished stages are kept" in summary, summary
    git(desk, "pull", str(tmp_path / "origin.git"))
    dvc(desk, "pull", "first")
    assert (desk / "outputs/first").read_text() == (runner / "outputs/first").read_text()


def test_no_expression_reaches_a_shell_and_only_the_retraining_job_may_write():
    workflow = read_yaml(TEMPLATE / "dot-github/workflows/retrain.yml")
    assert set(workflow["on"]) == {"push", "pull_request", "schedule", "workflow_dispatch"}
    assert workflow["permissions"] == {}
    jobs = workflow["jobs"]
    assert {name: job["permissions"] for name, job in jobs.items()} == {
        "judge": {"contents": "read"},
        "retrain": {"contents": "write"},
    }
    assert [step["run"] for job in jobs.values() for step in job["steps"] if "${{" in step.get("run", "")] == []
    assert jobs["judge"]["steps"][-1]["run"].endswith("--judge-only")
    assert all(
        "BAGSIGHT_RUNNER" in job["runs-on"] and "BAGSIGHT_RUNNER" in job["timeout-minutes"] for job in jobs.values()
    )
    assert jobs["retrain"]["steps"][0]["with"]["clean"] is False
