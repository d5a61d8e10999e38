import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import torch
from builders import write
from servers import environment

from bagsight.workspace.git_dvc import git
from bagsight.workspace.layout import CHECKPOINTS

# A kill must reach the process itself, and not the stand-in of warm_start.py.
COLD_START = Path(sys.executable).with_name("bagsight")


def test_the_run_ends_with_a_champion_and_the_command_that_serves_it(trained):
    assert "mlflow models serve -m models:/bagsight-demo@champion --env-manager local" in trained.log
    assert trained.aliases()["champion"] == 1
    assert [model.name for model in trained.client.search_registered_models()] == ["bagsight-demo"]
    assert all(json.loads(path.read_text())["simulated"] for path in (trained.root / "metrics").rglob("*.json"))


def test_a_second_repro_only_checks_and_changes_no_file(copy):
    assert copy.stages_run("dvc", "repro") == ["check"]
    assert git(copy.root, "status", "--porcelain") == ""


def test_git_holds_no_scan_weights_or_store(trained):
    tracked = git(trained.root, "ls-files").splitlines()
    assert "split-ledger.json" in tracked
    assert [name for name in tracked if re.search(r"\.(jpg|png|db|safetensors|parquet|html)$", name)] == []


def test_runs_have_telling_names_their_lineage_and_their_curves(trained):
    runs = {run.info.run_name: run for run in reversed(trained.runs()) if "dvc_experiment" not in run.data.tags}
    for run in runs.values():
        assert run.info.status == "FINISHED"
        assert run.data.tags["data"] == "simulated"
        assert re.fullmatch("[0-9a-f]{40}", run.data.tags["git_commit"])
        assert run.data.tags["data_hash"] and run.data.tags["hardware"] and run.data.params["seed"]
    for trial in ("trial-0-ratio-0.00", "trial-1-ratio-0.50", "trial-1-ratio-0.50-repeat-1"):
        assert runs[trial].data.tags["mlflow.parentRunId"] == runs["tune-ratio"].info.run_id
    for gan in (runs["dcgan-shared"], runs["cyclegan-shared"]):
        assert len(trained.client.list_artifacts(gan.info.run_id, "fixed-inputs")) == 4
        assert "generator_loss" in gan.data.metrics
    for gan in (runs["dcgan-gun"], runs["cyclegan-gun"]):
        assert {"fid", "kid", "fid_floor", "kid_samples", "nearest_distance"} <= set(gan.data.metrics)
        assert gan.data.params["feature_network"] == "resnet18.tv_in1k at 96 px, untrained"
        assert "nearest-cutouts.png" in [each.path for each in trained.client.list_artifacts(gan.info.run_id)]
    assert {"untranslated.kid", "tinted.kid"} <= set(runs["cyclegan-gun"].data.metrics)
    assert 0 < runs["cutouts"].data.metrics["mask_iou"] < 1
    train = next(
        run for name, run in runs.items() if re.fullmatch(r"train-v1 promoted mAP 0\.\d\d TPR \d+% FPR \d+%", name)
    )
    assert len(train.data.metrics) <= 20
    assert "test/results.json" in [each.path for each in trained.client.list_artifacts(train.info.run_id, "test")]
    assert len(trained.client.get_metric_history(train.info.run_id, "loss")) == 30
    assert {"test.map50", "test.tpr", "test.fpr", "test.stray", "test.false_boxes", "val.objective"} <= set(
        train.data.metrics
    )


def test_only_training_scans_feed_synthesis_and_only_test_scans_are_evaluated(trained):
    def table(name):
        return pd.read_parquet(trained.root / "outputs" / f"{name}.parquet")

    scans = table("split/scans")
    used = {*table("cutouts/sprites").from_scan, *table("cutouts/harmless-objects/sprites").from_scan}
    used |= set(table("synthesize/scans").background_hash)
    assert set(scans.split[scans.hash.isin(used)]) == {"train"}
    assert set(scans.split[scans.path.isin(table("evaluate/detections").path)]) == {"test"}
    assert set(table("synthesize/boxes").source) == {"real", "generated", "translated"}
    for split in ("val", "test"):
        plants = table(f"plant/{split}/scans")
        assert set(scans.split[scans.group.isin([*plants.background_group, *plants.object_group])]) == {split}
        # These splits have few benign bags, so threat scans are backgrounds too.
        assert (plants.occupied.map(len) > 0).equals(plants.background.isin(scans.path[scans.status == "threat"]))
        assert set(plants.status) == {"threat", "benign"}
    seen = table("train/seen")
    assert set(seen.pixel_hash) == set(scans.pixel_hash[scans.split != "test"])


