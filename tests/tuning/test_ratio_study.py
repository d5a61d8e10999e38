import optuna
import pytest
from builders import PARAMS

from bagsight.tuning.ratio_study import best_ratio, run_study


def study(tmp_path, objective, trials):
    params = PARAMS.tune.model_copy(update={"trials": trials, "max_ratio": 2.0})
    return run_study(lambda _, ratio: objective(ratio), params, 0, tmp_path / "study.db")


def test_the_study_tries_0_first_finds_a_known_optimum_and_is_kept(tmp_path):
    trials = study(tmp_path, lambda ratio: -abs(ratio - 1.4), trials=20)
    assert trials.ratio[0] == 0
    assert best_ratio(trials) == pytest.approx(1.4, abs=0.1)
    assert len(optuna.load_study(study_name="ratio", storage=f"sqlite:///{tmp_path}/study.db").trials) == 20


def test_synthetic_scans_that_gain_nothing_are_not_used(tmp_path):
    assert best_ratio(study(tmp_path, lambda ratio: 0.5, trials=4)) == 0
