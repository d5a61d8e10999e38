import re
from dataclasses import replace

from builders import params_of
from PIL import Image

from bagsight.scans.survey import survey_folder
from bagsight.workspace.duration import Pace, seconds_by_part

PACE = Pace(scans=2000, scan_s=0.03, step_s=0.4, cores=2)


def total(preset="cpu", share=None, **pace):
    return sum(seconds_by_part(params_of(preset), replace(PACE, **pace), share).values())


def test_the_estimate_follows_the_preset_the_machine_the_data_and_a_warm_start():
    assert total("quick") < total() / 4 < total() < total("synthesis")
    assert 1.7 < total(step_s=0.8) / total() < 2
    assert total("quick", scans=20_000) > 4 * total("quick")
    assert total(share=0.1) < total() / 3


def test_init_estimates_the_presets_and_a_run_says_what_is_left(cli, small_set, tmp_path, monkeypatch):
    said = cli("init", tmp_path / "new", "--data", small_set, "--preset", "quick").err
    quick, cpu = map(float, re.search(r"With 26 scans.*`quick` (\d+) minutes?, `cpu` ([\d.]+)", said).groups())
    assert quick >= 1 and cpu > 1
    monkeypatch.chdir(tmp_path / "new")
    assert "left" not in cli("stage", "ingest").err
    assert f"This run has about {quick:g} minute" in cli("stage", "group").err


def test_the_estimate_counts_the_search_for_boxes_only_where_the_data_has_none(small_set, tmp_path):
    for name in ("gun/a.png", "benign/b.png"):
        (tmp_path / name).parent.mkdir()
        Image.new("RGB", (64, 64)).save(tmp_path / name)
    assert survey_folder(tmp_path).lacks_boxes and not survey_folder(small_set).lacks_boxes
    assert not survey_folder(tmp_path / "benign").lacks_boxes
    assert 1.15 < total(lacks_boxes=True) / total() < 1.3
