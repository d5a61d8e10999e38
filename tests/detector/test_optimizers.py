import pytest
import torch
from detector_builders import FAMILIES, SMALL, small_spec

from bagsight.detector.families import build_network
from bagsight.detector.optimizers import Muon, make_optimizers, rate_factor


@pytest.mark.parametrize("shape", [(32, 96), (96, 32), (32, 16, 3, 3)])
def test_muon_takes_the_steps_of_pytorchs_own_in_each_layer_also_in_a_convolution(shape):
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.zeros(shape)) for _ in range(2)]
    theirs = [torch.nn.Parameter(each.detach().flatten(1).clone()) for each in ours]
    reference = torch.optim.Muon(theirs, 0.01, 0.05, 0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    muon = Muon([{"params": ours, "lr": 0.01}], 0.9, 0.05)
    for _ in range(3):
        for own, other, size in zip(ours, theirs, (1, 100), strict=True):
            own.grad = size * torch.randn(shape)
            other.grad = own.grad.flatten(1).clone()
        muon.step(), reference.step()
    for own, other in zip(ours, theirs, strict=True):
        assert (own.flatten(1) - other).norm() < 0.05 * other.norm()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", ["muon", "adamw", "sgd"])
def test_each_trained_weight_has_one_optimizer(name, family):
    network = build_network(small_spec(family=family))
    frozen, *trained = network.parameters()
    frozen.requires_grad_(False)
    optimizers = make_optimizers(network, SMALL.model_copy(update={"optimizer": name}))
    held = [id(weights) for each in optimizers for group in each.param_groups for weights in group["params"]]
    assert sorted(held) == sorted(map(id, trained))


def test_the_plateau_rises_stays_and_falls_to_nearly_nothing():
    rates = [rate_factor(done, 1000, SMALL) for done in range(1000)]
    assert rates[0] < 0.03 and set(rates[50:300]) == {1} and rates[650] == pytest.approx(0.5) and 0 < rates[-1] < 0.01
