import threading
from dataclasses import replace

import numpy as np
import openvino
import pytest
import torch
from detector_builders import small_spec, small_training
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import MultiScaleRoIAlign

from bagsight.detector import compiling
from bagsight.detector.compiling import fastest_first
from bagsight.detector.network import RowRoiAlign, build_network
from bagsight.detector.openvino_runtime import OpenvinoRuntime
from bagsight.detector.pytorch_runtime import PytorchRuntime
from bagsight.errors import BagsightError


@given(st.integers(0, 999), st.sampled_from([4, 8]))
def test_our_roi_align_has_the_values_and_gradients_of_torchvisions(seed, finest):
    torch.manual_seed(seed)
    spec, size = small_spec(finest_stride=finest, anchor_px=16), torch.tensor([320.0, 256])
    maps = {str(n): torch.randn(2, 3, (256 // finest) >> n, (320 // finest) >> n, requires_grad=True) for n in range(3)}
    # From specks to the whole frame, and many at its edge.
    centres, halves = torch.rand(2, 20, 2) * size, torch.rand(2, 20, 2) ** 3 * size + 0.01
    boxes = list(torch.cat([(centres - halves).clamp(min=0), torch.minimum(centres + halves, size)], dim=2))
    aligns = RowRoiAlign([0, 1, 2], spec), MultiScaleRoIAlign(list(maps), 7, 1, canonical_scale=spec.canonical_px)
    ours, theirs = (align(maps, boxes, [(256, 320)] * 2) for align in aligns)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
    push = torch.randn_like(theirs)
    gradients = (
        torch.autograd.grad(each, list(maps.values()), push, materialize_grads=True) for each in (ours, theirs)
    )
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=0)


@pytest.mark.parametrize("shape", [{}, {"backbone": "test_resnet", "finest_stride": 4, "coarsest_stride": 32}])
def test_openvino_finds_what_pytorch_finds_in_scans_of_any_size(tmp_path, shape):
    spec = small_spec(**shape)
    training = small_training(tmp_path, 25, spec)
    list(training.steps())
    ways = fastest_first(training.network, spec, "openvino", tmp_path)
    fastest = OpenvinoRuntime(tmp_path, next(ways))
    exact = OpenvinoRuntime(tmp_path, replace(spec, precision="float32"))
    rng, found = np.random.default_rng(0), 0
    for size in [(1, 1), (20, 300), (97, 131), (160, 96), (300, 215)]:
        pixels = rng.integers(100, 255, (*size, 3), np.uint8)
        pixels[10:40, 20:60] = (12, 50, 150)
        [expected], [same], [near] = (
            each.find([pixels]) for each in (PytorchRuntime(training.network), exact, fastest)
        )
        assert same[1] == pytest.approx(expected[1], abs=1e-4)
        order = [np.lexsort((each[0].round(1).sum(axis=1), each[2])) for each in (same, expected)]
        assert same[0][order[0]] == pytest.approx(expected[0][order[1]], abs=0.05)
        assert near[1].max(initial=0) == pytest.approx(expected[1].max(initial=0), abs=0.05)
        found += len(expected[1])
    assert found > 20


def test_both_graphs_have_run_in_one_thread_before_any_two_can_meet_in_them(tmp_path, monkeypatch):
    spec, callers, infer = small_spec(), [], openvino.InferRequest.infer
    shipped = next(fastest_first(build_network(spec), spec, "openvino", tmp_path))

    def noted(*arguments, **options):
        callers.append(threading.current_thread())
        return infer(*arguments, **options)

    monkeypatch.setattr(openvino.InferRequest, "infer", noted)
    OpenvinoRuntime(tmp_path, shipped)
    assert len(callers) >= 2 and set(callers) == {threading.current_thread()}


def test_a_backbone_that_cannot_be_converted_ships_with_pytorch_unless_openvino_was_asked_for(
    tmp_path, monkeypatch, capsys
):
    def refuse(network):
        raise NotImplementedError("no such operator")

    monkeypatch.setattr(compiling, "export_graphs", refuse)
    monkeypatch.setattr(compiling, "find_device", lambda: torch.device("cpu"))
    spec = small_spec()
    assert [each.runtime for each in fastest_first(build_network(spec), spec, "auto", tmp_path)] == ["pytorch"]
    assert "no such operator" in capsys.readouterr().err
    with pytest.raises(BagsightError, match=r"serving\.runtime"):
        next(fastest_first(build_network(spec), spec, "openvino", tmp_path))
