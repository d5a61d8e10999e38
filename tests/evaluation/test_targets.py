from dataclasses import asdict
from pathlib import Path

import pytest
from builders import detections_of, manifest_of

from bagsight.errors import BagsightError
from bagsight.evaluation.targets import CALIBRATION_FILE, rescored, set_operating_point, was_set_for_other_targets
from bagsight.files import write_json
from bagsight.params.loading import parse_params
from bagsight.params.sections import ThresholdParams
from bagsight.scans.detections import Detections

BOX, CLASSES = (0, 0, 100, 100), ["gun", "knife", "wrench"]
# Guns score from 0.505 to 0.995, knives from 0.105 to 0.595, and benign scans from 0.005 to 0.495.
LOWEST = {"gun": 0.5, "knife": 0.1, "benign": 0}
SCANS = manifest_of({f"{kind}{n}": [(kind, *BOX)] * (kind != "benign") for kind in LOWEST for n in range(1, 100)}).scans
FOUND = detections_of(
    [
        (f"{kind}{n}", kind.replace("benign", "gun"), low + n / 200, *BOX)
        for kind, low in LOWEST.items()
        for n in range(1, 100)
    ]
)


def point(runs=(FOUND,), scans=SCANS, **targets):
    return set_operating_point(scans, runs, CLASSES, ThresholdParams(**targets), 0.01)


def alarms(found, kind, chosen):
    own = rescored(found, chosen.class_odds)[found.path.str.startswith(kind)]
    return own.path[own.score >= chosen.threshold].nunique()


def test_each_class_gets_its_own_target_from_one_threshold():
    chosen = point(target_tpr={"gun": 0.98, "knife": 0.8})
    assert (alarms(FOUND, "gun", chosen), alarms(FOUND, "knife", chosen), alarms(FOUND, "benign", chosen)) == (
        98,
        80,
        0,
    )
    assert chosen.shortfalls() == []


def test_a_class_without_a_target_keeps_the_threshold_that_it_had():
    assert alarms(FOUND, "knife", point(target_tpr={"gun": 0.5})) == alarms(FOUND, "knife", point())


def test_a_target_for_a_class_without_bags_is_named_and_floods_nothing():
    chosen = point(target_tpr={"wrench": 0.9})
    assert (chosen.threshold, chosen.class_odds) == (point().threshold, {})
    assert "0 bags with wrench" in chosen.shortfalls()[0]


def test_the_served_scores_are_those_that_the_threshold_was_set_on():
    odds, some = point(target_tpr={"gun": 0.98, "knife": 0.8}).class_odds, FOUND[::40]
    served = Detections.from_rows([(row.label, row.score, BOX) for row in some.itertuples()]).rescored(odds)
    assert served.scores.tolist() == pytest.approx(sorted(rescored(some, odds).score, reverse=True))


def test_the_budget_decides_and_says_what_the_detection_target_would_cost():
    strict, loose = point(target_fpr=0.05), point(target_fpr=0.9)
    assert (alarms(FOUND, "benign", strict), alarms(FOUND, "benign", loose)) == (4, 89)
    assert (strict.meets_both, loose.meets_both, loose.shortfalls()) == (False, True, [])
    [conflict] = strict.shortfalls()
    assert "62.1% detections at 4.0% false alarms" in conflict and "94.9% at 69.7%" in conflict


def test_scans_that_cannot_be_cleared_use_up_the_budget():
    def with_unjudged(count):
        found = FOUND.copy()
        found.loc[found.path.isin([f"benign{n + 1}" for n in range(count)]), ["label", "score"]] = (
            "cannot-clear:blank",
            1,
        )
        return found

    assert alarms(with_unjudged(3), "benign", point([with_unjudged(3)], target_fpr=0.05)) == 4
    overspent = point([with_unjudged(10)], target_fpr=0.05)
    assert overspent.threshold == pytest.approx(0.4951) and "10.1% of the" in overspent.shortfalls()[0]


def test_a_budget_says_how_many_benign_bags_it_needs():
    assert "The budget of 0.5% needs 199" in point(target_fpr=0.005).shortfalls()[0]
    with pytest.raises(BagsightError, match="needs benign scans"):
        point(scans=SCANS[SCANS.status == "threat"], target_fpr=0.1)


@pytest.mark.parametrize("factor", [0.9, 1.004])
def test_the_threshold_also_holds_in_another_precision(factor):
    runs = [FOUND, FOUND.assign(score=FOUND.score * factor)]
    assert point(runs).threshold == min(point([each]).threshold for each in runs)
    assert point(runs).allowance == point().threshold - point(runs).threshold
    assert point(runs, target_fpr=0.1).threshold == max(point([each], target_fpr=0.1).threshold for each in runs)


@pytest.mark.parametrize(
    ("target", "said"),
    [({"sword": 0.9}, "names sword"), (94, "threshold.target_tpr: Input"), ({"gun": 94}, "threshold.target_tpr.gun: ")],
)
def test_a_wrong_target_is_refused_by_its_key(target, said):
    with pytest.raises(BagsightError, match=said):
        parse_params({"threshold": {"target_tpr": target}}, Path("params.yaml"))


def test_a_model_knows_which_targets_it_was_set_for(tmp_path):
    targets = {"target_tpr": {"gun": 0.9}, "target_fpr": 0.1}
    assert not was_set_for_other_targets(tmp_path, ThresholdParams())
    assert was_set_for_other_targets(tmp_path, ThresholdParams(**targets))
    write_json(tmp_path / CALIBRATION_FILE, asdict(point(**targets)))
    assert not was_set_for_other_targets(tmp_path, ThresholdParams(**targets))
    assert was_set_for_other_targets(tmp_path, ThresholdParams())
