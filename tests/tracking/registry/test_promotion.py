"""The gate and `bagsight models`, with real networks in a real registry."""

import copy
import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import mlflow
import numpy as np
import pandas as pd
import pytest
import torch
from builders import PARAMS, manifest_of
from detector_builders import save_detector, train_on
from PIL import Image

from bagsight.detector.batch_inference import SavedDetector
from bagsight.detector.data.examples import Example
from bagsight.detector.data.outlines import ELLIPSE, fit_outlines
from bagsight.detector.families import new_spec
from bagsight.evaluation.gate import Candidate
from bagsight.evaluation.held_out import HeldOut, detect_held_out
from bagsight.scans.seen import SEEN_FILE, write_seen
from bagsight.tracking.registry.promotion import put_through_gate
from bagsight.tracking.registry.versions import aliases, get_version, register_candidate, set_alias
from bagsight.tracking.serving.logged_model import DownloadedModel
from bagsight.tracking.store.connection import open_experiment
from bagsight.workspace.creation import create_workspace

pytestmark = pytest.mark.xdist_group("registry")

NAME = "bagsight-demo"
SETTINGS = PARAMS.detector.model_copy(
    update={"backbone": "resnet10t", "batch_size": 4, "window_px": 96, "turns": "quarter", "proposals": 32, "scale": 1}
    | {"views": 1, "family": "faster_rcnn", "mosaic": 1, "optimizer": "adamw", "mixup_share": 0.0}
)
# So that a model with loose boxes can be the champion, on a few bags.
FLOORS = {"min_bags": 10, "min_located": 0, "min_map50": 0}
LENIENT = PARAMS.model_copy(update={"gate": PARAMS.gate.model_copy(update=FLOORS)})
SPEC = new_spec(["gun"], SETTINGS.model_dump())


def draw_scans(folder, rng, split, threats, benign):
    """Orange bags. A gun is a blue block."""
    contents = {}
    for number in range(threats + benign):
        scan, path = np.full((96, 128, 3), (245, 204, 128), np.uint8), f"{split}{number}.png"
        scan[:, :3] = 255
        x, y = rng.integers((10, 10), (80, 55)).tolist()
        contents[path] = [("gun", x, y, x + 40, y + 30)] * (number < threats)
        scan[y : y + 30, x : x + 40] = (12, 50, 150) if contents[path] else (230, 170, 90)
        Image.fromarray(scan).save(folder / path)
    return replace(manifest_of(contents, split=split, pixel_hash=list(contents)), root=folder)


class Registry:
    def __init__(self, folder):
        rng, self.folder, self._made = np.random.default_rng(0), folder, {}
        self.train, self.val, real = (draw_scans(folder, rng, split, 24, 14) for split in ("train", "val", "test"))
        planted, benign = draw_scans(folder, rng, "planted", 14, 0), real.benign().scans.path.tolist()
        plants = planted.scans.assign(background=benign, background_group=benign, object_group="test0.png")
        self.test = HeldOut(real, replace(planted, scans=plants))
        plan = []
        for path in self.train.scans.path:
            xyxy = self.train.boxes[self.train.boxes.path == path].iloc[:, 2:].to_numpy()
            outlines = fit_outlines(xyxy, ELLIPSE[None], np.zeros(len(xyxy)))
            plan.append(Example(folder / path, path, outlines, ("gun",) * len(xyxy)))
        self.network = train_on([plan[index] for index in rng.integers(len(plan), size=800)], SPEC, SETTINGS)
        self._candidates = {}

    def version(self, sureness=0.0, slip=0.0, label="gun", also_saw=(), threshold=SPEC.threshold):
        """The trained network with `sureness` added to every score's logit, and boxes that slip to the right."""
        key = (sureness, slip, label, tuple(also_saw), threshold)
        if key not in self._made:
            network, folder = copy.deepcopy(self.network), self.folder / f"model{len(self._made)}"
            with torch.no_grad():
                network.roi_heads.box_predictor.cls_score.bias[1] += sureness
                network.roi_heads.box_predictor.bbox_pred.bias[4] += 10 * slip
            folder.mkdir()
            save_detector(network, replace(SPEC, classes=[label], threshold=threshold), folder)
            more = pd.DataFrame({"pixel_hash": also_saw, "split": "train"}, dtype="str")
            write_seen(replace(self.train, scans=pd.concat([self.train.scans, self.val.scans, more])), folder)
            with mlflow.start_run() as run:
                pass
            self._made[key] = register_candidate(NAME, folder, run.info.run_id).number
            detect_all, seen = SavedDetector(folder).detect_all, pd.read_parquet(folder / SEEN_FILE)
            on_test = detect_held_out(detect_all, self.test, threshold, "Testing")
            self._candidates[self._made[key]] = Candidate([label], seen, detect_all(self.val, "Validating"), on_test)
        return get_version(NAME, self._made[key])

    def judge(self, candidate, hold=None):
        def download(uri):
            return DownloadedModel(uri, Path(tempfile.mkdtemp(dir=self.folder)))

        found = self._candidates[candidate.number]
        return put_through_gate(candidate, found, self.val, self.test, LENIENT, hold, download)

    def crown(self, version):
        set_alias(NAME, "champion", version.number)


