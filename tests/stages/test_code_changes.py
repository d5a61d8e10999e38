"""Which stages rerun after a change to the installed code, to a file of weights, or in a linked folder."""

import shutil

import pytest
from builders import write

from bagsight.imports import PACKAGE
from pipelines import Workspace


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of bagsight, which commands then run."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    return shutil.copytree(PACKAGE, tmp_path / "installed/bagsight", ignore=shutil.ignore_patterns("__pycache__"))


def edit(file):
    file.write_text(file.read_text() + "\n")


def test_an_edit_to_the_reports_code_reruns_only_the_report(copy, package):
    for name in ("report/run.py", "report/templates/run.html"):
        edit(package / name)
        assert copy.stages_run("dvc", "repro") == ["check", "report"]
    for file in package.glob("report/**/*.*"):
        edit(file)
    assert copy.stale_stages() == {"inspect", "report"}


@pytest.mark.parametrize(
    ("name", "stale"),
    [
        ("tuning/ratio_study.py", {"tune"}),
        ("detector/data/transformation.py", {"find_boxes", "tune", "train"}),
        (
            "detector/faster_rcnn/network.py",
            {"find_boxes", "warm_start", "tune", "train", "compile", "evaluate", "promote"},
        ),
        ("ablation/arms.py", set()),
    ],
)
def test_an_edit_makes_stale_the_stages_that_import_it(copy, package, name, stale):
    edit(package / name)
    assert copy.stale_stages() == stale


def test_a_renamed_module_breaks_no_workspace(copy, package):
    (package / "weights.py").rename(package / "timm_weights.py")
    for file in package.rglob("*.py"):
        file.write_text(file.read_text().replace(".weights import", ".timm_weights import"))
    assert copy.stages_run("dvc", "repro", "feature_network") == ["check", "feature_network"]
    assert "Nothing changed" in copy.run("bagsight", "upgrade")


def test_a_changed_file_of_weights_reruns_training(copy, tmp_path):
    copy.set({"detector.weights": str(weights := write(tmp_path / "backbone.safetensors", "monday"))})
    copy.run("dvc", "repro", "check")
    copy.run("dvc", "commit", "--force", "find_boxes", "warm_start", "tune", "train")
    assert copy.stale_stages() == set()
    write(weights, "tuesday")
    assert copy.stale_stages() == {"find_boxes", "warm_start", "tune", "train"}
    weights.unlink()
    assert f"there is no {weights}" in copy.attempt("dvc", "repro").stdout


def test_a_change_in_a_linked_folder_reruns_ingest(workspace, small_set, tmp_path, warm_start):
    labels, ours = shutil.copytree(small_set / "Annotation", tmp_path / "labels"), Workspace(workspace)
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/Annotation").symlink_to(labels)
    (tmp_path / "scans/JPEGImage").symlink_to(small_set / "JPEGImage")
    ours.set({"data.root": str(tmp_path / "scans")})
    assert [ours.stages_run("dvc", "repro", "ingest") for _ in range(2)] == [["check", "ingest"], ["check"]]
    edit(labels / "P00001.xml")
    assert ours.stages_run("dvc", "repro", "ingest") == ["check", "ingest"]
