import math
from collections import Counter
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import timm
import torch
from builders import PARAMS, manifest_of
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import save_file

from bagsight.detector.arms import ARMS
from bagsight.detector.inference import Detection, load_detector
from bagsight.detector.loading import PreparedScans, load_batches
from bagsight.detector.mining import find_false_alarms, with_hard_negatives
from bagsight.detector.outlines import ELLIPSE, fit_outlines, hull_of, margin_of
from bagsight.detector.pools import Example, Pools, training_pools
from bagsight.detector.preprocessing import prepare
from bagsight.detector.pretrained import initial_network
from bagsight.detector.pytorch_runtime import save_network
from bagsight.detector.sampling import REAL_ONLY, Mix, count_steps, plan_examples
from bagsight.detector.spec import DetectorSpec
from bagsight.detector.training import DetectorTraining
from bagsight.detector.transformation import overlay, transform
from bagsight.detector.views import VIEWS, fuse
from bagsight.errors import BagsightError
from bagsight.params import DetectorParams, read_yaml
from bagsight.scans.boxes import pairwise_iou
from bagsight.scans.masks import encode_mask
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


def outlined(boxes, hull=ELLIPSE, margin=0.0):
    xyxy = np.array(boxes, float).reshape(-1, 4)
    return fit_outlines(xyxy, hull[None], np.full(len(xyxy), margin))


@given(st.integers(0, 999), st.sampled_from([DEMO, PAPER]), st.sampled_from([0, 6]))
def test_a_box_stays_on_a_slanted_blade_and_as_loose_through_crop_scale_window_and_turns(seed, params, margin):
    scan, mask = scan_with_block((0, 0, 0, 0), air=200), np.zeros((500, 700), np.uint8)
    cv2.fillConvexPoly(mask, np.array([[400, 300], [406, 292], [490, 360], [484, 368]]), 1)
    scan[mask > 0] = (10, 40, 120)
    box = np.array([400 - margin, 292 - margin, 491 + margin, 369 + margin])
    assert margin_of(mask, box) == margin
    prepared = prepare(scan, spec_of(params))
    outlines = outlined(box, hull_of(mask), margin).mapped(prepared.from_scan())
    assert prepared.to_scan(outlines.xyxy())[0] == pytest.approx(box, abs=0.05)
    params = params.model_copy(update={"scaling": (1.1, 1.1)})
    pixels, xyxy, kept = transform(prepared.pixels, outlines, params, np.random.default_rng(seed))
    loose = dark_bounds(pixels) + margin * 1.1 * params.scale * np.array([-1, -1, 1, 1])
    assert kept.all()
    assert xyxy[0] == pytest.approx(loose.clip(0, np.tile(pixels.shape[1::-1], 2)), abs=2.5)


def test_a_threat_that_the_window_cuts_keeps_a_box_on_what_shows_or_none():
    pixels, outcomes = np.full((200, 600, 3), 255, np.uint8), set()
    pixels[90:110, 300:400] = 0
    outlines = outlined([(200, 90, 240, 110), (300, 90, 400, 110)], hull_of(np.ones((9, 9))))
    for seed in range(80):
        window, xyxy, kept = transform(pixels, outlines, DEMO, np.random.default_rng(seed))
        dark = int((window[..., 0] < 128).sum())
        if kept[1]:
            assert xyxy[-1] == pytest.approx(dark_bounds(window), abs=4)
        assert dark > 450 if kept[1] else dark < 1050
        outcomes.add((bool(kept[1]), 0 < dark < 1300))
    assert len(outcomes) == 4


def test_a_bag_laid_over_another_only_darkens_it_and_air_changes_nothing():
    rng, scan = np.random.default_rng(0), scan_with_block((400, 300, 470, 330))
    assert (overlay(scan, np.full((90, 900, 3), 255, np.uint8), rng) == scan).all()
    both = overlay(scan, scan[::-1].copy(), rng)
    assert (both <= scan).all() and (both < scan).any()


@pytest.mark.parametrize("view", VIEWS)
def test_a_box_seen_from_another_side_comes_back_to_its_place(view):
    scan = scan_with_block((400, 300, 470, 330))
    seen = view.of(scan)
    assert view.back(np.array([dark_bounds(seen)]), 700, 500).tolist() == [[400, 300, 470, 330]]


