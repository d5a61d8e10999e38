"""What must hold of any set of scans, whatever it is compared with."""

from collections.abc import Collection, Iterator

import great_expectations.expectations as gxe
import numpy as np
import pandas as pd

from ..params.sections import ValidateParams
from ..scans.manifest import BENIGN, THREAT, Manifest
from .suites import Expect, Suite


def at_least(column: str, count: int, claim: str, stops: bool = True) -> Expect:
    """For a table with one row of counts."""
    return Expect(claim, gxe.ExpectColumnMinToBeBetween(column=column, min_value=count), stops=stops)


def box_suites(subject: str, manifest: Manifest, classes: list[str], params: ValidateParams) -> Iterator[Suite]:
    boxes = manifest.boxes.merge(manifest.scans[["path", "width", "height"]], on="path")
    if boxes.empty:
        return
    # The range checks pass over nulls, so a missing edge is made a failing number.
    outside = np.maximum.reduce([-boxes.x1, -boxes.y1, boxes.x2 - boxes.width, boxes.y2 - boxes.height])
    table = boxes[["path", "label"]].assign(
        outside_px=np.nan_to_num(outside, nan=np.inf).round(2),
        shorter_side_px=np.minimum(boxes.x2 - boxes.x1, boxes.y2 - boxes.y1).fillna(0).round(2),
    )
    yield Suite(
        subject,
        table,
        [
            Expect(
                f"only the classes {', '.join(classes)}",
                gxe.ExpectColumnValuesToBeInSet(column="label", value_set=classes),
            ),
            Expect("every box inside its scan", gxe.ExpectColumnValuesToBeBetween(column="outside_px", max_value=0)),
            Expect(
                f"every box at least {params.min_box_px:g} px wide and high (validation.min_box_px)",
                gxe.ExpectColumnValuesToBeBetween(column="shorter_side_px", min_value=params.min_box_px),
            ),
        ],
    )
    most = params.max_threats_per_scan
    yield Suite(
        subject,
        boxes.groupby("path").size().reset_index(name="threats"),
        [
            Expect(
                f"at most {most} threats in a scan (validation.max_threats_per_scan)",
                gxe.ExpectColumnValuesToBeBetween(column="threats", max_value=most),
            )
        ],
    )


def status_suite(subject: str, manifest: Manifest, stops: bool, whole: Manifest) -> Suite:
    """Boxes and benign scans are expected only if the `whole` data has some. The latter never stop the run."""
    counts = manifest.status_counts() | ({THREAT: len(manifest.boxed_threats().scans)} if whole.has_boxes else {})
    expects = [at_least(THREAT, 1, "at least 1 threat scan" + " with boxes" * whole.has_boxes, stops)]
    if (whole.scans.status == BENIGN).any():
        expects.append(at_least(BENIGN, 1, "at least 1 benign scan", stops=False))
    return Suite(subject, pd.DataFrame([counts]), expects)


def class_presence_suite(subject: str, manifest: Manifest, classes: list[str], bags: int) -> Suite:
    """A scarce class is a warning, never a stop."""
    if manifest.boxes.empty:
        seen = manifest.scans.explode("labels").groupby("labels").group.nunique()
    else:
        seen = manifest.boxes.merge(manifest.scans[["path", "group"]], on="path").groupby("label").group.nunique()
    return Suite(
        subject,
        pd.DataFrame([{label: int(seen.get(label, 0)) for label in classes}]),
        [at_least(label, bags, f"{label} in at least {bags} bag(s)", stops=False) for label in classes],
    )


def class_survival_suite(manifest: Manifest, accepted_classes: Collection[str]) -> Suite:
    counts = manifest.boxes.label.value_counts()
    return Suite(
        "all data",
        pd.DataFrame([{label: int(counts.get(label, 0)) for label in accepted_classes}]),
        [at_least(c, 1, f"boxes of {c}, as before (or take it out of classes.keep)") for c in accepted_classes],
    )


def leak_suite(manifest: Manifest, stops: bool) -> Suite:
    bags = manifest.scans.groupby("group").agg(path=("path", "first"), splits=("split", "nunique"))
    one_split = gxe.ExpectColumnValuesToBeBetween(column="splits", max_value=1)
    return Suite("all data", bags, [Expect("every bag in one split", one_split, stops=stops)])
