"""Compare a sample of scans with a reference, with a tolerance that follows the number of bags on both sides."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
from scipy.stats import chi2

from ..evaluation.statistics.intervals import effective_size
from ..params.sections import ValidateParams
from ..scans.boxes import XYXY, diagonals
from ..scans.manifest import BENIGN, THREAT, Manifest
from .suites import Expect, Suite

COMMON_SHARE = 0.1
SIZE_EDGES = [0, 0.5, 0.8, 1.25, 2, np.inf]
SIZE_NAMES = ["under 0.5x", "0.5-0.8x", "0.8-1.25x", "1.25-2x", "over 2x"]


@dataclass(frozen=True)
class Comparison:
    subject: str
    sample: Manifest
    reference_name: str
    reference: Manifest
    params: ValidateParams
    unit: str = "bags"

    def count_suites(self) -> Iterator[Suite]:
        """The distributions of the paper's figures 1, 3 and 4."""
        ours, theirs = _boxes(self.sample), _boxes(self.reference)
        shared = sorted(set(ours.label) & set(theirs.label))
        # An absent class has a warning of its own. What follows from its absence must not stop the run.
        lacking = ~theirs.label.isin(shared)
        lacks_common_class = lacking.mean() > COMMON_SHARE
        references = [theirs]
        if lacks_common_class and len(without := theirs[~theirs.path.isin(theirs.path[lacking])]):
            references.append(without)
        nearest = min(references, key=lambda boxes: abs(_threats_a_scan(boxes) - _threats_a_scan(ours)))
        yield from self._alike("threats per scan", _counts(ours, 4), _counts(nearest, 4), ["1", "2", "3", "4+"])
        for label in shared:
            our_counts, their_counts = (_counts(boxes[boxes.label == label], 3) for boxes in (ours, theirs))
            what = f"instances of {label} per scan"
            yield from self._alike(what, our_counts, their_counts, ["1", "2", "3+"], stops=not lacks_common_class)
        our_labels, their_labels = (
            boxes[boxes.label.isin(shared)].rename(columns={"label": "value"}) for boxes in (ours, theirs)
        )
        yield from self._alike("class shares", our_labels, their_labels, shared)

    def size_suites(self) -> Iterator[Suite]:
        ours, theirs = _boxes(self.sample), _boxes(self.reference)
        usual = theirs.groupby("label").diagonal.median()

        def sizes(boxes: pd.DataFrame) -> pd.DataFrame:
            known = boxes[boxes.label.isin(usual.index)]
            relative = known.diagonal / known.label.map(usual).astype(float)
            return known.assign(value=pd.cut(relative, SIZE_EDGES, labels=SIZE_NAMES).astype(str))

        yield from self._alike("box sizes, against each class's median", sizes(ours), sizes(theirs), SIZE_NAMES)

    def benign_ratio_suites(self) -> Iterator[Suite]:
        """Only a warning: collecting a load of benign scans, or of staged threats, is ordinary."""
        ours, theirs = (each.scans.rename(columns={"status": "value"}) for each in (self.sample, self.reference))
        if ours.value.nunique() > 1:
            yield from self._alike("shares of threat and benign scans", ours, theirs, [THREAT, BENIGN], stops=False)

    def _alike(
        self, what: str, ours: pd.DataFrame, theirs: pd.DataFrame, values: list[str], stops: bool = True
    ) -> Iterator[Suite]:
        if ours.empty or theirs.empty or len(values) < 2:
            return
        our_size, their_size = effective_size(ours.group), effective_size(theirs.group)
        # Half an observation for each value keeps the divergence finite where the reference has none.
        weights = _shares(theirs, values) * their_size + 0.5
        # By chance alone, 2 n KL follows a chi-squared law: the G-test.
        chance = chi2.isf(self.params.significance, len(values) - 1) * (1 / our_size + 1 / their_size) / 2
        expectation = gxe.ExpectColumnKLDivergenceToBeLessThan(
            column="value",
            partition_object={"values": values, "weights": (weights / weights.sum()).tolist()},
            threshold=float(chance + self.params.tolerance),
        )
        claim = f"{what} as in {self.reference_name} ({_spell(theirs, values)})"
        seen = f"{_spell(ours, values)}, in {ours.group.nunique():,} {self.unit}"
        yield Suite(self.subject, ours[["value"]], [Expect(claim, expectation, seen, stops)])


def unless_accepted(name: str, suites: Iterable[Suite], params: ValidateParams) -> Iterator[Suite]:
    """The differences of what validation.accept names only warn."""
    for suite in suites:
        yield replace(suite, expects=[replace(e, stops=e.stops and name not in params.accept) for e in suite.expects])


def _boxes(manifest: Manifest) -> pd.DataFrame:
    threats = manifest.boxed_threats()
    # Boxes that say for themselves which of them are alike keep their groups.
    boxes = (
        threats.boxes if "group" in threats.boxes else threats.boxes.merge(threats.scans[["path", "group"]], on="path")
    )
    return boxes.assign(diagonal=diagonals(boxes[XYXY]))


def _threats_a_scan(boxes: pd.DataFrame) -> float:
    return len(boxes) / max(boxes.path.nunique(), 1)


def _counts(boxes: pd.DataFrame, most: int) -> pd.DataFrame:
    counts = boxes.groupby(["path", "group"]).size().reset_index(name="count")
    return counts.assign(value=[str(count) if count < most else f"{most}+" for count in counts["count"]])


def _shares(rows: pd.DataFrame, values: list[str]) -> pd.Series:
    return rows.value.value_counts(normalize=True).reindex(values, fill_value=0.0)


def _spell(rows: pd.DataFrame, values: list[str]) -> str:
    return ", ".join(f"{value}: {share:.0%}" for value, share in _shares(rows, values).items())
