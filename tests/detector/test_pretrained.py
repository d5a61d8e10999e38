import math
from dataclasses import replace

import pytest
import timm
import torch
from detector_builders import (
    DEMO,
    FAMILIES,
    save_detector,
    small_spec,
    small_training,
    spec_of,
)
from safetensors.torch import save_file

from bagsight.detector.pretrained import continued_network, initial_network
from bagsight.detector.runtimes.pytorch_runtime import PytorchRuntime
from bagsight.errors import BagsightError
from bagsight.scans.pixels.decoding import read_image


def test_backbone_weights_load_from_a_file(tmp_path):
    source = timm.create_model("resnet18")
    save_file(source.state_dict(), tmp_path / "model.safetensors")
    network, pretrained = initial_network(
        spec_of(DEMO, backbone="resnet18"), str(tmp_path / "model.safetensors"), seed=1
    )
    assert pretrained
    assert torch.equal(network.body.layer3[1].conv2.weight, source.layer3[1].conv2.weight)


def test_without_a_network_only_the_demo_starts_from_random_weights(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert not initial_network(replace(spec_of(DEMO), simulated=True), "imagenet", 0)[1]
    assert "starts from random weights" in capsys.readouterr().err
    with pytest.raises(BagsightError, match="cannot be downloaded"):
        initial_network(spec_of(DEMO), "imagenet", 0)


def test_an_unknown_backbone_is_named():
    with pytest.raises(BagsightError, match="no backbone 'resnet81'"):
        initial_network(spec_of(DEMO, backbone="resnet81"), "random", 0)


@pytest.mark.parametrize("backbone", ["xcit_nano_12_p16_224", "swin_tiny_patch4_window7_224", "test_vit"])
def test_a_backbone_that_cannot_serve_is_refused_with_what_would(backbone):
    with pytest.raises(BagsightError, match=f"(?s){backbone} cannot be used, since.*such as a ConvNeXt"):
        initial_network(spec_of(DEMO, backbone=backbone), "random", 0)


@pytest.mark.parametrize("backbone", ["test_efficientnet", "mobilenetv3_small_050", "test_resnet"])
def test_other_convolutional_backbones_take_a_step(backbone, tmp_path):
    _, steps = small_training(tmp_path, 1, small_spec(backbone=backbone), pretrained=True)
    assert math.isfinite(next(steps)[1]["loss"])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_continued_network_finds_its_old_classes_as_before_in_any_order_and_beside_a_new_one(tmp_path, family):
    spec = small_spec(family=family)
    network, steps = small_training(tmp_path, 25, spec)
    list(steps)
    save_detector(network, spec, tmp_path)
    pixels = read_image(tmp_path / "1.png")

    def best(classes):
        [found] = PytorchRuntime(continued_network(replace(spec, classes=classes), tmp_path, 0)).detect([pixels])
        return next((score, box) for label, score, box in found if label == "gun")

    [before] = PytorchRuntime(network).detect([pixels])
    assert before.labels[0] == "gun"
    assert best(["knife", "gun"])[0] == pytest.approx(before.scores[0], abs=1e-5)
    assert best(["saw", "knife", "gun"])[1] == pytest.approx(before.xyxy[0].tolist(), abs=2)