@pytest.fixture(scope="module")
def shared_registry(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("registry") / "w"
    create_workspace(workspace, None, None)
    # MLflow puts its store and experiment into the environment.
    with mock.patch.dict(os.environ), pytest.MonkeyPatch.context() as patch:
        patch.chdir(workspace)
        open_experiment(simulated=True)
        yield Registry(tmp_path_factory.mktemp("scans"))


@pytest.fixture
def registry(shared_registry):
    """With no champion, and no history."""
    shared_registry.version()
    client = mlflow.MlflowClient()
    model = client.get_registered_model(NAME)
    for key in model.tags:
        client.delete_registered_model_tag(NAME, key)
    if "champion" in model.aliases:
        client.delete_registered_model_alias(NAME, "champion")
    return shared_registry


# Its boxes overlap a threat enough to locate a plant, and too little for AP50.
SLOPPY = {"slip": 0.38}


def test_a_better_model_is_promoted_and_a_worse_one_refused(registry):
    sloppy, good = registry.version(**SLOPPY), registry.version()
    verdicts = [registry.judge(each) for each in (sloppy, good, good)]
    assert [each.verdict for each in verdicts] == ["promoted", "promoted", "kept"], verdicts[0].reasons
    verdict = registry.judge(sloppy)
    assert (verdict.verdict, aliases(NAME)["champion"]) == ("refused", good.number)
    tags = get_version(NAME, sloppy.number).tags
    assert tags["verdict"] == "refused"
    assert "no gain beyond the noise" in tags["reasons"] and "AP50 for gun" in tags["reasons"]


@pytest.mark.parametrize(("sureness", "reason"), [(999, "false-alarm rate, 100.0%"), (-999, "detection rate, 0.0%")])
def test_a_model_that_always_or_never_alarms_is_refused_even_with_no_champion(registry, sureness, reason):
    verdict = registry.judge(registry.version(sureness))
    assert (verdict.verdict, "champion" in aliases(NAME)) == ("refused", False)
    assert reason in verdict.reasons[0]


def test_the_champions_weights_need_no_gain_and_a_rollback_then_bars_one_version_alone(registry, cli):
    first, second, third = (registry.version(threshold=each) for each in (SPEC.threshold, 0.51, 0.52))
    assert [registry.judge(each).verdict for each in (first, second)] == ["promoted", "promoted"]
    assert cli("models", "rollback", "--reason", "x").code == 0
    assert [registry.judge(each).verdict for each in (second, third)] == ["refused", "promoted"]


def test_a_run_on_hold_gets_a_verdict_and_moves_nothing(registry):
    verdict = registry.judge(registry.version(), hold="a pull request moves no champion")
    assert (verdict.verdict, "champion" in aliases(NAME)) == ("passed", False)
    assert verdict.reasons[-1] == "a pull request moves no champion"


def test_a_class_that_the_champion_has_is_not_dropped_unasked(registry):
    registry.crown(registry.version(label="pistol"))
    verdict = registry.judge(registry.version())
    assert verdict.verdict == "refused" and "the champion detects pistol" in verdict.reasons[0]


def test_test_scans_that_the_champion_trained_on_are_left_out_of_the_comparison(registry):
    registry.crown(registry.version(0.01, **SLOPPY, also_saw=["test1.png", "test2.png", "test30.png"]))
    verdict = registry.judge(registry.version())
    assert (verdict.verdict, verdict.compared_scans) == ("promoted", 35)


def test_with_too_few_new_test_scans_the_gate_refuses_to_compare(registry):
    registry.crown(registry.version(0.02, **SLOPPY, also_saw=[f"test{n}.png" for n in range(20)]))
    verdict = registry.judge(registry.version())
    assert verdict.verdict == "refused" and "too few threat scans of the test split" in verdict.reasons[0]


def test_a_rollback_holds_until_a_person_lifts_it(registry, cli):
    sloppy, good = registry.version(**SLOPPY), registry.version()
    assert "no champion to roll back" in cli("models", "rollback", "--reason", "x").err
    assert cli("models", "promote", sloppy.number, "--reason", "the first").code == 0
    assert "no earlier champion" in cli("models", "rollback", "--reason", "x").err
    assert registry.judge(good).verdict == "promoted"

    why = "it's '100%' wrong\non <lane> 4 — für uns"
    assert cli("models", "rollback", "--reason", why).code == 0
    verdict = registry.judge(good)
    assert (verdict.verdict, aliases(NAME)["champion"]) == ("refused", sloppy.number)
    assert "these weights were rolled back" in verdict.reasons[0] and why in verdict.reasons[0]
    listed = {row["version"]: row for row in json.loads(cli("models", "list", "--json").out)}
    assert listed[good.number]["verdict"] == "rolled back" and "champion" in listed[sloppy.number]["aliases"]
    assert "no earlier champion" in cli("models", "rollback", "--reason", "x").err

    assert cli("models", "promote", good.number, "--reason", "lane 4 was at fault").code == 0
    moves = json.loads(cli("models", "history", "--json").out)
    assert [(move["action"], move["before"], move["after"]) for move in moves] == [
        ("override", None, sloppy.number),
        ("promoted", sloppy.number, good.number),
        ("rollback", good.number, sloppy.number),
        ("override", sloppy.number, good.number),
    ]
    assert moves[2]["why"] == why and moves[2]["who"] not in ("", "the gate") and moves[2]["when"].endswith("UTC")
    assert "lane 4 was at fault" in get_version(NAME, good.number).tags["override"]
    assert "rolled back" not in cli("models", "list").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((999, "--reason", "x"), "has no version 999"), ((1, "--reason", " "), "--reason must say why")],
)
def test_a_bad_override_changes_nothing(registry, cli, arguments, cause):
    result = cli("models", "promote", *arguments)
    assert (result.code, cause in result.err, "champion" in aliases(NAME)) == (1, True, False)


def test_logging_a_model_leaves_nothing_that_points_at_its_scratch_folder(registry):
    before, modules = list(sys.path), set(sys.modules)
    registry.version(0.03)
    assert sys.path == before
    logged = [sys.modules[name] for name in set(sys.modules) - modules if name.startswith("bagsight_model")]
    assert [module for module in logged if not Path(module.__file__).exists()] == []
