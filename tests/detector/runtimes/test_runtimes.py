import threading
from dataclasses import replace

import numpy as np
import openvino
import pytest
import torch
from detector_builders import FAMILIES, small_spec, small_training

from bagsight.detector.families import build_network
from bagsight.detector.runtimes import compiling
from bagsight.detector.runtimes.compiling import choose_runtime, fastest_first
from bagsight.detector.runtimes.openvino_runtime import OpenvinoRuntime
from bagsight.detector.runtimes.pytorch_runtime import PytorchRuntime
from bagsight.errors import BagsightError


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shape", [{}, {"backbone": "test_resnet", "finest_stride": 4, "coarsest_stride": 32}])
def test_openvino_finds_what_pytorch_finds_in_scans_of_any_size(tmp_path, shape, family):
    spec = small_spec(family=family, **shape)
    network, steps = small_training(tmp_path, 25, spec)
    list(steps)
    ways = fastest_first(network, spec, "openvino", tmp_path)
    fastest = OpenvinoRuntime(tmp_path, next(ways))
    exact = OpenvinoRuntime(tmp_path, replace(spec, precision="float32"))
    rng, found = np.random.default_rng(0), 0
    for size in [(1, 1), (20, 300), (97, 131), (160, 96), (300, 215)]:
        pixels = rng.integers(100, 255, (*size, 3), np.uint8)
        pixels[10:40, 20:60] = (12, 50, 150)
        [expected], [same], [near] = (each.detect([pixels]) for each in (PytorchRuntime(network), exact, fastest))
        assert same.scores == pytest.approx(expected.scores, abs=1e-4)
        order = [np.lexsort((each.xyxy.round(1).sum(axis=1), each.labels)) for each in (same, expected)]
        assert same.xyxy[order[0]] == pytest.approx(expected.xyxy[order[1]], abs=0.05)
        assert near.scores.max(initial=0) == pytest.approx(expected.scores.max(initial=0), abs=0.05)
        found += len(expected.scores)
    assert found > 20


@pytest.mark.parametrize("family", FAMILIES)
def test_both_graphs_have_run_in_one_thread_before_any_two_can_meet_in_them(tmp_path, monkeypatch, family):
    spec, callers, infer = small_spec(family=family), [], openvino.InferRequest.infer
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


@pytest.mark.parametrize(
    ("aucs", "shipped"), [([0.895, 0.9, 0.9], 0), ([0.88, 0.895, 0.9], 1), ([0.5, 0.88, 0.9], 2), ([0.5, 0.5, 0.5], 2)]
)
def test_the_first_runtime_that_loses_no_more_than_allowed_ships(aucs, shipped):
    names = [("openvino", "bfloat16"), ("openvino", "float32"), ("pytorch", "float32")]
    ways = [replace(small_spec(), runtime=runtime, precision=precision) for runtime, precision in names]
    reference = {"map50": 0.8, "auc": 0.9}

    def validate(spec):
        return reference | {"auc": aucs[ways.index(spec)]}

    assert choose_runtime(ways, validate, reference, 0.01) == ways[shipped]
    if shipped == 2:
        with pytest.raises(BagsightError, match="OpenVINO does not keep"):
            choose_runtime(ways[:2], validate, reference, 0.01)
