import pytest
from builders import detections_of, manifest_of
from thresholds import SCANS_A_BAG, true_rates

from bagsight.evaluation.threshold import calibrate, threshold_for_budget

BOX = (0, 0, 100, 100)


def calibrated(scores, target=0.94, unjudged=(), **columns):
    """A score of 0 is no detection."""
    scans = manifest_of({f"p{n}": [("gun", *BOX)] for n in range(len(scores))}, **columns).scans
    rows = [(f"p{n}", "gun", score, *BOX) for n, score in enumerate(scores) if score]
    rows += [(f"p{n}", "cannot-clear:opaque", 1.0, *BOX) for n in unjudged]
    return calibrate(scans, detections_of(rows), target, 0.01)


@pytest.mark.parametrize("rescans", SCANS_A_BAG)
@pytest.mark.parametrize("bags", [20, 40, 200])
def test_on_average_the_threshold_reaches_its_target_and_little_more(bags, rescans):
    rates = true_rates(bags, rescans, draws=500)
    assert 0.94 - 2 * rates.sem() <= rates.mean() <= 0.94 + 1 / bags


@pytest.mark.parametrize("rescans", SCANS_A_BAG)
@pytest.mark.parametrize("bags", [20, 40, 200])
def test_on_average_the_threshold_keeps_its_budget_and_spends_most_of_it(bags, rescans):
    rates = true_rates(bags, rescans, 500, 0.1, threshold_for_budget)
    assert 0.1 - 1.5 / bags <= rates.mean() <= 0.1 + 2 * rates.sem()


def test_copies_of_a_scan_do_not_move_the_threshold():
    scores = [n / 50 for n in range(1, 41)]
    copied = calibrated(scores + scores[-1:] * 60, group=[*range(40), *[39] * 60])
    assert copied == calibrated(scores) and (copied.bags, copied.threshold) == (40, 0.0399)


def test_the_threshold_does_not_count_on_scans_that_were_not_judged():
    scores = [n / 50 for n in range(1, 41)]
    assert calibrated(scores + [0] * 60, unjudged=range(40, 100)) == calibrated(scores)
    assert calibrated([0.9] * 20, unjudged=range(20)).threshold == 0.01


@pytest.mark.parametrize(
    ("scores", "target", "shortfall"),
    [
        ([0.9] * 16, 0.94, None),
        ([0.9] * 19, 0.95, None),
        ([0.9] * 15, 0.94, "93.8% at most. The target of 94% needs 16"),
        ([0.9] * 40, 0.99, "needs 99"),
        ([0.9] * 40, 1, "No number of bags"),
        ([0.9] * 30 + [0] * 10, 0.94, "At the lowest, the model detects 75.0%"),
    ],
)
def test_a_target_that_the_bags_cannot_support_is_named_with_what_it_needs(scores, target, shortfall):
    assert [shortfall in each for each in calibrated(scores, target).shortfalls()] == [True] * bool(shortfall)
