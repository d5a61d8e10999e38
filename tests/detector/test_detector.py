import math
from collections import Counter
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from builders import PARAMS
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

from bagsight.detector.inference import Detector, load_detector
from bagsight.detector.loading import PreparedScans
from bagsight.detector.preprocessing import prepare
from bagsight.detector.pretrained import initial_network
from bagsight.detector.sampling import Example, Pools, count_steps, plan_examples
from bagsight.detector.spec import DetectorSpec
from bagsight.detector.training import train_steps
from bagsight.detector.transformation import transform
from bagsight.errors import BagsightError
from bagsight.params import DetectorParams, read_yaml
from bagsight.scans.boxes import pairwise_iou
from bagsight.synthesis.sprites import save_png
from bagsight.workspace.creation import TEMPLATE

DEMO = PARAMS.detector
PAPER = DetectorParams(weights="random", **read_yaml(TEMPLATE / "pipelines/presets/paper.yaml")["detector"])


def spec_of(params, **changes):
    shape = params.model_dump(include={field.name for field in fields(DetectorSpec)})
    return replace(DetectorSpec(["gun"], **shape), **changes)


def scan_with_block(box, air=255):
    scan = np.full((500, 700, 3), air, np.uint8)
    scan[200:420, 330:620] = np.array([0.96, 0.8, 0.5]) * air
    scan[box[1] : box[3], box[0] : box[2]] = np.array([0.05, 0.2, 0.6]) * air
    return scan


def dark_bounds(pixels):
    rows, columns = np.nonzero(pixels[..., 0] < 128)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@given(st.integers(0, 999), st.sampled_from([DEMO, PAPER]))
def test_a_box_stays_on_its_threat_through_crop_scale_window_and_flips(seed, params):
    box = np.array([[400, 300, 470, 330]])
    prepared = prepare(scan_with_block(box[0], air=200), spec_of(params))
    pixels, xyxy, kept = transform(prepared.pixels, prepared.from_scan(box), params, np.random.default_rng(seed))
    assert kept.all()
    assert xyxy[0] == pytest.approx(dark_bounds(pixels), abs=1.5)
    assert prepared.to_scan(prepared.from_scan(box)) == pytest.approx(box)


def examples(kind, count, bag=None, labels=("gun",)):
    return [Example(Path(f"{kind}/{n}"), bag or f"{kind}{n}", np.zeros((len(labels), 4)), labels) for n in range(count)]


def test_the_plan_has_the_ratio_and_the_benign_share():
    pools = Pools(examples("threat", 80), examples("benign", 500, labels=()), examples("synthetic", 30))
    kinds = Counter(example.path.parent.name for example in plan_examples(pools, 0.5, 3000, DEMO, seed=0))
    assert kinds == {"threat": 1600, "benign": 400, "synthetic": 1000}


def test_a_bag_scanned_40_times_counts_once():
    pools = Pools(examples("rescan", 40, bag="one") + examples("threat", 9), examples("benign", 5, labels=()), [])
    plan = [example for example in plan_examples(pools, 0, 5000, DEMO, seed=0) if example.labels]
    assert sum(example.bag == "one" for example in plan) / len(plan) == pytest.approx(0.1, abs=0.005)
    assert len({example.path for example in plan}) == 49


def test_the_papers_recipe_shows_each_threat_and_synthetic_scan_30_times_and_no_benign_one():
    assert (PAPER.batch_size, PAPER.optimizer, PAPER.learning_rate, PAPER.momentum) == (8, "sgd", 0.000125, 0.9)
    pools = Pools(examples("threat", 24, bag="one"), examples("benign", 9, labels=()), examples("synthetic", 40))
    plan = plan_examples(pools, 40 / 24, 8 * count_steps(pools, 40 / 24, PAPER), PAPER, seed=0)
    assert Counter(example.path for example in plan) == {example.path: 30 for example in pools.threat + pools.synthetic}


def test_the_papers_resnet_50_takes_a_step_on_whole_scans_of_different_sizes(tmp_path):
    plan = []
    for width in (640, 700):
        save_png(tmp_path / f"{width}.png", scan_with_block((400, 300, 470, 330))[:, :width])
        plan.append(Example(tmp_path / f"{width}.png", "bag", np.array([[400, 300, 470, 330]]), ("gun",)))
    spec = spec_of(PAPER, scale=0.3, proposals=16)
    network, _ = initial_network(spec, "random", 0)
    before = network.backbone.body.conv1.weight.clone()
    [losses] = train_steps(network, plan, PreparedScans(spec), PAPER, pretrained=False, seed=0)
    assert math.isfinite(losses["loss"])
    assert not torch.equal(before, network.backbone.body.conv1.weight.cpu())


def test_a_detector_learns_and_answers_in_the_scans_own_pixels_after_saving(tmp_path):
    rng, plan = np.random.default_rng(0), []
    for number in range(12):
        box = np.tile(rng.integers((340, 210), (540, 360)), 2) + np.array([0, 0, 70, 50])
        save_png(tmp_path / f"{number}.png", scan_with_block(box))
        plan.append(Example(tmp_path / f"{number}.png", "bag", box[None], ("gun",)))
    params, spec = DEMO.model_copy(update={"batch_size": 3, "window_px": 128}), spec_of(DEMO, scale=0.5, proposals=32)
    network, _ = initial_network(spec, "random", 0)
    list(train_steps(network, plan * 25, PreparedScans(spec), params, pretrained=False, seed=0))
    Detector(spec, network).save(tmp_path)

    box = np.array([[450, 260, 520, 310]])
    best = load_detector(tmp_path, torch.device("cpu")).detect(scan_with_block(box[0], air=200))[0]
    assert pairwise_iou(np.array([best.box]), box)[0, 0] > 0.6


def test_backbone_weights_load_from_a_file(tmp_path):
    source = timm.create_model("resnet18")
    save_file(source.state_dict(), tmp_path / "model.safetensors")
    network, pretrained = initial_network(spec_of(DEMO), str(tmp_path / "model.safetensors"), seed=1)
    assert pretrained
    assert torch.equal(network.backbone.body.layer3[1].conv2.weight, source.layer3[1].conv2.weight)


def test_without_a_network_only_the_demo_starts_from_random_weights(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert not initial_network(spec_of(DEMO, simulated=True), "imagenet", 0)[1]
    assert "starts from random weights" in capsys.readouterr().err
    with pytest.raises(BagsightError, match="cannot be downloaded"):
        initial_network(spec_of(DEMO), "imagenet", 0)


def test_an_unknown_backbone_is_named():
    with pytest.raises(BagsightError, match="no backbone 'resnet81'"):
        initial_network(spec_of(DEMO, backbone="resnet81"), "random", 0)
