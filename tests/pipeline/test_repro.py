import json
import re
import shutil

import pandas as pd

from bagsight.workspace.editing import editing_params
from bagsight.workspace.layout import CODE_LINK, PACKAGE, link_code
from bagsight.workspace.tools import git


def stale_stages(workspace):
    return set(json.loads(workspace.run("dvc", "status", "--json")))


def test_the_run_ends_with_a_champion_and_the_command_that_serves_it(trained):
    assert "mlflow models serve -m models:/bagsight-demo@champion --env-manager local" in trained.log
    assert "No DCGAN for knife: it has" in trained.log and "No CycleGAN for knife: it has" in trained.log
    assert trained.aliases()["champion"] == 1
    assert [model.name for model in trained.client.search_registered_models()] == ["bagsight-demo"]
    assert all(json.loads(path.read_text())["simulated"] for path in (trained.root / "metrics").rglob("*.json"))


def test_a_second_repro_runs_nothing(trained):
    assert "Running stage" not in trained.run("dvc", "repro")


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
    for trial in ("trial-0-ratio-0.00", "trial-1-ratio-0.50"):
        assert runs[trial].data.tags["mlflow.parentRunId"] == runs["tune-ratio"].info.run_id
    for gan in (runs["dcgan-gun"], runs["cyclegan-gun"]):
        assert len(trained.client.list_artifacts(gan.info.run_id, "fixed-inputs")) == 4
        assert {"fid", "kid", "fid_floor", "kid_samples", "nearest_distance", "generator_loss"} <= set(gan.data.metrics)
        assert gan.data.params["feature_network"] == "resnet18.tv_in1k at 96 px, untrained"
        assert "nearest-cutouts.png" in [each.path for each in trained.client.list_artifacts(gan.info.run_id)]
    assert {"untranslated.kid", "tinted.kid"} <= set(runs["cyclegan-gun"].data.metrics)
    assert 0 < runs["cutouts"].data.metrics["mask_iou"] < 1
    train = runs[f"train-resnet18-ratio-{runs['tune-ratio'].data.metrics['best_ratio']:.2f}"]
    assert len(trained.client.get_metric_history(train.info.run_id, "loss")) == 30
    assert {"test.map50", "test.tpr", "test.fpr", "val.objective"} <= set(train.data.metrics)


def test_only_training_scans_feed_synthesis_and_only_test_scans_are_evaluated(trained):
    def table(name):
        return pd.read_parquet(trained.root / "outputs" / f"{name}.parquet")

    scans = table("split/scans")
    used = {*table("cutouts/sprites").from_scan, *table("cutouts/harmless-objects/sprites").from_scan}
    used |= set(table("synthesize/scans").background_hash)
    assert set(scans.split[scans.hash.isin(used)]) == {"train"}
    assert set(scans.split[scans.path.isin(table("evaluate/detections").path)]) == {"test"}
    assert set(table("synthesize/boxes").source) == {"real", "generated", "translated"}


def test_plots_are_shown(trained):
    log = trained.run("dvc", "plots", "show")
    page = (trained.root / "dvc_plots/index.html").read_text()
    assert "WARNING" not in log and "failed" not in log
    assert all(name in page for name in ("plots/train/loss.csv", "plots/tune/trials.csv", "samples.png"))


def test_a_detector_param_makes_no_gan_stale(trained):
    with editing_params(trained.root) as params:
        params["detector"]["learning_rate"] = 0.1
    stale = stale_stages(trained)
    git(trained.root, "checkout", "params.yaml")
    assert stale == {"check", "tune", "train"}


def test_an_upgrade_makes_stale_the_stages_whose_code_changed(trained, tmp_path):
    upgraded = shutil.copytree(PACKAGE, tmp_path / "bagsight", ignore=shutil.ignore_patterns("__pycache__"))
    with (upgraded / "tuning/ratio_study.py").open("a") as source:
        source.write("# changed\n")
    (trained.root / CODE_LINK).unlink()
    (trained.root / CODE_LINK).symlink_to(upgraded)
    stale = stale_stages(trained)
    link_code(trained.root)
    assert stale == {"tune"}


def test_an_experiment_is_recorded_and_judged_and_moves_no_champion(trained):
    log = trained.run("dvc", "exp", "run", "--temp", "--name", "keener", "-S", "threshold.target_tpr=0.99")
    assert re.findall(r"Running stage '(.*)'", log) == ["check", "train", "evaluate", "promote"]
    assert any(run.data.tags.get("dvc_experiment") == "keener" for run in trained.runs())
    assert trained.aliases() == {"champion": 1, "candidate": 2}
    assert trained.client.get_model_version("bagsight-demo", "2").tags["verdict"] in ("passed", "refused")
    difference = json.loads(trained.run("dvc", "metrics", "diff", "HEAD", "keener", "--json"))
    assert difference["metrics/train.json"]["threshold"]["diff"] < 0