def test_the_report_opens_with_the_verdict_needs_no_network_and_is_with_the_run(trained):
    page = (trained.root / "outputs/report/report.html").read_text()
    assert re.findall("<h2[^>]*>(.*)</h2>", page)[:2] == ["Promoted: version 1 is the champion", "Operating point"]
    assert "These bags are simulated" in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^#"][^"]*)"', page)} == {"data:"}
    version = trained.client.get_model_version("bagsight-demo", "1")
    assert "report.html" in [each.path for each in trained.client.list_artifacts(version.run_id)]
    assert version.run_id in page and "outputs/report/report.html" in trained.log


def test_a_detector_param_makes_no_gan_stale_and_shows_in_the_diff(copy):
    copy.set({"detector.learning_rate": 0.1})
    assert set(json.loads(copy.run("dvc", "status", "--json", "dvc.yaml"))) == {
        "check",
        "find_boxes",
        "warm_start",
        "tune",
        "train",
    }
    difference = json.loads(copy.run("dvc", "params", "diff", "--json"))
    assert {file: list(keys) for file, keys in difference.items()} == {"params.yaml": ["detector.learning_rate"]}


def test_an_experiment_is_recorded_and_passes_the_gate_and_moves_no_champion(copy):
    copy.client.delete_registered_model_alias("bagsight-demo", "champion")
    stages = copy.stages_run("dvc", "exp", "run", "--temp", "--name", "laxer", "-S", "threshold.target_tpr=0.1")
    assert stages == ["check", "compile", "evaluate", "promote", "report"]
    assert any(run.data.tags.get("dvc_experiment") == "laxer" for run in copy.runs())
    assert copy.aliases() == {"candidate": 2}
    tags = copy.client.get_model_version("bagsight-demo", "2").tags
    assert tags["verdict"] == "passed" and "the experiment laxer moves no champion" in tags["reasons"]
    difference = json.loads(copy.run("dvc", "metrics", "diff", "HEAD", "laxer", "--json"))
    assert difference["metrics/compile.json"]["threshold"]["diff"] > 0


def test_a_pull_request_moves_no_champion_and_a_push_does(copy):
    copy.client.delete_registered_model_alias("bagsight-demo", "champion")
    write(copy.root / ".bagsight/gate/candidate/left-by-a-kill", "")
    log = copy.run("bagsight", "stage", "promote", GITHUB_EVENT_NAME="pull_request")
    assert not (copy.root / ".bagsight/gate").exists()
    assert "a pull request moves no champion" in log and "champion" not in copy.aliases()
    copy.run("bagsight", "stage", "promote", GITHUB_EVENT_NAME="push")
    assert copy.aliases()["champion"] == 1


def test_a_runtime_that_loses_accuracy_does_not_ship(copy):
    accuracy = copy.root / "outputs/train/validation.json"
    accuracy.write_text(json.dumps(json.loads(accuracy.read_text()) | {"auc": 1.5}))
    log = copy.run("bagsight", "stage", "compile", CUDA_VISIBLE_DEVICES="")
    assert "openvino in float32 loses" in log and "ships with pytorch" in log
    assert list(copy.root.glob("outputs/compile/*.xml")) == []


def test_a_rollback_holds_through_the_next_repro_and_needs_no_valid_params(copy):
    def models(*arguments):
        return copy.run("bagsight", "models", *arguments)

    copy.run("bagsight", "status")
    copy.client.create_model_version("bagsight-demo", copy.client.get_model_version_download_uri("bagsight-demo", "1"))
    models("promote", "2", "--reason", "an earlier one")
    models("promote", "1", "--reason", "the workspace's own")
    (copy.root / "params.yaml").write_text("detector: {stpes: [")
    assert "1 -> 2  rollback, by test: too many misses" in models("rollback", "--reason", "too many misses")
    git(copy.root, "checkout", "params.yaml")
    copy.set({"gate.min_planted": 1e-9})
    log = copy.run("dvc", "repro")
    assert "Refused: version 1" in log and "rolled back as version 1, by test" in log
    assert copy.aliases() == {"champion": 2, "candidate": 1}
    assert "too many misses" in (copy.root / "outputs/report/summary.md").read_text()


