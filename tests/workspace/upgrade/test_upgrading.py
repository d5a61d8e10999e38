"""From the first release's template, and from today's to a later release that a test makes up."""

import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest
from builders import params_of, snapshot, write

from bagsight.params import keys
from bagsight.params.documents import read_yaml
from bagsight.params.keys import by_key
from bagsight.params.loading import load_params
from bagsight.params.preset import starting_values
from bagsight.workspace import template_files as template
from bagsight.workspace.template_files import TEMPLATE, place_of, template_files
from bagsight.workspace.upgrade.lock import FIRST_TEMPLATE, LOCK_FILE, installed_lock, read_lock, write_lock


def edit(file, old, new):
    assert old in Path(file).read_text()
    Path(file).write_text(Path(file).read_text().replace(old, new, 1))


@pytest.fixture
def first(tmp_path, monkeypatch):
    """As `bagsight init` of the first release wrote it."""
    with tarfile.open(FIRST_TEMPLATE) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            write(tmp_path / "w" / place_of(member.name), archive.extractfile(member).read())
    monkeypatch.chdir(tmp_path / "w")
    return tmp_path / "w"


@pytest.fixture
def later(workspace, tmp_path, monkeypatch):
    """The template of the installed release, for the test to change after `init`."""
    monkeypatch.setattr(template, "TEMPLATE", shutil.copytree(TEMPLATE, tmp_path / "later"))
    return tmp_path / "later"


def test_an_untouched_workspace_gets_what_a_new_one_has_and_nothing_the_second_time(cli, first):
    assert "dvc.yaml: renewed" in cli("upgrade").out
    assert all((first / place).read_text() == text for place, text in installed_lock({}).files.items())
    assert load_params() == params_of("demo") and list(first.glob("pipelines/presets/*")) == []
    before = snapshot(first)
    assert "Nothing changed" in cli("upgrade").out and snapshot(first) == before


@pytest.mark.parametrize(("old", "new"), [("demo", "demo"), ("cpu", "synthesis"), ("gpu", "gpu"), ("paper", "paper")])
def test_the_presets_differ_from_the_first_releases_only_where_the_changelog_says(first, old, new):
    changed = ["preset", "gate.max_fpr", "planting.aim", "detector.scale"]
    changed += ["detector.", "tune.steps", "tune.warmup_steps"] * (old != "paper")
    changed += ["dcgan.iterations", "cyclegan.iterations", "tune.trials"] * (old != "paper")
    changed += ["synthesis.scans"] * (old == "gpu")
    then, now = by_key(read_yaml(first / f"pipelines/presets/{old}.yaml")), starting_values(new, first / "elsewhere")
    assert [key for key, value in then.items() if value != now[key] and not key.startswith(tuple(changed))] == []


def test_a_new_param_gets_the_value_of_the_workspaces_preset(cli, first):
    cli("preset", "paper")
    assert "added detector.freeze_batch_norm: true" in cli("upgrade").out
    assert load_params() == params_of("paper")


def test_the_users_stages_entries_comments_values_and_presets_stay(cli, first):
    edit("dvc.yaml", "  train:\n", "  # On the big machine.\n  train:\n")
    edit("dvc.yaml", "cmd: bagsight stage train", "cmd: nice bagsight stage train  # politely")
    edit("dvc.yaml", "      - ${code}/scans/seen.py\n", "      - notes.md\n      - ${code}/scans/seen.py\n")
    edit("dvc.yaml", "  report:\n", "  early:\n    cmd: echo early\n\n  report:\n")
    write(first / "dvc.yaml", Path("dvc.yaml").read_text() + "\n  # Ours.\n  publish:\n    cmd: ./publish\n")
    edit("params.yaml", "  steps: 800\n", "  # As agreed.\n  steps: 1e3  # für uns\n")
    edit("pipelines/presets/gpu.yaml", "steps: 20000", "steps: 7")
    (first / ".github/workflows/retrain.yml").unlink()
    said, expected = cli("upgrade").out, read_yaml(TEMPLATE / "dvc.yaml")["stages"]

    stages, text = read_yaml(first / "dvc.yaml")["stages"], Path("dvc.yaml").read_text()
    assert (stages.pop("publish"), stages.pop("early")) == ({"cmd": "./publish"}, {"cmd": "echo early"})
    stages["train"]["deps"].remove("notes.md")
    expected["train"]["cmd"] = "nice bagsight stage train"
    assert stages == expected
    assert all(each in text for each in ("# On the big machine.\n  train:", "# politely", "# Ours.\n  publish:"))
    assert "  # As agreed.\n  steps: 1e3  # für uns\n" in Path("params.yaml").read_text()
    assert "gpu.yaml: left as your own" in said and not Path(".github/workflows/retrain.yml").exists()
    assert "Nothing changed" in cli("upgrade").out


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("- ${code}/stages/train.py", "- ${code}/stages/my_train.py", "`${code}/stages/my_train.py` uses the variable"),
        ("quality.network, quality.weights]", "quality]", "`params: [seed, quality]` stands where"),
        ("      - plots/ingest\n", "      - plots/ingest\n      - plots/mine\n", "`- plots/mine` stands where"),
        ("stages:\n", "stages: [\n", "it is not valid YAML"),
    ],
)
def test_an_edit_that_cannot_be_carried_over_is_named_and_never_lost(cli, first, old, new, cause):
    edit("dvc.yaml", old, new)
    write(first / ".bagsight/workspace.lock", "")
    before, result = snapshot(first), cli("upgrade")
    assert (result.code, snapshot(first)) == (1, before) and f"dvc.yaml: {cause}" in result.err
    assert cli("upgrade", "--replace").code == 0
    assert Path("dvc.yaml.before-upgrade").read_bytes() == before[first / "dvc.yaml"]
    assert Path("dvc.yaml").read_text() == template_files()["dvc.yaml"]


