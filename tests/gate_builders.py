"""Constructed splits and detections, for the gate."""

from dataclasses import dataclass, replace

import pandas as pd
from builders import PARAMS, detections_of, manifest_of

from bagsight.evaluation.gate import Candidate, Champion, judge
from bagsight.evaluation.held_out import HeldOut, HeldOutDetections

BOX, ELSEWHERE = (0, 0, 100, 100), (500, 500, 600, 600)
NOTHING_SEEN = pd.DataFrame({"pixel_hash": [], "split": []})


@dataclass(frozen=True)
class Model:
    """It treats validation and test alike. Threat scans go by their number: the guns come first, then the knives."""

    missed: tuple | range = ()
    false_alarms: int = 10
    misplaced: tuple | range = ()
    # Threat scans with a score of 0.3, and benign scans with one of 0.35.
    faint: tuple | range = ()
    faint_alarms: int = 0
    # The first threat scans, with one detection beside the threat, or with three far too large ones around it.
    strays: int = 0
    sprayed: int = 0
    planted: int = 45
    pasted: int = 0
    plant_box: tuple = BOX
    # The scans that it cannot clear, such as `p3` and `n7`, and the harmless plants, such as `h0`.
    unjudged: tuple | list = ()
    threshold: float = 0.5


class Bags:
    def __init__(self, guns=60, knives=40, benign=100):
        self.labels = ["gun"] * guns + ["knife"] * knives
        self.val, real = (self._split(name, benign) for name in ("val-", ""))
        plants = {f"t{n}": [("gun", *BOX)] for n in range(50)} | {f"h{n}": [("harmless", *BOX)] for n in range(50)}
        backgrounds = {key: [f"n{n % 50}" for n in range(100)] for key in ("background", "background_group", "group")}
        objects = {"status": ["threat"] * 50 + ["benign"] * 50, "object_group": [f"p{n}" for n in range(100)]}
        self.test = HeldOut(real, manifest_of(plants, **backgrounds, **objects))

    def _split(self, prefix, benign):
        scans = {f"{prefix}p{n}": [(label, *BOX)] for n, label in enumerate(self.labels)}
        scans |= {f"{prefix}n{n}": [] for n in range(benign)}
        return manifest_of(scans, pixel_hash=list(scans))

    def real(self, model, prefix=""):
        rows = [
            (f"p{n}", label, 0.3 if n in model.faint else 0.9, *(ELSEWHERE if n in model.misplaced else BOX))
            for n, label in enumerate(self.labels)
            if n not in model.missed
        ]
        rows += [(f"p{n}", "gun", 0.6, *ELSEWHERE) for n in range(model.strays)]
        rows += [(f"p{n}", "gun", 0.6, 0, 0, 900, 900) for n in range(model.sprayed)] * 3
        alarms = [0.6] * model.false_alarms + [0.35] * model.faint_alarms
        rows += [(f"n{n}", "gun", score, *BOX) for n, score in enumerate(alarms)]
        rows += [(name, "cannot-clear:opaque", 1.0, *BOX) for name in model.unjudged if name[0] in "pn"]
        return detections_of([(prefix + path, *rest) for path, *rest in rows])

    def on_test(self, model):
        plants = [(f"t{n}", "knife", 0.9, *model.plant_box) for n in range(model.planted)]
        plants += [(f"h{n}", "gun", 0.9, *BOX) for n in range(model.pasted)]
        plants += [(name, "cannot-clear:opaque", 1.0, *BOX) for name in model.unjudged if name[0] in "th"]
        return HeldOutDetections(self.real(model), detections_of(plants), model.threshold)

    def judge(
        self,
        model,
        champion=None,
        same_weights=False,
        target=0.94,
        on_validation=None,
        allowance=0.0,
        budget=None,
        other_targets=False,
        **gate,
    ):
        classes = ["gun", "knife"]
        on_validation = self.real(on_validation or model, "val-")
        candidate = Candidate(classes, NOTHING_SEEN, on_validation, self.on_test(model), allowance)
        if champion:
            found = self.on_test(champion)
            tables = {"val-p0": self.real(champion, "val-"), "p0": found.real, "t0": found.planted}
            champion = Champion(classes, NOTHING_SEEN, found.threshold, lambda each, _: tables[each.scans.path[0]])
            champion = replace(champion, same_weights=same_weights, other_targets=other_targets)
        threshold = PARAMS.threshold.model_copy(update={"target_tpr": target, "target_fpr": budget})
        params = PARAMS.model_copy(update={"gate": PARAMS.gate.model_copy(update=gate), "threshold": threshold})
        return judge(candidate, champion, self.val, self.test, params)
