from dataclasses import replace

import pytest
from gate_builders import ELSEWHERE, Bags, Model
from promotions import share_promoted

from bagsight.evaluation.gate import too_few_to_compare

BAGS, FEW_KNIVES = Bags(), Bags(guns=291, knives=9)
LOOSE = range(0, 100, 3)
FLOORS_OFF = dict.fromkeys(["min_bags", "min_class_tpr", "min_located", "min_map50"], 0)
FLOORS_OFF |= {"min_planted": 0, "min_planted_lead": 0, "max_fpr": 1, "max_tpr_shortfall": 1}
FLOORS_OFF |= {"max_stray": 1, "max_false_boxes": None}


def threats(numbers):
    return [f"p{n}" for n in numbers]


def assert_verdict(judgement, objection):
    """Each objection also says, after a semicolon, what would change it."""
    assert any(objection in each for each in judgement.objections) if objection else judgement.objections == []
    assert all("; " in each for each in judgement.objections)


@pytest.mark.parametrize(
    ("bags", "model", "objection"),
    [
        (BAGS, Model(missed=range(0, 100, 12), false_alarms=30, planted=20), None),
        (BAGS, Model(missed=range(12)), "wholly under the target"),
        (BAGS, Model(missed=range(12), unjudged=threats(range(12))), "scans that it only could not clear, 88.0%"),
        (BAGS, Model(false_alarms=45), "over the limit of 30%"),
        (BAGS, Model(unjudged=[f"n{n}" for n in range(45)]), "over the limit of 30%"),
        (Bags(guns=282, knives=18), Model(missed=range(282, 300)), "0% of the scans with knife, in 18 bags"),
        (BAGS, Model(misplaced=range(60, 100)), "locates 0% of the knife boxes"),
        (BAGS, Model(misplaced=range(100)), "its mAP50, 0.000"),
        (Bags(guns=3, knives=1, benign=2), Model(false_alarms=0), "has 4 threat bags"),
        (BAGS, Model(planted=19), "under the floor of 40%"),
        (BAGS, Model(plant_box=ELSEWHERE), "under the floor of 40%"),
        (BAGS, Model(planted=50, pasted=50), "marks 100% of the harmless plants"),
        (BAGS, Model(planted=50, unjudged=[f"h{n}" for n in range(50)]), "marks 100% of the harmless plants"),
    ],
)
def test_a_first_model_must_pass_every_floor(bags, model, objection):
    assert_verdict(bags.judge(model), objection)


def test_every_floor_can_be_switched_off():
    useless = Model(missed=range(1, 24), misplaced=[0], false_alarms=2, planted=0, pasted=50)
    bags = Bags(guns=12, knives=12, benign=2)
    assert len(bags.judge(useless).objections) >= 8 and bags.judge(useless, **FLOORS_OFF).objections == []


@pytest.mark.parametrize(
    ("candidate", "champion", "objection"),
    [
        (Model(), Model(misplaced=LOOSE), None),
        (Model(missed=[0], false_alarms=11, planted=43), Model(misplaced=LOOSE), None),
        (Model(false_alarms=5), Model(false_alarms=25), None),
        (Model(missed=range(0, 100, 25)), Model(missed=range(0, 100, 5)), None),
        (Model(), Model(), "no gain beyond the noise"),
        (Model(false_alarms=9), Model(misplaced=[0]), "no gain beyond the noise"),
        (Model(false_alarms=48), Model(false_alarms=2, misplaced=LOOSE), "false-alarm rate is 0.480"),
        (Model(false_alarms=12), Model(false_alarms=2, misplaced=LOOSE), "false-alarm rate is 0.120"),
        (Model(false_alarms=7), Model(false_alarms=2, misplaced=LOOSE), "better boxes count only where both rates"),
        (Model(range(7), 45, threshold=0.01), Model(range(4), 2, LOOSE), "false-alarm rate is 0.450"),
        (Model(missed=range(0, 100, 12)), Model(misplaced=LOOSE), "detection rate is 0.910"),
        (Model(misplaced=range(60, 78), false_alarms=0), Model(false_alarms=25), "AP50 for knife"),
        (Model(missed=range(60, 100)), Model(), "AP50 for knife is 0.000"),
        (Model(planted=30), Model(misplaced=LOOSE), "lead of planted threats"),
        (Model(planted=50, pasted=25), Model(misplaced=LOOSE), "lead of planted threats"),
        # Only the difference between the two kinds of plant is evidence.
        (Model(planted=32, pasted=2), Model(misplaced=LOOSE, planted=49, pasted=24), None),
    ],
)
def test_a_challenger_must_gain_something_and_lose_nothing(candidate, champion, objection):
    assert_verdict(BAGS.judge(candidate, champion), objection)


