import pytest
import torch

from bagsight.detector.anchor_free.targets import Threats, cell_targets, proposal_targets, stage_losses

CENTRES = torch.cartesian_prod(torch.arange(16), torch.arange(16)) * 8 + 4.0
GUESSES = torch.cat([CENTRES - 20, CENTRES + 20], dim=1)


def target(*rows):
    table = torch.tensor(rows).reshape(-1, 5)
    return {"labels": table[:, 0].long(), "boxes": table[:, 1:].float()}


def cells_for(*targets):
    logits, guesses = torch.zeros(len(targets), 256, 2), GUESSES.expand(len(targets), -1, -1)
    return cell_targets(logits, guesses, CENTRES, 8, Threats.of(list(targets)))


def test_each_threat_gets_cells_of_its_own_even_a_blade_that_lies_between_two_rows():
    threats = target((1, 16, 16, 56, 56), (2, 30, 95, 110, 97))
    scores, boxes = cells_for(threats)
    for column, box in enumerate(threats["boxes"]):
        cells = scores[:, column] > 0
        assert cells.sum() == 10 and (boxes[cells] == box).all()
    assert scores[:, 0].max() == pytest.approx(1) and CENTRES[scores[:, 0].argmax()].tolist() == [36, 36]


def test_an_images_targets_do_not_depend_on_the_rest_of_its_batch():
    targets = [target((2, 0, 0, 30, 30)), target(), target((1, 16, 16, 56, 56), (2, 40, 40, 99, 80))]
    assert torch.equal(cells_for(*targets)[0], torch.cat([cells_for(each)[0] for each in targets]))


def test_a_proposal_scores_by_its_overlap_with_its_own_images_threat_in_that_threats_class():
    proposals = torch.tensor([[0.0, 0, 100, height] for height in (100, 55, 30, 100)])
    threats = Threats.of([target((2, 0, 0, 100, 100)), target()]).rows(torch.tensor([0, 0, 0, 1]))
    torch.testing.assert_close(
        proposal_targets(proposals, 2, threats)[0], torch.tensor([[0, 1], [0, 0.5], [0, 0], [0, 0]])
    )


def test_a_batch_without_a_threat_only_lowers_scores():
    logits, xyxy = torch.zeros(256, 2, requires_grad=True), GUESSES.clone().requires_grad_()
    sum(stage_losses(logits, xyxy, *cells_for(target()), focal=True)).backward()
    assert (logits.grad > 0).all() and not xyxy.grad.any()
