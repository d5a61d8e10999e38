from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from builders import manifest_of
from detector_builders import (
    DEMO,
    PAPER,
    POOLS,
    examples,
    kinds,
)

from bagsight.detector.data.examples import ExamplePools, training_pools
from bagsight.detector.data.mix import REAL_ONLY, Mix
from bagsight.detector.data.outlines import ELLIPSE
from bagsight.detector.data.sampling import count_steps, plan_examples


def test_synthetic_boxes_are_widened_by_the_margin_that_real_ones_have():
    train = manifest_of({"real": [("gun", 10, 10, 90, 90)], "benign": []})
    made = manifest_of({"made": [("gun", 100, 100, 300, 110), ("gun", 0, 0, 50, 50)]}, source="generated")
    made = replace(made, boxes=made.boxes.assign(hull=[ELLIPSE.ravel()] * 2, sprite=["gun/0.png", None]))
    pools = training_pools(train, train.boxes.assign(hull=[ELLIPSE.ravel()], margin=5.0), made)
    assert pools.threat[0].outlines.xyxy().tolist() == [[10, 10, 90, 90]]
    assert pools.synthetic["generated"][0].outlines.xyxy().tolist() == [[95, 95, 305, 115], [0, 0, 50, 50]]


def test_the_plan_has_the_ratio_the_sources_and_the_shares():
    shares = {"benign_share": 0.2, "overlay_share": 0.3, "mixup_share": 0.2, "clear_parts": False, "closing_share": 0}
    plan = plan_examples(POOLS, Mix(0.5, {"generated": 0.8, "real": 0.2}), 3000, DEMO.model_copy(update=shares), seed=0)
    assert kinds(plan) == {"threat": 1600, "benign": 400, "generated": 800, "real": 200}
    laid = kinds(example.overlay for example in plan if example.overlay)
    assert laid == pytest.approx({"benign": 900, "threat": 600}, rel=0.1)


def test_without_benign_scans_the_threat_scans_clear_parts_take_their_share():
    plan = plan_examples(replace(POOLS, benign=[]), REAL_ONLY, 3000, DEMO, seed=0)
    assert sum(each.is_background for each in plan) / len(plan) == pytest.approx(DEMO.benign_share, abs=0.01)
    assert all(each.labels for each in plan) and any(each.overlay and each.overlay.is_background for each in plan)


def test_a_bag_scanned_40_times_counts_once():
    pools = ExamplePools(
        examples("rescan", 40, bag="one") + examples("threat", 9), examples("benign", 5, labels=()), {}
    )
    plan = [example for example in plan_examples(pools, REAL_ONLY, 5000, DEMO, seed=0) if not example.is_background]
    assert sum(example.bag == "one" for example in plan) / len(plan) == pytest.approx(0.1, abs=0.005)
    assert len({example.path for example in plan}) == 49


def test_the_papers_recipe_shows_each_threat_and_synthetic_scan_30_times_and_no_benign_one():
    assert (PAPER.batch_size, PAPER.optimizer, PAPER.learning_rate, PAPER.momentum) == (8, "sgd", 0.000125, 0.9)
    pools = ExamplePools(
        examples("threat", 24, bag="one"), examples("benign", 9, labels=()), {"generated": examples("generated", 40)}
    )
    mix = Mix(40 / 24, {"generated": 1})
    plan = plan_examples(pools, mix, 8 * count_steps(pools, mix, PAPER), PAPER, seed=0)
    assert Counter(example.path for example in plan) == {
        example.path: 30 for example in pools.threat + pools.synthetic["generated"]
    }


def test_the_closing_steps_have_half_the_overlays_and_only_quarter_turns():
    params = DEMO.model_copy(update={"closing_share": 0.25, "overlay_share": 0.4, "mixup_share": 0.2})
    plan = plan_examples(POOLS, REAL_ONLY, 4000, params, 0)
    assert [each.closing for each in plan] == [False] * 3000 + [True] * 1000
    shares = [np.mean([each.overlay is not None for each in part]) for part in (plan[:3000], plan[3000:])]
    assert shares == pytest.approx([0.6, 0.3], abs=0.04)
    assert (params.for_closing().turns, PAPER.for_closing().turns) == ("quarter", "none")


def test_a_new_bag_gets_three_turns_for_each_of_an_old_one():
    new = {example.path for example in POOLS.threat[:20]}
    plan = plan_examples(POOLS.with_new(new), REAL_ONLY, 6000, DEMO, 0)
    threats = [example.path in new for example in plan if not example.is_background]
    assert sum(threats) / len(threats) == pytest.approx(0.5, abs=0.02)


def test_a_scan_that_a_model_has_labelled_gives_no_background():
    threats = [replace(each, model_labelled=number % 2 == 0) for number, each in enumerate(POOLS.threat)]
    plan = plan_examples(replace(POOLS, threat=threats), REAL_ONLY, 6000, DEMO, 0)
    assert {each.model_labelled for each in plan if each.clear_part} == {False}
    assert {each.model_labelled for each in plan if not each.is_background} == {False, True}


def test_a_mix_of_pastes_sets_those_of_a_window_and_draws_no_synthetic_scan():
    mix, params = Mix(0.5, {"real": 0.75, "modelled": 0.25}, pasted=True), PAPER.model_copy(update={"window_px": 96})
    assert mix.applied_to(params.model_copy(update={"mosaic": 4})).pastes == {"real": 1.5, "modelled": 0.5}
    assert (mix.scans_by_source, Mix(0.5, {"real": 1}).applied_to(params)) == ({}, params)
