import json
import re

import pandas as pd
import pytest

from pipelines import RECIPE

pytestmark = pytest.mark.xdist_group("warm start")


@pytest.fixture(scope="module")
def retrained(trained, tmp_path_factory):
    """With a tenth more scans. Its second version is the champion."""
    workspace = trained.copy_to(tmp_path_factory.mktemp("warm") / "copy")
    (workspace.root / "data/demo-recipe.yaml").write_text(RECIPE.replace("threat_scans: 40", "threat_scans: 44"))
    workspace.log = workspace.run("dvc", "repro")
    if workspace.aliases()["champion"] != 2:
        workspace.run("bagsight", "models", "promote", "2", "--reason", "it has more scans")
    return workspace


@pytest.fixture
def copy(retrained, tmp_path):
    return retrained.copy_to(tmp_path / "copy")


def figures(workspace, stage):
    return json.loads((workspace.root / f"metrics/{stage}.json").read_text())


def test_new_scans_go_on_from_the_champion_with_its_generators_and_its_choice(trained, retrained):
    assert "Training starts cold: there is no champion yet" in trained.log
    assert "Training goes on from version 1" in retrained.log
    assert figures(retrained, "train")["chosen_step"] <= 6
    for name in ("segmenter", "DCGAN for gun", "CycleGAN for gun", "shared DCGAN", "shared CycleGAN"):
        assert f"The {name} is kept" in retrained.log
    assert "trial-0" not in retrained.log

    def same(ours, theirs):
        return (retrained.root / "outputs" / ours).read_bytes() == (trained.root / "outputs" / theirs).read_bytes()

    assert same("warm_start/weights.safetensors", "train/weights.safetensors")
    assert not same("train/weights.safetensors", "train/weights.safetensors")
    assert same("tune/choice.json", "tune/choice.json") and same(*["dcgan/gun/sprites.parquet"] * 2)


def test_a_version_and_its_run_say_what_has_changed(retrained):
    version = retrained.client.get_model_version("bagsight-demo", "2")
    assert version.description.startswith("Since version 1:\n- Scans: ")
    assert "- Params: the same." in version.description and "mAP50 from" in version.description
    run = retrained.client.get_run(version.run_id)
    assert run.info.run_name.startswith(f"train-v2 {version.tags['verdict']} mAP ")
    assert re.fullmatch(r"mAP [+-]0\.\d\d FPR [+-]\d+%: \+\d+ scans", run.inputs.dataset_inputs[0].dataset.name)
    names = [each.info.run_name for each in retrained.runs()]
    assert len(names) == len(set(names))


def test_a_promotion_leaves_nothing_to_do_and_the_same_scans_start_from_the_same_model(copy):
    assert copy.stages_run("dvc", "repro") == ["check"]
    assert "goes on from version 1" in copy.run("dvc", "repro", "--force", "--single-item", "warm_start")
    assert copy.stale_stages() == set()


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"warm_start.enabled": False}, "warm_start.enabled is false"), ({"seed": 1}, "since version 1, in seed")],
)
def test_a_param_or_another_recipe_starts_cold(copy, change, reason):
    copy.set(change)
    assert reason in copy.run("bagsight", "stage", "warm_start")
    assert [file.name for file in (copy.root / "outputs/warm_start").iterdir()] == ["plan.json"]


def test_a_seen_bag_that_is_now_held_out_starts_cold(copy):
    scans = pd.read_parquet(file := copy.root / "outputs/split/scans.parquet")
    first = pd.read_parquet(copy.root / "outputs/warm_start/seen.parquet").query("split == 'train'").pixel_hash.iloc[0]
    scans.loc[scans.pixel_hash == first, "split"] = "val"
    scans.to_parquet(file)
    assert "version 1 has seen 1 of the bags that are now held out" in copy.run("bagsight", "stage", "warm_start")


def test_a_model_knows_the_scans_that_only_its_start_has_seen(copy):
    scans = pd.read_parquet(file := copy.root / "outputs/split/scans.parquet")
    gone = scans[(scans.split == "train") & (scans.status == "benign")].pixel_hash.iloc[0]
    scans[scans.pixel_hash != gone].to_parquet(file)
    copy.run("bagsight", "stage", "train")
    assert gone in set(pd.read_parquet(copy.root / "outputs/train/seen.parquet").pixel_hash)