def test_an_upgrade_that_was_cut_short_is_finished(cli, first):
    edit("dvc.yaml", "  report:\n", "  early:\n    cmd: echo early\n\n  report:\n")
    cli("upgrade")
    before = snapshot(first)
    LOCK_FILE.unlink()
    assert cli("upgrade").code == 0 and snapshot(first) == before


def test_stages_stop_with_one_line_and_other_commands_go_on(cli, first):
    line = "This workspace was made by an earlier bagsight. Run `bagsight upgrade`.\n"
    stopped = cli("stage", "a_stage_of_that_time")
    assert (stopped.code, stopped.err) == (1, f"Error: {line}")
    assert (cli("status").err, cli("preset", "cpu").code) == (line, 0)


def test_a_later_releases_script_is_merged_with_the_users(cli, later):
    edit("scripts/retrain.sh", "set -euo pipefail\n", "set -euo pipefail\nmodule load cuda\n")
    edit(later / "scripts/retrain.sh", "logged dvc repro\n", "logged dvc repro --keep-going\n")
    assert "Run `bagsight upgrade`" in cli("stage", "check").err and cli("stage", "check").code == 0
    assert "scripts/retrain.sh: renewed, with your edits" in cli("upgrade").out
    script = Path("scripts/retrain.sh")
    assert "module load cuda" in script.read_text() and "--keep-going" in script.read_text()
    assert script.stat().st_mode & 0o100

    edit(script, "--keep-going", "--verbose")
    edit(later / "scripts/retrain.sh", "--keep-going", "--quiet")
    assert "`logged dvc repro --verbose` stands where" in cli("upgrade").err


def test_a_value_that_the_user_never_set_follows_a_later_default(cli, workspace, monkeypatch):
    cli("preset", "cpu")
    edit("params.yaml", "min_planted: 0.4", "min_planted: 0.3")
    edit("params.yaml", "  aim: 0.5 #", "  #")
    edit("params.yaml", "gate:\n", "gate:\n  gone: 1\n")
    edit(LOCK_FILE, '"params": {', '"params": {"gate.gone": 1,')
    later = {"gate.max_fpr": 0.2, "gate.min_planted": 0.6, "detector.steps": 99}
    for key, value in later.items():
        monkeypatch.setitem(keys.DEFAULTS, key, value)
    said, params = cli("upgrade").out, load_params()
    assert (params.gate.max_fpr, params.detector.steps) == (0.2, 99)
    assert params.gate.min_planted == 0.3
    assert all(each in said for each in ("max_fpr goes from 0.3", "added planting.aim: 0.5", "removed gate.gone"))
    assert "Nothing changed" in cli("upgrade").out


def test_a_workspace_of_a_later_release_is_not_taken_back(cli, workspace):
    lock = read_lock(workspace)
    write_lock(workspace, replace(lock, release="99.0", files=lock.files | {"dvc.yaml": "stages: {}"}))
    before = snapshot(workspace)
    for command in (["upgrade"], ["stage", "check"]):
        assert "needs bagsight 99.0 or newer" in cli(*command).err
    assert snapshot(workspace) == before