@pytest.mark.parametrize(
    ("bags", "faults", "objection"),
    [
        (FEW_KNIVES, {"missed": range(291, 300)}, "for knife is 0 of 9 test bags to the champion's 9"),
        (FEW_KNIVES, {"misplaced": range(291, 296)}, "knife boxes located is 4 of 9"),
        (FEW_KNIVES, {"missed": [299]}, None),
        (Bags(guns=99, knives=1), {"missed": [99]}, "for knife is 0 of 1"),
    ],
)
def test_a_class_that_the_champion_finds_is_not_lost_however_few_its_bags(bags, faults, objection):
    assert_verdict(bags.judge(Model(false_alarms=2, **faults), Model(false_alarms=25)), objection)


def test_refusing_to_judge_gains_nothing_and_hides_no_loss():
    hard = range(0, 100, 6)
    refusing = Model(missed=hard, unjudged=threats(hard))
    assert_verdict(BAGS.judge(refusing, Model(missed=hard)), "no gain beyond the noise")
    assert_verdict(BAGS.judge(refusing, Model(misplaced=LOOSE)), "its detection rate is 0.830")
    assert_verdict(BAGS.judge(Model(missed=hard, false_alarms=0), refusing), "with the scans that it cannot clear")


@pytest.mark.parametrize(
    ("model", "objection"),
    [
        (Model(), None),
        (Model(strays=60), "(gate.max_stray)"),
        (Model(unjudged=threats(range(60))), "(gate.max_stray)"),
        # Boxes this large touch the threat, so none of them is stray.
        (Model(sprayed=100), "(gate.max_false_boxes)"),
    ],
)
def test_without_benign_scans_a_model_may_not_alarm_everywhere(model, objection):
    judgement = Bags(benign=0).judge(model)
    assert_verdict(judgement, objection)
    assert "none of the benign scans that a false-alarm rate needs" in judgement.notes[0]


@pytest.mark.parametrize(
    ("benign", "candidate", "champion", "objection"),
    [
        (0, Model(strays=5), Model(strays=30), None),
        (0, Model(), Model(), "no gain beyond the noise"),
        (0, Model(strays=45), Model(misplaced=range(0, 100, 5)), "stray-alarm rate is 0.450"),
        (0, Model(sprayed=30), Model(strays=25), "false boxes per scan is 0.900"),
        (100, Model(false_alarms=0, strays=20), Model(false_alarms=25), "stray-alarm rate is 0.200"),
        (1, Model(false_alarms=1, strays=5), Model(false_alarms=0, strays=30), None),
        (3, Model(false_alarms=1, strays=5), Model(false_alarms=0, strays=30), None),
        (15, Model(false_alarms=15, strays=5), Model(false_alarms=0, strays=30), "(gate.max_fpr)"),
    ],
)
def test_stray_alarms_and_false_boxes_veto_and_a_few_benign_bags_only_if_they_are_conclusive(
    benign, candidate, champion, objection
):
    assert_verdict(Bags(benign=benign).judge(candidate, champion), objection)


def test_a_gain_on_validation_alone_does_not_count():
    judgement = BAGS.judge(Model(false_alarms=28), Model(false_alarms=28), on_validation=Model(false_alarms=0))
    assert_verdict(judgement, "a gain must show on test")


def test_a_loss_that_few_bags_cannot_prove_vetoes_if_it_is_large():
    bags = Bags(guns=15, knives=10, benign=25)
    judgement = bags.judge(Model(false_alarms=3), Model(false_alarms=0, misplaced=range(0, 25, 2)))
    assert_verdict(judgement, "gate.max_rate_loss")


def test_a_loss_in_the_rescans_of_one_bag_is_one_loss():
    rescanned = Bags()
    for split in (rescanned.val, rescanned.test.real):
        split.scans.loc[:9, "group"] = split.scans.group[0]
    for bags, objection in ((BAGS, "its detection rate is 0.900"), (rescanned, None)):
        assert_verdict(bags.judge(Model(missed=range(10), false_alarms=0), Model(false_alarms=25)), objection)


STRICT = Model(faint=range(0, 100, 25), faint_alarms=15)
LENIENT = replace(STRICT, threshold=0.2999)


