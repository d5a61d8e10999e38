"""The true rates of the threshold that ships, on average over simulated validation splits.

    python benchmarks/thresholds.py --draws 10000

A scan's score is uniform between 0 and 1, so the true share that alarms is 1 less the threshold.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import ndtr

from bagsight.evaluation.threshold import choose_threshold, threshold_for_budget

# How alike the scores of a bag's rescans are.
CORRELATION = 0.9
SCANS_A_BAG = {
    "no rescans": lambda rng, bags: np.ones(bags, int),
    "4 scans a bag": lambda rng, bags: np.full(bags, 4),
    "1 to 40 scans a bag": lambda rng, bags: np.minimum(rng.zipf(1.8, bags), 40),
}


def true_rates(bags, rescans, draws, target=0.94, choose=choose_threshold):
    rng, rates = np.random.default_rng(0), []
    for _ in range(draws):
        bag = np.repeat(np.arange(bags), SCANS_A_BAG[rescans](rng, bags))
        ease = np.sqrt(CORRELATION) * rng.normal(size=bags)[bag] + np.sqrt(1 - CORRELATION) * rng.normal(size=len(bag))
        rates.append(1 - choose(ndtr(ease), bag, target, lowest=0))
    return pd.Series(rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10_000)
    parser.add_argument("--target", type=float, default=0.94)
    parser.add_argument("--budget", type=float, default=0.1)
    arguments = parser.parse_args()
    aims = {
        "detection target": (arguments.target, choose_threshold),
        "budget": (arguments.budget, threshold_for_budget),
    }
    for name, (target, choose) in aims.items():
        print(f"Simulated, for a {name} of {target:.1%}. Means, with their standard errors.")
        for rescans in SCANS_A_BAG:
            rates = {bags: true_rates(bags, rescans, arguments.draws, target, choose) for bags in (20, 40, 200)}
            print(f"{rescans}:", ", ".join(f"{n} bags {of.mean():.2%} ({of.sem():.2%})" for n, of in rates.items()))


if __name__ == "__main__":
    main()
