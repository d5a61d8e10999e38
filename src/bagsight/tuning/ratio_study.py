"""An Optuna study of how many synthetic scans to train on for each real one, and from which sources."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import optuna
import pandas as pd
from optuna.trial import FrozenTrial, TrialState

from ..detector.sampling import Mix
from ..params import TuneParams
from .choice import best_trial

# Tried first, as shares of the largest ratio. The sampler chooses from there on.
FIRST_SHARES = (0.0, 0.5, 1.0, 0.2)
LIGHTEST_WEIGHT = 0.01
DONE = (TrialState.COMPLETE, TrialState.PRUNED)


@dataclass(frozen=True)
class Attempt:
    trial: int
    # 0 in the search. Repeats count on from there.
    repeat: int
    mix: Mix
    # Takes the objective halfway, and says whether to go on.
    promising: Callable[[float], bool] | None


@dataclass(frozen=True)
class Score:
    objective: float
    # The share of planted threats located, where that can be measured.
    planted: float | None


Scorer = Callable[[Attempt], Score | None]


class RatioStudy:
    """Whatever `database` already holds is not run again."""

    def __init__(self, database: Path, params: TuneParams, made: Mix, planted_aim: float, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._storage = optuna.storages.RDBStorage(f"sqlite:///{database}")
        self._params, self._made, self._aim, self._seed = params, made, planted_aim, seed
        self._search, self._repeats = (
            optuna.create_study(
                storage=self._storage,
                study_name=name,
                direction="maximize",
                pruner=optuna.pruners.MedianPruner(n_startup_trials=len(FIRST_SHARES)),
                load_if_exists=True,
            )
            for name in ("search", "repeats")
        )

    def run(self, score: Scorer) -> pd.DataFrame:
        """One row for each run. `score` returns None for a trial that was not promising."""
        try:
            for study in (self._search, self._repeats):
                for killed in study.get_trials(states=[TrialState.RUNNING]):
                    study.tell(killed.number, state=TrialState.FAIL)
            while (number := len(self._done(self._search))) < self._params.trials:
                self._try(number, score)
            self._repeat(score)
            return self._table()
        finally:
            self._storage.engine.dispose()

    def _try(self, number: int, score: Scorer) -> None:
        # A seed for each trial, so that a resumed study goes on as an unbroken one would.
        seed = (self._seed + number) % 2**32
        self._search.sampler = optuna.samplers.TPESampler(n_startup_trials=len(FIRST_SHARES), seed=seed)
        if number < len(FIRST_SHARES) and not self._search.get_trials(states=[TrialState.WAITING]):
            weights = {source: max(share, LIGHTEST_WEIGHT) for source, share in self._made.shares.items()}
            self._search.enqueue_trial({"ratio": FIRST_SHARES[number] * self._params.max_ratio, **weights})
        trial = self._search.ask()
        trial.suggest_float("ratio", 0, self._params.max_ratio)
        for source in self._made.shares:
            trial.suggest_float(source, LIGHTEST_WEIGHT, 1)

        def promising(objective: float) -> bool:
            trial.report(objective, 1)
            return not trial.should_prune()

        prunes = self._params.trials > len(FIRST_SHARES)
        attempt = Attempt(number, 0, self._mix(trial.params), promising if prunes else None)
        self._record(self._search, trial, attempt, score(attempt))

    def _repeat(self, score: Scorer) -> None:
        """Ratio 0 and its best rival again, with other seeds. That measures the noise."""
        searched = self._table().query("repeat == 0")
        rivals = searched[searched.ratio > 0]
        numbers = [0, best_trial(rivals, self._aim)] if rivals.objective.notna().any() else []
        wanted = [(number, repeat) for repeat in range(1, self._params.repeats + 1) for number in numbers]
        for number, repeat in wanted[len(self._done(self._repeats)) :]:
            attempt = Attempt(number, repeat, self._mix(self._done(self._search)[number].params), None)
            self._record(self._repeats, self._repeats.ask(), attempt, score(attempt))

    def _record(self, study: optuna.Study, trial: optuna.Trial, attempt: Attempt, score: Score | None) -> None:
        row = {"trial": attempt.trial, "repeat": attempt.repeat, "ratio": attempt.mix.ratio, **attempt.mix.shares}
        trial.set_user_attr("row", row | {"objective": score and score.objective, "planted": score and score.planted})
        if score is None:
            study.tell(trial, state=TrialState.PRUNED)
            return
        trial.set_constraint("planted", 0.0 if score.planted is None else self._aim - score.planted)
        study.tell(trial, score.objective)

    def _mix(self, params: dict[str, float]) -> Mix:
        total = sum(params[source] for source in self._made.shares)
        return Mix(params["ratio"], {source: params[source] / total for source in self._made.shares})

    def _table(self) -> pd.DataFrame:
        rows = [trial.user_attrs["row"] for study in (self._search, self._repeats) for trial in self._done(study)]
        return pd.DataFrame(rows).astype({"objective": float, "planted": float})

    @staticmethod
    def _done(study: optuna.Study) -> list[FrozenTrial]:
        return study.get_trials(states=DONE)
