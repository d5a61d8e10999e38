"""From a study's runs to a choice, and to what may be said of it."""

import math
from dataclasses import dataclass

import pandas as pd
from scipy.special import stdtrit

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Choice:
    trial: int
    # The best rival's mean objective over that of ratio 0, and the most that seeds alone would explain.
    gain: float | None
    margin: float | None
    # The objective's standard deviation between seeds.
    noise: float | None
    beats_ratio_0: bool
    reason: str


def best_trial(runs: pd.DataFrame, planted_aim: float) -> int:
    """The best objective among those that reach the aim. If none does, the one nearest to it."""
    means = _means(runs, planted_aim)
    return int(means.sort_values(["shortfall", "objective", "ratio"], ascending=[True, False, True]).index[0])


def choose(runs: pd.DataFrame, planted_aim: float) -> Choice:
    """Trial 0 has ratio 0. It stays unless a rival beats it by more than noise, or it leaves blind spots."""
    runs = runs.dropna(subset="objective")
    if not (runs.ratio > 0).any():
        return Choice(0, None, None, None, False, "No other ratio than 0 was tried.")
    rivals = runs[(runs.ratio > 0) & (runs.repeat == 0)]
    rival = best_trial(rivals, planted_aim)
    means, pair = _means(runs, planted_aim), runs[runs.trial.isin([0, rival])]
    gain, seeds = float(means.objective[rival] - means.objective[0]), len(pair) // 2
    noise = math.sqrt(pair.groupby("trial").objective.var().mean())
    # The best of many is lucky as well. So the test is stricter with more rivals, and the repeats alone must agree.
    margin = float(stdtrit(len(pair) - 2, 1 - SIGNIFICANCE / len(rivals))) * noise * math.sqrt(2 / seeds)
    afresh = pair[pair.repeat > 0].groupby("trial").objective.mean()
    beats = bool(gain > margin and afresh[rival] > afresh[0])

    name = f"ratio {means.ratio[rival]:.2f}"
    figures = f"{gain:+.3f}, where seeds alone explain up to {margin:.3f}"
    reason = (
        f"{name.capitalize()} beats ratio 0: {figures}."
        if beats
        else f"No ratio beats 0 by more than the noise. The best, {name}, gives {figures}."
    )
    if means.shortfall[0]:
        # Blind spots grow with training on real scans alone, so short trials understate them.
        takes_rival = means.shortfall[rival] < means.shortfall[0] or gain >= -margin
    else:
        takes_rival = beats and not means.shortfall[rival]
    if means.shortfall[[0, rival]].any():
        reason += (
            f" Of the planted threats, ratio 0 locates {means.planted[0]:.0%} and {name} {means.planted[rival]:.0%}, "
            f"with an aim of {planted_aim:.0%}."
        )
    if takes_rival and not beats:
        reason += f" {name.capitalize()} is taken because ratio 0 leaves blind spots."
    return Choice(rival if takes_rival else 0, gain, margin, noise, beats, reason)


def _means(runs: pd.DataFrame, planted_aim: float) -> pd.DataFrame:
    means = runs.dropna(subset="objective").groupby("trial")[["ratio", "objective", "planted"]].mean()
    return means.assign(shortfall=(planted_aim - means.planted).clip(lower=0).fillna(0))
