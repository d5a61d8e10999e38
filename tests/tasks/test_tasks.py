"""The commands that use a trained model, on the tiny demo's champion."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from builders import read, simulated_set, write
from PIL import Image, ImageOps

import bagsight
from bagsight.errors import BagsightError
from bagsight.training.trainer import Trainer

pytestmark = pytest.mark.xdist_group("tasks")

# Runs a script as if only these libraries were installed.
BARE = """import runpy, sys
class Bare:
    def find_spec(self, name, path=None, target=None):
        allowed = {"numpy", "cv2", "onnxruntime", "threat_detector", *sys.stdlib_module_names}
        if name.partition(".")[0] not in allowed and not name.startswith("_"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Bare())
sys.path.insert(0, ".")
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")"""


@pytest.fixture
def here(copy, monkeypatch):
    """MLflow puts its store into the environment."""
    monkeypatch.chdir(copy.root)
    with mock.patch.dict(os.environ):
        yield copy


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    return simulated_set(tmp_path_factory.mktemp("others") / "scans", threats=12, benign=6, seed=5)


def scans_of(split):
    paths = pd.read_parquet("outputs/split/scans.parquet").query("split == @split").path
    return [Path("outputs/ingest/simulated", path).resolve() for path in paths]


def predictions(cli, *arguments):
    return [json.loads(line) for line in cli("predict", "--json", *arguments).out.splitlines()]


def test_load_answers_as_predict_does_for_each_kind_of_image(here, cli):
    scan, model = scans_of("test")[0], bagsight.load()
    [expected] = predictions(cli, scan, "--threshold", 0.01)
    with Image.open(scan) as image:
        turned, exif = io.BytesIO(), Image.Exif()
        exif[0x0112] = 6
        image.rotate(90, expand=True).save(turned, "PNG", exif=exif)
        for each in (scan, str(scan), scan.read_bytes(), image, np.asarray(image), Image.open(turned)):
            assert {"path": str(scan), **model.predict(each, 0.01)} == expected
    assert expected["threats"] and model.classes == ["gun", "knife"]
    for wrong, said in (("gone.png", "gone.png: "), (b"text", "not a JPEG"), (np.zeros((3, 9, 9)), "give uint8 RGB")):
        with pytest.raises(BagsightError, match=said):
            model.predict(wrong)
    with pytest.raises(BagsightError, match="threshold must be"):
        model.predict(scan, 0)


def test_evaluate_agrees_with_score_and_leaves_out_a_mirrored_copy_of_a_training_scan(here, cli, others, tmp_path):
    rows = [
        (os.path.relpath(each["path"], others), found["label"], found["score"], *found["box"])
        for each in predictions(cli, others / "JPEGImage", "--threshold", 0.01)
        for found in [
            *each["threats"],
            *({"label": f"cannot-clear:{r['reason']}", "score": 1, **r} for r in each["regions"]),
        ]
    ]
    pd.DataFrame(rows, columns=["path", "label", "score", "x1", "y1", "x2", "y2"]).to_csv("found.csv", index=False)
    data = shutil.copytree(others, tmp_path / "customer")
    (data / "benign").mkdir()
    ImageOps.mirror(Image.open(scans_of("train")[0])).save(data / "benign/<b>.jpg", quality=70)

    result = json.loads(cli("evaluate", data, "--out", tmp_path / "out", "--json").out)
    scored = json.loads(cli("score", others, "found.csv", "--json", "--threshold", result["threshold"]).out)
    assert {key: result[key] for key in scored} == scored and scored["threat_scans"] == 12
    assert result["seen"] == ["benign/<b>.jpg"]
    assert result["by_folder"]["JPEGImage"]["tpr"]["value"] == scored["tpr"]
    assert "benign/&lt;b&gt;.jpg" in (tmp_path / "out/report.html").read_text()
    assert "inside the data folder" in cli("evaluate", data, "--out", data / "out").err