def test_plots_are_shown(copy):
    log = copy.run("dvc", "plots", "show")
    page = (copy.root / "dvc_plots/index.html").read_text()
    assert "WARNING" not in log and "failed" not in log
    assert all(name in page for name in ("plots/train/loss.csv", "plots/tune/trials.csv", "samples.png", "study.png"))


def test_the_ablation_logs_each_arm_writes_its_tables_and_moves_nothing(copy):
    before = copy.aliases()
    plan = "{format: 1, family: faster_rcnn, steps: 3, ratio: 1, arms: [base, gen], seeds: [5], "
    plan += "repeated_arms: [base], more_seeds: [6]}"
    (copy.root / "pipelines/ablation/params.yaml").write_text(plan)
    copy.run("dvc", "repro", "pipelines/ablation/dvc.yaml")
    runs = {run.info.run_name: run.data for run in copy.runs() if "arm" in run.data.params}
    assert set(runs) == {"ablation-base-seed-5", "ablation-base-seed-6", "ablation-gen-seed-5"}
    assert runs["ablation-gen-seed-5"].params["share.generated"] == "1.0"
    table = pd.read_csv(copy.root / "outputs/ablation/tables/tables.csv", keep_default_na=False)
    figures = table.set_index(["arm", "minus", "figure"]).value
    rates = {name: run.metrics["test.fpr"] for name, run in runs.items()}
    base = (rates["ablation-base-seed-5"] + rates["ablation-base-seed-6"]) / 2
    assert figures["Base", "", "fpr"] == pytest.approx(base, abs=1e-4)
    assert figures["Gen", "Base", "fpr"] == pytest.approx(rates["ablation-gen-seed-5"] - base, abs=1e-4)
    assert "| Base | 2 |" in (copy.root / "outputs/ablation/tables/tables.md").read_text()
    assert copy.aliases() == before


def test_a_killed_study_resumes_in_the_same_runs(copy):
    before = {run.info.run_id for run in copy.runs()}
    with subprocess.Popen(
        [COLD_START, "stage", "tune"], cwd=copy.root, env=environment(), stderr=subprocess.PIPE, text=True
    ) as study:
        # The second trial is over, so the first is on record.
        assert any("trial-1-ratio-0.50: validation objective" in line for line in study.stderr)
        study.kill()
    assert "Resuming the study" in copy.run("bagsight", "stage", "tune")
    runs = [(run.info.run_name, run.info.status) for run in copy.runs() if run.info.run_id not in before]
    assert {status for _, status in runs} == {"FINISHED"}
    assert len(runs) == len(set(runs)) == 5


def test_killed_training_goes_on_in_the_same_run_to_the_same_weights(copy):
    weights = copy.root / "outputs/train/weights.safetensors"
    unbroken, before = weights.read_bytes(), {run.info.run_id for run in copy.runs()}
    copy.set({"compute.checkpoint_seconds": 0})
    with subprocess.Popen([COLD_START, "stage", "train"], cwd=copy.root, env=environment()) as training:
        while training.poll() is None and not any((copy.root / CHECKPOINTS).glob("train/*/Training.pt")):
            time.sleep(0.05)
        training.kill()
    git(copy.root, "checkout", "params.yaml")
    copy.run("bagsight", "status")
    [killed] = [run.info for run in copy.runs() if run.info.run_id not in before]
    assert killed.status == "KILLED"
    assert "Training: going on from step" in copy.run("bagsight", "stage", "train")
    runs = [(run.info.run_id, run.info.status) for run in copy.runs() if run.info.run_id not in before]
    assert runs == [(killed.run_id, "FINISHED")]
    assert len(copy.client.get_metric_history(killed.run_id, "loss")) == 30
    assert weights.read_bytes() == unbroken or torch.cuda.is_available()
