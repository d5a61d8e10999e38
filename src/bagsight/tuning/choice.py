"""From a study's runs to a choice, and to what may be said of it.

A run's lead is the share of planted threats that it locates, less the share of harmless plants that it marks.
"""

import math
from dataclasses import dataclass

import pandas as pd
from scipy.special import stdtrit

SIGNIFICANCE = 0.05
# On a hundred or so plants, chance alone explains leads that differ by this.
LEAD_NOISE = 0.1
# The most of the objective that is given up for a wider lead, as a share of the lead that is gained.
PRICE_OF_LEAD = 0.2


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


def best_trial(runs: pd.DataFrame, lead_aim: float) -> int:
    """The best objective among those whose blind spots no other trial closes at a fair price."""
    means = _means(runs).sort_values(["objective", "ratio"], ascending=[False, True])
    rows = [row for _, row in means.iterrows()]
    kept = [not any(_closes_blind_spots(other, row, lead_aim, LEAD_NOISE) for other in rows) for row in rows]
    return int(means.index[kept][0])


def choose(runs: pd.DataFrame, lead_aim: float, needs_proof: bool = True) -> Choice:
    """Trial 0 has ratio 0. It stays unless a rival beats it by more than noise, or closes its blind spots.

    Without `needs_proof`, it is enough for the rival to be ahead.
    """
    rivals = runs[(runs.ratio > 0) & (runs.repeat == 0)]
    if rivals.objective.isna().all():
        return Choice(0, None, None, None, False, "No other ratio than 0 was tried.")
    trial = best_trial(rivals, lead_aim)
    pair = with_lead(runs[runs.trial.isin([0, trial])])
    zero, rival = (_means(pair).loc[each] for each in (0, trial))
    gain, seeds = float(rival.objective - zero.objective), len(pair) // 2
    noise, lead_noise = (math.sqrt(pair.groupby("trial")[name].var().mean()) for name in ("objective", "lead"))
    # The best of many is lucky as well. So the test is stricter with more rivals, pruned or not, and the repeats alone
    # must agree.
    margin = float(stdtrit(len(pair) - 2, 1 - SIGNIFICANCE / len(rivals))) * noise * math.sqrt(2 / seeds)
    afresh = pair[pair.repeat > 0].groupby("trial").objective.mean()
    beats = bool(gain > margin and afresh[trial] > afresh[0])

    lead_margin = max(LEAD_NOISE, 2 * lead_noise * math.sqrt(2 / seeds))
    name = f"ratio {rival.ratio:.2f}"
    figures = f"{gain:+.3f}, where seeds alone explain up to {margin:.3f}"
    reason = (
        f"{name.capitalize()} beats ratio 0: {figures}."
        if beats
        else f"No ratio beats 0 by more than the noise. The best, {name}, gives {figures}."
    )
    if min(zero.lead, rival.lead) < lead_aim:
        reason += (
            f" Planted threats located lead harmless plants marked by {zero.lead:.0%} with ratio 0 and by "
            f"{rival.lead:.0%} with {name}. The aim is {lead_aim:.0%}, and chance explains a gap of {lead_margin:.0%}."
        )
    takes_rival = wins = beats or (gain > 0 and not needs_proof)
    if wins and _is_blinder(rival, zero, lead_aim, lead_margin):
        takes_rival, reason = False, f"{reason} Ratio 0 stays because {name} leaves blind spots."
    elif wins and not beats:
        reason += f" {name.capitalize()} is taken because it is ahead."
    elif not beats and _closes_blind_spots(rival, zero, lead_aim, lead_margin):
        takes_rival, reason = True, f"{reason} {name.capitalize()} is taken because ratio 0 leaves blind spots."
    elif not beats and _is_blinder(zero, rival, lead_aim, lead_margin):
        reason += f" Ratio 0 stays in spite of its blind spots, because {name} costs too much on real scans."
    return Choice(trial if takes_rival else 0, gain, margin, noise, beats, reason)


def _is_blinder(trial: pd.Series, other: pd.Series, aim: float, margin: float) -> bool:
    """A lead beyond the aim earns nothing, since plants are a constraint and not the objective."""
    return bool(other.lead - trial.lead > margin and trial.lead < aim)


def _closes_blind_spots(trial: pd.Series, other: pd.Series, aim: float, margin: float) -> bool:
    fair = other.objective - trial.objective <= PRICE_OF_LEAD * (trial.lead - other.lead)
    return _is_blinder(other, trial, aim, margin) and bool(fair)


def with_lead(runs: pd.DataFrame) -> pd.DataFrame:
    """Where no harmless object could be planted, none counts as marked."""
    harmless = runs.harmless.fillna(0) if "harmless" in runs else 0
    return runs.assign(lead=runs.planted - harmless)


def _means(runs: pd.DataFrame) -> pd.DataFrame:
    return with_lead(runs).dropna(subset="objective").groupby("trial")[["ratio", "objective", "lead"]].mean()
