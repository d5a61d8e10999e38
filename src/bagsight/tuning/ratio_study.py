"""An Optuna study of how many synthetic scans to train on for each real one."""

from collections.abc import Callable
from pathlib import Path

import optuna
import pandas as pd

from ..params import TuneParams

# Tried first, as shares of the largest ratio. The sampler chooses from there on.
FIRST_SHARES = (0.0, 0.5, 1.0, 0.2)


def run_study(score: Callable[[int, float], float], params: TuneParams, seed: int, database: Path) -> pd.DataFrame:
    """Maximise `score(trial number, ratio)`, and return the trials in order. The first has a ratio of 0."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = optuna.storages.RDBStorage(f"sqlite:///{database}")
    sampler = optuna.samplers.TPESampler(n_startup_trials=len(FIRST_SHARES), seed=seed)
    study = optuna.create_study(storage=storage, sampler=sampler, study_name="ratio", direction="maximize")
    for share in FIRST_SHARES[: params.trials]:
        study.enqueue_trial({"ratio": share * params.max_ratio})
    study.optimize(lambda trial: score(trial.number, trial.suggest_float("ratio", 0, params.max_ratio)), params.trials)
    trials = pd.DataFrame([{"ratio": trial.params["ratio"], "objective": trial.value} for trial in study.trials])
    storage.engine.dispose()
    return trials


def best_ratio(trials: pd.DataFrame) -> float:
    """A tie goes to the smaller ratio."""
    return float(trials.ratio[trials.objective == trials.objective.max()].min())
