"""An Optuna study of how much that is synthetic to train on for each real scan, and from which sources."""

import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import optuna
import pandas as pd
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState

from ..detector.data.mix import Mix
from ..params.sections import TuneParams
from .choice import best_trial
from .claims import share_out
from .storage import file_storage

# Tried first, as shares of the largest ratio. The sampler chooses from there on.
FIRST_SHARES = (0.0, 0.5, 1.0, 0.2)
LIGHTEST_WEIGHT = 0.01
FIGURES = ("objective", "planted", "harmless")
DONE = (TrialState.COMPLETE, TrialState.PRUNED)
# A trial's number in the search, and which repeat of it.
Place = tuple[int, int]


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
    # The shares of planted threats located and of harmless plants marked, where they can be measured.
    planted: float | None
    harmless: float | None = None


Scorer = Callable[[Attempt], Score | None]


class RatioStudy:
    """Whatever the storage already holds under `name` is not run again. Any number of workers may run it at once."""

    def __init__(
        self, storage: RDBStorage, name: str, params: TuneParams, made: Mix, lead_aim: float, seed: int
    ) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._storage, self._name = storage, name
        self._params, self._made, self._aim, self._seed = params, made, lead_aim, seed
        self._search, self._repeats = (
            optuna.create_study(
                storage=storage,
                study_name=f"{name}-{part}",
                direction="maximize",
                pruner=optuna.pruners.MedianPruner(n_startup_trials=len(FIRST_SHARES)),
                load_if_exists=True,
            )
            for part in ("search", "repeats")
        )
        self.is_shared = storage.engine.dialect.name != "sqlite"

    def once(self, key: str, make: Callable[[], str]) -> str:
        """One worker calls `make`, and all get its result."""
        study = self._search
        self._share_out([key], lambda _: key in study.user_attrs, lambda _: study.set_user_attr(key, make()))
        return str(study.user_attrs[key])

    def run(self, score: Scorer) -> pd.DataFrame:
        """One row for each run. `score` returns None for a trial that was not promising."""
        searches = [(number, 0) for number in range(self._params.trials)]
        self._share_out(searches, self._is_done, lambda place: self._try(place[0], score))
        self._share_out(self._repeated(), self._is_done, lambda place: self._repeat(place[0], place[1], score))
        return self._table()

    def copy_to(self, file: Path) -> None:
        target = file_storage(file)
        for study in (self._search, self._repeats):
            part = study.study_name.rpartition("-")[2]
            optuna.copy_study(
                from_study_name=study.study_name, from_storage=self._storage, to_storage=target, to_study_name=part
            )
        target.engine.dispose()

    def close(self) -> None:
        self._storage.engine.dispose()

    def _share_out(self, jobs: list[Any], is_done: Callable[[Any], bool], do: Callable[[Any], None]) -> None:
        share_out(self._storage.engine, self._name, jobs, is_done, do)

    def _try(self, number: int, score: Scorer) -> None:
        fixed: dict[str, float] = {}
        if number < len(FIRST_SHARES):
            fixed = {source: max(share, LIGHTEST_WEIGHT) for source, share in self._made.shares.items()}
            fixed["ratio"] = FIRST_SHARES[number] * self._params.max_ratio
        for killed in self._at(self._search, (number, 0)):
            fixed |= killed.params
        # A seed for each trial, so that workers differ, and a resumed study goes on as an unbroken one would.
        sampler = optuna.samplers.TPESampler(n_startup_trials=len(FIRST_SHARES), seed=(self._seed + number) % 2**32)
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            self._search.sampler = optuna.samplers.PartialFixedSampler(fixed, sampler)
        trial = self._ask(self._search, (number, 0))
        trial.suggest_float("ratio", 0, self._params.max_ratio)
        for source in self._made.shares:
            trial.suggest_float(source, LIGHTEST_WEIGHT, 1)

        def promising(objective: float) -> bool:
            with warnings.catch_warnings(action="ignore"):  # Of a value that is told twice.
                trial.report(objective, 1)
            # The others are measured against the first ones, even where a quicker worker's came before.
            return number < len(FIRST_SHARES) or not trial.should_prune()

        prunes = self._params.trials > len(FIRST_SHARES)
        attempt = Attempt(number, 0, self._mix(trial.params), promising if prunes else None)
        self._record(self._search, trial, attempt, score(attempt))

    def _repeated(self) -> list[Place]:
        """Ratio 0 and its best rival again, with other seeds. That measures the noise."""
        searched = self._table().query("repeat == 0")
        rivals = searched[searched.ratio > 0]
        numbers = [0, best_trial(rivals, self._aim)] if rivals.objective.notna().any() else []
        return [(number, repeat) for repeat in range(1, self._params.repeats + 1) for number in numbers]

    def _repeat(self, number: int, repeat: int, score: Scorer) -> None:
        attempt = Attempt(number, repeat, self._mix(self._at(self._search, (number, 0))[-1].params), None)
        self._record(self._repeats, self._ask(self._repeats, (number, repeat)), attempt, score(attempt))

    def _ask(self, study: optuna.Study, place: Place) -> optuna.Trial:
        """This worker holds the place, so a trial that still runs in it was killed."""
        for killed in self._at(study, place):
            if killed.state == TrialState.RUNNING:
                study.tell(killed.number, state=TrialState.FAIL)
        trial = study.ask()
        trial.set_user_attr("place", place)
        return trial

    def _is_done(self, place: Place) -> bool:
        return any(trial.state in DONE for trial in self._at(self._repeats if place[1] else self._search, place))

    @staticmethod
    def _at(study: optuna.Study, place: Place) -> list[FrozenTrial]:
        return [trial for trial in study.get_trials(deepcopy=False) if trial.user_attrs.get("place") == list(place)]

    def _record(self, study: optuna.Study, trial: optuna.Trial, attempt: Attempt, score: Score | None) -> None:
        row = {"trial": attempt.trial, "repeat": attempt.repeat, "ratio": attempt.mix.ratio, **attempt.mix.shares}
        trial.set_user_attr("row", row | (asdict(score) if score else dict.fromkeys(FIGURES)))
        if score is None:
            study.tell(trial, state=TrialState.PRUNED)
            return
        lead = self._aim if score.planted is None else score.planted - (score.harmless or 0.0)
        trial.set_constraint("lead", self._aim - lead)
        study.tell(trial, score.objective)

    def _mix(self, params: dict[str, float]) -> Mix:
        total = sum(params[source] for source in self._made.shares)
        return Mix(params["ratio"], {source: params[source] / total for source in self._made.shares}, self._made.pasted)

    def _table(self) -> pd.DataFrame:
        done = [trial for study in (self._search, self._repeats) for trial in study.get_trials(states=DONE)]
        rows = pd.DataFrame([trial.user_attrs["row"] for trial in done]).sort_values(["repeat", "trial"])
        return rows.reset_index(drop=True).astype(dict.fromkeys(FIGURES, float))