@pytest.mark.parametrize(
    ("candidate", "champion", "options", "objection"),
    [
        (STRICT, STRICT, {}, None),
        (replace(STRICT, missed=range(1, 100, 11)), STRICT, {}, "detection rate is 0.870"),
        (Model(range(1, 100, 25), false_alarms=0), Model(false_alarms=0), {}, "must do no worse than before"),
        (LENIENT, STRICT, {"target": 0.98}, None),
        (replace(STRICT, false_alarms=0, threshold=0.8999), LENIENT, {"target": 0.9}, None),
        # The target is met without the further false alarms, unless another precision needs them.
        (LENIENT, STRICT, {}, "false-alarm rate is 0.250"),
        (LENIENT, STRICT, {"allowance": 0.6}, None),
        (replace(LENIENT, faint_alarms=19), replace(STRICT, faint_alarms=5), {"target": 0.98}, "rate is 0.290"),
        # A champion from a time of laxer floors may be mended, but not made worse.
        (Model(false_alarms=40), Model(false_alarms=40), {}, None),
        (replace(LENIENT, false_alarms=40), replace(STRICT, false_alarms=40), {"target": 0.98}, "over the limit"),
    ],
)
def test_the_same_weights_pass_if_they_are_no_worse_at_the_target(candidate, champion, options, objection):
    assert_verdict(BAGS.judge(candidate, champion, same_weights=True, **options), objection)


def test_other_weights_must_pass_a_floor_that_the_champion_misses():
    assert_verdict(BAGS.judge(Model(false_alarms=35), Model(false_alarms=60)), "over the limit")


def test_a_candidate_under_the_target_replaces_a_champion_that_is_further_under_it():
    judgement = BAGS.judge(Model(missed=range(0, 96, 8)), Model(missed=range(0, 100, 4)))
    assert judgement.objections == [] and "wholly under the target" in judgement.notes[0]


def test_a_comparison_needs_bags_that_are_new_to_both():
    whole = BAGS.test
    left = whole.without_bags({f"n{n}" for n in range(9, 100)} | {"p0"})
    assert "too few benign scans" in too_few_to_compare(left.real, whole.real, "test", 20)[0]
    assert set(left.planted.scans.path) == {f"{kind}{n}" for kind in "th" for n in range(9)} - {"t0"}
    assert too_few_to_compare(whole.without_bags({"n0"}).real, whole.real, "test", 20) == []


def test_in_simulation_another_seed_is_seldom_promoted_and_half_the_mistakes_mostly_are():
    assert share_promoted("another seed", 10) <= 0.1
    assert share_promoted("half the false alarms", 5) >= 0.8 and share_promoted("half the misses", 5) >= 0.8


@pytest.mark.parametrize(("benign", "passes"), [(100, True), (5, False)])
def test_without_any_box_a_model_passes_on_its_rates_if_there_are_benign_bags_to_measure_them(benign, passes):
    bags = Bags(benign=benign)
    real = bags.test.real
    unboxed = replace(real, scans=real.scans.assign(boxed=real.scans.status == "benign"), boxes=real.boxes.head(0))
    bags.test = replace(bags.test, real=unboxed)
    verdict = bags.judge(Model(false_alarms=0))
    assert_verdict(verdict, None if passes else "its boxes cannot be checked")
    assert any("no box was checked" in note for note in verdict.notes)


def test_a_class_is_held_to_its_own_target():
    misses_knives = Model(missed=range(60, 70))
    assert Bags().judge(misses_knives, target={"gun": 0.99, "knife": 0.7}).objections == []
    [objection] = Bags().judge(misses_knives, target={"gun": 0.7, "knife": 0.95}).objections
    assert "detection rate for knife" in objection and "target of 95%" in objection


def test_a_budget_takes_the_place_of_the_detection_target():
    assert Bags().judge(Model(missed=range(20)), budget=0.1).objections == []
    [objection] = Bags().judge(Model(), budget=0.03).objections
    assert "wholly over the budget of 3%" in objection


def test_a_new_budget_reaches_the_champion_although_it_costs_detections():
    scores = {"faint": range(15), "faint_alarms": 15, "false_alarms": 4}
    lax, strict = Model(**scores, threshold=0.2), Model(**scores, threshold=0.3501)
    assert Bags().judge(strict, lax, same_weights=True, budget=0.05).objections == []
    assert Bags().judge(strict, lax, same_weights=True, target=0.85).objections


def test_a_new_budget_is_not_held_up_by_other_weights_unless_they_are_worse():
    scores = {"faint": range(15), "faint_alarms": 15, "false_alarms": 4}
    lax, strict = Model(**scores, threshold=0.2), Model(**scores, threshold=0.3501)
    assert Bags().judge(strict, lax, budget=0.05).objections
    assert Bags().judge(strict, lax, budget=0.05, other_targets=True).objections == []
    assert Bags().judge(replace(strict, missed=range(20, 30)), lax, budget=0.05, other_targets=True).objections