def test_what_only_one_of_two_views_sees_gets_half_its_score():
    here, there = [0.0, 0, 100, 100], [300.0, 0, 400, 100]
    first = np.array([there, here, here]), np.array([0.9, 0.8, 0.015]), np.array([1, 1, 2])
    second = np.array([[10.0, 0, 110, 100]]), np.array([0.8]), np.array([1])
    fused = [(box.tolist(), score, label) for box, score, label in fuse([first, second])]
    assert fused == [([5, 0, 105, 100], 0.8, 1), (there, 0.45, 1)]
    assert fuse([(np.zeros((0, 4)), np.zeros(0), np.zeros(0))] * 2) == []


def test_synthetic_boxes_are_widened_by_the_margin_that_real_ones_have():
    train = manifest_of({"real": [("gun", 10, 10, 90, 90)], "benign": []})
    mask = np.zeros((1000, 1000), bool)
    mask[100:110, 100:300] = True
    made = manifest_of({"made": [("gun", 100, 100, 300, 110)]}, source="generated")
    made = replace(made, boxes=made.boxes.assign(mask=encode_mask(mask)))
    pools = training_pools(train, train.boxes.assign(hull=[ELLIPSE.ravel()], margin=5.0), made)
    assert pools.threat[0].outlines.xyxy().tolist() == [[10, 10, 90, 90]]
    assert pools.synthetic["generated"][0].outlines.xyxy().tolist() == [[95, 95, 305, 115]]


def examples(kind, count, bag=None, labels=("gun",)):
    return [
        Example(Path(f"{kind}/{n}"), bag or f"{kind}{n}", outlined([(0, 0, 9, 9)] * len(labels)), labels)
        for n in range(count)
    ]


SOURCES = {source: examples(source, 30) for source in ("real", "generated", "translated")}
POOLS = Pools(examples("threat", 80), examples("benign", 500, labels=()), SOURCES)


def kinds(plan):
    return Counter(example.path.parent.name for example in plan)


def test_the_plan_has_the_ratio_the_sources_and_the_benign_share():
    plan = plan_examples(POOLS, Mix(0.5, {"generated": 0.8, "real": 0.2}), 3000, DEMO, seed=0)
    assert kinds(plan) == {"threat": 1600, "benign": 400, "generated": 800, "real": 200}
    laid = kinds(example.overlay for example in plan if example.overlay)
    assert laid == {"benign": pytest.approx(3000 * DEMO.overlay_share, rel=0.1)}


@pytest.mark.parametrize(
    ("arm", "added"),
    [
        ("base", {}),
        ("transf", {}),
        ("transl", {"translated": 80}),
        ("gen_transl_transf", {"generated": 40, "translated": 40}),
        ("benign", {"benign": 80}),
        ("real", {"real": 80}),
    ],
)
def test_an_arm_of_the_ablation_trains_on_its_own_data_and_nothing_else(arm, added):
    params, mix = ARMS[arm].recipe(DEMO, ratio=1)
    plan = plan_examples(POOLS, mix, 80 + sum(added.values()), params, seed=0)
    assert kinds(plan) == {"threat": 80, **added}
    assert not any(example.overlay for example in plan)
    scan, whole = scan_with_block((400, 300, 470, 330)), params.model_copy(update={"window_px": None})
    unchanged = np.array_equal(transform(scan, outlined([]), whole, np.random.default_rng(0))[0], scan)
    assert unchanged == (arm in ("base", "transl"))


def test_a_bag_scanned_40_times_counts_once():
    pools = Pools(examples("rescan", 40, bag="one") + examples("threat", 9), examples("benign", 5, labels=()), {})
    plan = [example for example in plan_examples(pools, REAL_ONLY, 5000, DEMO, seed=0) if example.labels]
    assert sum(example.bag == "one" for example in plan) / len(plan) == pytest.approx(0.1, abs=0.005)
    assert len({example.path for example in plan}) == 49


