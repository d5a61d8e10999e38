import numpy as np
import pandas as pd
import pytest
from builders import PARAMS

from bagsight.detector.data.mix import Mix
from bagsight.tuning.choice import best_trial, choose
from bagsight.tuning.ratio_study import RatioStudy, Score
from bagsight.tuning.storage import file_storage

MADE = Mix(1, {"generated": 0.5, "real": 0.5})


def study(folder, score, trials, repeats=2):
    params = PARAMS.tune.model_copy(update={"trials": trials, "max_ratio": 2.0, "repeats": repeats})
    return RatioStudy(file_storage(folder / "study.db"), "ratio", params, MADE, 0.8, seed=0).run(score)


def hill(attempt):
    """Highest at a ratio of 1.4, with a fifth of the scans generated."""
    mix, noise = attempt.mix, np.random.default_rng([attempt.trial, attempt.repeat]).normal(0, 0.002)
    objective = 0.8 - 0.1 * (mix.ratio - 1.4) ** 2 - 0.3 * (mix.shares["generated"] - 0.2) ** 2 + noise
    return None if attempt.promising and not attempt.promising(objective) else Score(objective, 0.9)


def test_the_study_finds_a_known_optimum_and_prunes_on_the_way(tmp_path):
    runs = study(tmp_path, hill, trials=40)
    choice = choose(runs, 0.8)
    best = runs[runs.trial == choice.trial]
    assert list(runs.ratio[:4]) == [0, 1, 2, 0.4]
    assert (best.ratio.iloc[0], best.generated.iloc[0]) == pytest.approx((1.4, 0.2), abs=0.15)
    assert choice.beats_ratio_0 and "beats ratio 0" in choice.reason
    assert 0.0005 < choice.noise < 0.005
    assert list(best.repeat) == list(runs.repeat[runs.trial == 0]) == [0, 1, 2]
    assert runs.objective.isna().sum() > 5 and runs.objective[:4].notna().all()


@pytest.mark.parametrize("killed_at", [0, 2, 5, 7])
def test_a_killed_study_goes_on_as_an_unbroken_one_and_repeats_no_trial(tmp_path, killed_at):
    calls = []

    def dying(attempt):
        calls.append((attempt.trial, attempt.repeat))
        if len(calls) == killed_at + 1:
            raise KeyboardInterrupt
        return hill(attempt)

    with pytest.raises(KeyboardInterrupt):
        study(tmp_path, dying, trials=6)
    resumed = study(tmp_path, dying, trials=6)
    (tmp_path / "unbroken").mkdir()
    pd.testing.assert_frame_equal(resumed, study(tmp_path / "unbroken", hill, trials=6))
    assert len(calls) == len(set(calls)) + 1 == 11


def test_one_trial_is_ratio_0(tmp_path):
    runs = study(tmp_path, hill, trials=1)
    assert (list(runs.ratio), choose(runs, 0.8).trial) == ([0], 0)


def runs_of(objectives, repeats, planted):
    """`repeats` are the further scores of ratio 0 and of the best of the others."""
    rival = 1 + int(np.argmax(objectives[1:]))
    rows = [(trial, 0, objective) for trial, objective in enumerate(objectives)]
    rows += [(trial, n + 1, pair[min(trial, 1)]) for n, pair in enumerate(repeats) for trial in (0, rival)]
    runs = pd.DataFrame(rows, columns=["trial", "repeat", "objective"])
    return runs.assign(ratio=runs.trial / 2, planted=runs.trial.map(planted).astype(float))


@pytest.mark.parametrize("repeats", [1, 2])
def test_pure_noise_is_reported_as_no_gain(repeats):
    rng = np.random.default_rng(0)
    choices = [choose(runs_of(rng.normal(size=8), rng.normal(size=(repeats, 2)), {}), 0.8) for _ in range(200)]
    sober = [choice for choice in choices if not choice.beats_ratio_0]
    assert len(sober) >= 190
    assert all(choice.trial == 0 and choice.reason.startswith("No ratio beats 0") for choice in sober)


@pytest.mark.parametrize(
    ("objectives", "planted", "harmless", "trial", "reason"),
    [
        ([0.8, 0.75, 0.6], [0.3, 0.85, 0.99], [0, 0, 0], 1, "taken because ratio 0 leaves blind spots"),
        ([0.8, 0.7, 0.6], [0.8, 0.99, 0.99], [0, 0, 0], 0, "No ratio beats 0"),
        ([0.6, 0.8, 0.7], [0.9, 0.5, 0.4], [0, 0, 0], 0, "because ratio 0.50 leaves blind spots"),
        ([0.6, 0.8, 0.7], [0.8, 0.79, 0.8], [0, 0, 0], 1, "beats ratio 0"),
        ([0.8, 0.44, 0.4], [0.79, 0.8, 0.8], [0, 0, 0], 0, "No ratio beats 0"),
        ([0.8, 0.44, 0.4], [0.3, 0.9, 0.9], [0, 0, 0], 0, "costs too much on real scans"),
        ([0.8, 0.8, 0.6], [0.79, 0.3, 0.3], [0, 0, 0], 0, "No ratio beats 0"),
        # A detector that has learnt the paste locates every plant.
        ([0.8, 0.79, 0.6], [0.63, 0.98, 0.98], [0.05, 0.48, 0.6], 0, "by 58% with ratio 0 and by 50%"),
    ],
)
def test_the_lead_of_planted_threats_constrains_the_choice_and_is_not_its_objective(
    objectives, planted, harmless, trial, reason
):
    runs = runs_of(objectives, [(objectives[0] + 0.001, max(objectives[1:]))], dict(enumerate(planted)))
    choice = choose(runs.assign(harmless=runs.trial.map(dict(enumerate(harmless)))), 0.8)
    assert choice.trial == trial and reason in choice.reason


def test_the_rival_is_the_best_trial_unless_another_closes_its_blind_spots():
    def rival(*leads):
        trials = {"trial": [1, 2, 3], "ratio": 1, "objective": [0.8, 0.78, 0.44]}
        return best_trial(pd.DataFrame({**trials, "planted": leads}), 0.8)

    assert [rival(0.79, 0.8, 0.99), rival(0.4, 0.8, 0.99), rival(0.4, 0.4, 0.99)] == [1, 2, 1]


def test_pruned_trials_count_among_the_rivals_that_the_best_was_picked_from():
    def margin(*others):
        return choose(runs_of([0.7, 0.8, *others], [(0.71, 0.79)], {}), 0.8).margin

    pruned = runs_of([0.7, 0.8, 0.1, 0.1], [(0.71, 0.79)], {}).replace({"objective": {0.1: np.nan}})
    assert choose(pruned, 0.8).margin == margin(0.1, 0.1) > margin()


@pytest.mark.parametrize(("rival", "trial"), [(0.61, 1), (0.57, 0)])
def test_pastes_are_taken_where_they_are_ahead_and_left_out_where_they_are_not(rival, trial):
    choice = choose(runs_of([0.6, rival], [(0.58, rival - 0.01)], {}), 0.8, needs_proof=False)
    assert (choice.trial, choice.beats_ratio_0) == (trial, False)