def test_prelabel_queues_each_bag_once_and_the_workspace_knows_its_boxes_again(here, cli, others, tmp_path):
    (new := tmp_path / "new").mkdir()
    for scan in sorted(others.glob("JPEGImage/P*"))[:6]:
        shutil.copy(scan, new / f"scan{scan.name[1:]}")
    ImageOps.flip(Image.open(scan)).save(new / "again.png")
    shutil.copy(scans_of("test")[-1], new / "labelled-before.jpg")
    out = tmp_path / "out"
    assert cli("prelabel", new, "--out", out, "--format", "cvat").code == 0
    queue = pd.read_csv(out / "queue.csv")
    assert list(queue.columns[:2]) == ["path", "reason"] and all((out / file).exists() for file in queue.file)
    assert (
        queue.path.iloc[-1] == "labelled-before.jpg"
        and len({"again.png", f"scan{scan.name[1:]}"} & set(queue.path)) == 1
    )

    (out / "model-labelled.json").unlink()
    back = read(out, records=list(Path("model-labelled").iterdir()))
    assert back.problems == [] and back.manifest.scans.model_labelled.tolist() == [True] * 8
    assert "a model's own" in cli("evaluate", out, "--out", tmp_path / "report").err
    assert "needs labels" in cli("prelabel", others, "--out", tmp_path / "none").err


def test_audit_judges_each_scan_by_a_detector_that_has_not_trained_on_its_bag(here, cli, tmp_path, monkeypatch):
    judged, detect = [], Trainer.detect

    def noted(trainer, detector, manifest, label):
        trained_on = {each.bag for each in [*trainer.pools.threat, *trainer.pools.benign]}
        assert trained_on and trained_on.isdisjoint(manifest.scans.group)
        judged.extend(manifest.scans.path)
        return detect(trainer, detector, manifest, label)

    monkeypatch.setattr(Trainer, "detect", noted)
    assert cli("audit", "--out", tmp_path / "audit", "--steps", 20).code == 0
    suspects = pd.read_csv(tmp_path / "audit/suspects.csv")
    assert list(suspects.columns[:2]) == ["path", "reason"] and suspects.doubt.is_monotonic_decreasing
    assert sorted(judged) == sorted(suspects.path) == sorted(pd.read_parquet("outputs/ingest/scans.parquet").path)
    assert suspects.path[0] in (tmp_path / "audit/report.html").read_text()


def test_a_champion_that_was_not_set_for_todays_budget_says_so(here, cli, others, tmp_path):
    here.set({"threshold.target_fpr": 0.05})
    assert "other targets" in cli("evaluate", others, "--out", tmp_path / "out").err


def test_the_export_answers_as_the_champion_does_with_three_libraries_alone(here, cli, tmp_path):
    out = tmp_path / "exported"
    said = cli("models", "export", "--out", out)
    assert "come along" in said.out and "other targets" not in said.err
    Image.new("RGB", (300, 200), "white").save(blank := tmp_path / "blank.png")
    scans = [*scans_of("test")[:4], blank]

    def example(*files):
        command = [sys.executable, "-c", BARE, "example.py", *files]
        return subprocess.run(command, cwd=out, capture_output=True, text=True, check=False)

    ran = example(*scans)
    assert ran.returncode == 0, ran.stderr
    for line, expected in zip(ran.stdout.splitlines(), predictions(cli, *scans), strict=True):
        assert expected["regions"] or json.loads(line)["score"] == pytest.approx(expected["score"], abs=0.02)
        assert json.loads(line)["regions"] == expected["regions"]
    assert expected["cannot_clear"] == ["blank"]
    assert "not one whole image" in example(write(tmp_path / "cut.jpg", scans[0].read_bytes()[:3000])).stderr
    card = (out / "README.md").read_text()
    assert all(text in card for text in ("version 1", "simulated", "| knife |", "Detection rate"))
    assert [file for file in out.glob("*.*") if sys.prefix.encode() in file.read_bytes()] == []