def test_the_papers_recipe_shows_each_threat_and_synthetic_scan_30_times_and_no_benign_one():
    assert (PAPER.batch_size, PAPER.optimizer, PAPER.learning_rate, PAPER.momentum) == (8, "sgd", 0.000125, 0.9)
    pools = Pools(
        examples("threat", 24, bag="one"), examples("benign", 9, labels=()), {"generated": examples("generated", 40)}
    )
    plan = plan_examples(pools, Mix(40 / 24, {"generated": 1}), 8 * count_steps(pools, 40 / 24, PAPER), PAPER, seed=0)
    assert Counter(example.path for example in plan) == {
        example.path: 30 for example in pools.threat + pools.synthetic["generated"]
    }


def test_the_papers_resnet_50_takes_a_step_on_whole_scans_of_different_sizes(tmp_path):
    plan = []
    for width in (640, 700):
        Image.fromarray(scan_with_block((400, 300, 470, 330))[:, :width]).save(tmp_path / f"{width}.png")
        plan.append(Example(tmp_path / f"{width}.png", "bag", outlined((400, 300, 470, 330)), ("gun",)))
    spec = spec_of(PAPER, scale=0.3, proposals=16)
    network, _ = initial_network(spec, "random", 0)
    before = network.backbone.body.conv1.weight.clone()
    [losses] = DetectorTraining(network, plan, PreparedScans(spec), PAPER, pretrained=False, seed=0).steps()
    assert math.isfinite(losses["loss"])
    assert not torch.equal(before, network.backbone.body.conv1.weight.cpu())


def test_a_detector_learns_and_answers_in_the_scans_own_pixels_after_saving(tmp_path):
    rng, plan = np.random.default_rng(0), []
    for number in range(12):
        box = np.tile(rng.integers((340, 210), (540, 360)), 2) + np.array([0, 0, 70, 50])
        Image.fromarray(scan_with_block(box)).save(tmp_path / f"{number}.png")
        plan.append(Example(tmp_path / f"{number}.png", "bag", outlined(box, hull_of(np.ones((9, 9)))), ("gun",)))
    params, spec = DEMO.model_copy(update={"batch_size": 3, "window_px": 128}), spec_of(DEMO, scale=0.5, proposals=32)
    network, _ = initial_network(spec, "random", 0)
    list(DetectorTraining(network, plan * 25, PreparedScans(spec), params, pretrained=False, seed=0).steps())
    save_network(network, tmp_path)
    spec.save(tmp_path)

    box = np.array([[450, 260, 520, 310]])
    best = load_detector(tmp_path).detect(scan_with_block(box[0], air=200))[0]
    assert pairwise_iou(np.array([best.box]), box)[0, 0] > 0.6


def test_mining_shows_the_network_the_place_of_its_false_alarm(tmp_path):
    """The stand-in detector alarms on one faint spot in a large bag."""
    scan = np.full((1500, 1500, 3), (240, 200, 130), np.uint8)
    scan[1200:1230, 300:330] = (240, 100, 130)
    for name in ("clean", "hard"):
        Image.fromarray(scan).save(tmp_path / f"{name}.png")
    clean, hard = (Example(tmp_path / f"{name}.png", name, outlined([]), ()) for name in ("clean", "hard"))
    scans, threats = PreparedScans(spec_of(DEMO)), examples("threat", 20)
    alarm = [Detection("gun", 0.7, [300, 1200, 330, 1230])]
    detector = SimpleNamespace(detect_in=lambda prepared: alarm * (prepared is scans.get(hard.path)))
    plan = [hard, *[clean] * 59, *threats]
    plan = with_hard_negatives(plan, find_false_alarms(plan, detector, scans), np.random.default_rng(0))
    assert all(kept is threat for kept, threat in zip(plan[60:], threats, strict=True))
    mined = [example for example in plan if example.focus is not None]
    assert 20 < len(mined) < 40 and {example.bag for example in mined} == {"hard"}
    [batch] = load_batches(mined, [np.arange(len(mined))], scans, DEMO, 0)
    assert all((image[1] < 0.5).sum() > 300 for image in batch.images)
    assert with_hard_negatives([clean], [], np.random.default_rng(0))[0] is clean


def test_backbone_weights_load_from_a_file(tmp_path):
    source = timm.create_model("resnet18")
    save_file(source.state_dict(), tmp_path / "model.safetensors")
    network, pretrained = initial_network(
        spec_of(DEMO, backbone="resnet18"), str(tmp_path / "model.safetensors"), seed=1
    )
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
