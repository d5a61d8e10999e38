"""Read a data folder, in whatever formats it holds, into a manifest."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from ..cluster import map_scans
from ..errors import BagsightError, bullets
from ..labels import clean_label
from ..parallel import batched
from ..progress import track
from .conversions import converted_scans
from .folder import PHOTO_FOLDER, folder_names
from .formats.annotations import Annotation, Problem
from .labelling import Labelling, LabelSources, is_uncorrected, label_scan
from .manifest import (
    BENIGN,
    BOX_COLUMNS,
    MODEL_LABELLED,
    PHOTO_COLUMNS,
    SCAN_COLUMNS,
    THREAT,
    UNLABELLED,
    Manifest,
    table,
)
from .model_labels import read_records
from .pixels.decoding import UnreadableImage, read_image_bytes
from .pixels.measuring import Measured, content_hash, measure_scans, scan_cache
from .survey import batch_of, survey_folder

ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class DataSet:
    manifest: Manifest
    problems: list[Problem]
    orphans: list[Annotation]
    decoded: int
    label_counts: Counter[str]


def read_folder(
    root: Path,
    cache_folder: Path,
    in_batches: bool = False,
    sixray_subset: int | None = None,
    known_labels: Collection[str] = (),
    records: Iterable[Path] = (),
) -> DataSet:
    """`records` are those of models' boxes that are kept outside the folder."""
    survey = survey_folder(root, in_batches, sixray_subset, known_labels)
    drafts = read_records([*records, *map(root.joinpath, survey.records)])
    problems, label_counts = list(survey.problems), survey.label_counts()
    scans, boxes = [table([], SCAN_COLUMNS)], [table([], BOX_COLUMNS)]
    with closing(scan_cache(cache_folder)) as cache:
        # The survey shrinks as the manifest grows.
        waiting, count = deque(survey.label_sources), len(survey.label_sources)
        measured = measure_scans(root, (waiting.popleft() for _ in range(count)), cache)
        jobs = (
            (scan, facts, replace(survey.label_sources.pop(scan), drafts=drafts.get(facts["pixel_hash"], [])))
            for scan, facts in _readable(measured, problems)
        )
        labelled = track(map_scans(partial(_label, root.resolve()), jobs), "Reading scans", count)
        # As dictionaries, rows take several times the room that they take in a table.
        for chunk in batched(labelled, ROWS_AT_ONCE):
            rows = [
                {**row, "batch": batch_of(scan, in_batches), "given_split": survey.given_splits.pop(scan)}
                for scan, row, _ in chunk
            ]
            scans.append(table(rows, SCAN_COLUMNS))
            boxes.append(table([box for *_, labelling in chunk for box in labelling.boxes], BOX_COLUMNS))
            problems += [problem for *_, labelling in chunk for problem in labelling.problems]

    photos = _read_photos(root, survey.photos, problems)
    every_scan, every_box = (pd.concat(each, ignore_index=True) for each in (scans, boxes))
    problems += converted_scans(root, every_scan.path)
    manifest = Manifest(root, _without_contradictions(every_scan, problems), every_box, photos)
    return DataSet(
        manifest, sorted(problems, key=lambda problem: problem.path), survey.orphans, cache.computed, label_counts
    )


def _readable(measured: Iterable[Measured], problems: list[Problem]) -> Iterator[Measured]:
    for scan, facts in measured:
        if "error" in facts:
            problems.append(Problem(str(scan), facts["error"], unreadable=True))
        else:
            yield scan, facts


def _label(
    root: Path, job: tuple[PurePosixPath, dict[str, Any], LabelSources]
) -> tuple[PurePosixPath, dict[str, Any], Labelling]:
    scan, facts, label_sources = job
    labelling = label_scan(root, scan, facts["width"], facts["height"], label_sources)
    row = facts | {key: getattr(labelling, key) for key in ("status", "labels", "boxed", "may_be_benign")}
    row[MODEL_LABELLED] = is_uncorrected(labelling, label_sources)
    label_hash = content_hash(repr([list(box.values())[1:] for box in labelling.boxes]).encode())
    return scan, row | {"path": str(scan), "label_hash": label_hash}, labelling


def _without_contradictions(scans: pd.DataFrame, problems: list[Problem]) -> pd.DataFrame:
    """A copy of a threat scan is no negative, whatever its name or folder."""
    threat_copy = scans.pixel_hash.map(scans[scans.status == THREAT].groupby("pixel_hash").path.first())
    contradicted = threat_copy.notna() & (scans.status == BENIGN)
    for path, copy in zip(scans.path[contradicted], threat_copy[contradicted], strict=True):
        problems.append(Problem(path, f"it is the same image as the threat scan {copy}, so it is not benign"))
    return scans.assign(
        status=scans.status.mask(contradicted, UNLABELLED),
        boxed=scans.boxed & ~contradicted,
        may_be_benign=scans.may_be_benign & threat_copy.isna(),
    )


def benign_twins_of_threats(scans: pd.DataFrame) -> list[Problem]:
    """They stay benign, as a bag is often scanned with its threat and again without. `scans` have their groups."""
    twin = scans.group.map(scans[scans.status == THREAT].groupby("group").path.first())
    doubtful = twin.notna() & (scans.status == BENIGN)
    cause = "it counts as benign, but shows the same bag as the threat scan {}; check that the threat was taken out"
    return [
        Problem(path, cause.format(other)) for path, other in zip(scans.path[doubtful], twin[doubtful], strict=True)
    ]


def _read_photos(root: Path, paths: list[PurePosixPath], problems: list[Problem]) -> pd.DataFrame:
    rows = []
    for path in paths:
        folders = folder_names(path)
        label = clean_label(folders[folders.index(PHOTO_FOLDER) + 1])
        try:
            rows.append({"path": str(path), "label": label, "hash": content_hash(read_image_bytes(root / path))})
        except UnreadableImage as error:
            problems.append(Problem(str(path), f"this photo is not used: {error}"))
    return table(rows, PHOTO_COLUMNS)


def problem_table(problems: list[Problem]) -> pd.DataFrame:
    return pd.DataFrame([(problem.path, problem.problem) for problem in problems], columns=["path", "problem"])


def refuse_unreadable(root: Path, problems: list[Problem], way_out: str) -> None:
    if lost := [f"{root / problem.path}: {problem.problem}" for problem in problems if problem.unreadable]:
        raise BagsightError(f"Some files cannot be read ({len(lost):,}):\n{bullets(lost)}\n{way_out}")


def no_scans_error(root: Path) -> BagsightError:
    return BagsightError(f"{root} holds no scans: no image of a format that is read, outside Masks/ and Camera/.")
