"""The mix that `tune` chooses and `train` takes."""

from dataclasses import asdict

import pandas as pd

from ..detector.data.mix import Mix
from ..files import read_json, write_json
from ..progress import say
from ..workspace.layout import CHOICE
from ..workspace.outputs import Outputs

REASON_FILE = "reason.json"


def record_choice(mix: Mix, reason: str, trials: pd.DataFrame, out: Outputs) -> None:
    write_json(out.files / CHOICE.name, asdict(mix))
    write_json(out.files / REASON_FILE, reason)
    trials.sort_values("ratio").round(5).to_csv(out.plots / "trials.csv", index=False)
    out.metrics |= asdict(mix)
    taken = "pasted threats for each real scan" if mix.pasted else "synthetic scans for each real one"
    say(f"{reason}\nTraining will take {mix.ratio:.3g} {taken}.")


def chosen_mix() -> Mix:
    return Mix(**read_json(CHOICE))
