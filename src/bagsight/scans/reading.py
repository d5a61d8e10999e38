"""Read a data folder, in whatever formats it holds, into a manifest."""

import tempfile
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from ..cluster import map_scans
from ..errors import BagsightError, bullets
from ..parallel import batched
from ..params import clean_label
from ..progress import track
from .annotations import Annotation, Problem
from .cache import WorkCache
from .decoding import UnreadableImage, read_image_bytes
from .folder import PHOTO_FOLDER, Folder, folder_names, list_files
from .formats.coco import read_coco
from .formats.folder_names import read_class_folders, split_named, split_of
from .formats.mask_files import find_mask_files
from .formats.sixray import read_mislabelled_negatives
from .formats.split_lists import read_split_lists
from .formats.text_labels import read_text_labels
from .formats.voc import read_voc
from .labelling import Evidence, Labelling, label_scan
from .manifest import BENIGN, BOX_COLUMNS, PHOTO_COLUMNS, SCAN_COLUMNS, THREAT, UNLABELLED, Manifest, table
from .measuring import Measured, content_hash, measure_scans

READERS = (read_coco, read_voc, read_text_labels, read_mislabelled_negatives)
ROWS_AT_ONCE = 4096


@dataclass
class Survey:
    """All that a folder's names and label files say, before any image is opened."""

    evidence: dict[PurePosixPath, Evidence] = field(default_factory=dict)
    given_splits: dict[PurePosixPath, str | None] = field(default_factory=dict)
    photos: list[PurePosixPath] = field(default_factory=list)
    orphans: list[Annotation] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def label_counts(self) -> Counter[str]:
        said = self.evidence.values()
        boxes = (box.label for evidence in said for annotation in evidence.annotations for box in annotation.boxes)
        return Counter(boxes) + Counter(evidence.folder_class for evidence in said if evidence.folder_class)


@dataclass(frozen=True)
class Reading:
    manifest: Manifest
    problems: list[Problem]
    orphans: list[Annotation]
    decoded: int


def survey_folder(root: Path, in_batches: bool = False, sixray_subset: int | None = None) -> Survey:
    """With `in_batches`, each folder under `root` is a data set of its own."""
    survey = Survey()
    batches: dict[str, list[PurePosixPath]] = defaultdict(list)
    for path in list_files(root):
        if (printable := str(path).encode(errors="replace").decode()) != str(path):
            survey.problems.append(Problem(printable, "the file's name is not UTF-8; rename it", unreadable=True))
        else:
            batches[_batch_of(path, in_batches)].append(path)
    has_lists = [_survey_batch(Folder(root, files), sixray_subset, survey) for files in batches.values()]
    if sixray_subset and not any(has_lists):
        raise BagsightError(f"{root} has no lists for SIXray{sixray_subset}: ImageSet/{sixray_subset}/*.csv.")
    return survey


def _batch_of(path: PurePosixPath, in_batches: bool) -> str:
    return path.parts[0] if in_batches and len(path.parts) > 1 else ""


def _survey_batch(folder: Folder, sixray_subset: int | None, survey: Survey) -> bool:
    """Add the folder to the survey, and say whether it has lists."""
    evidence = {scan: Evidence() for scan in folder.scans}
    for finding in (finding for read in READERS for finding in read(folder)):
        if isinstance(finding, Problem):
            survey.problems.append(finding)
        elif len(finding.scans) == 1:
            evidence[finding.scans[0]].annotations.append(finding)
        elif finding.scans:
            cause = f"it could label any of {', '.join(map(str, finding.scans))}; give the scans different names"
            survey.problems.append(Problem(str(finding.source), cause, unreadable=True))
            for scan in finding.scans:
                evidence[scan].annotations.append(Annotation(finding.source, [scan], finding.name, broken=True))
        elif not finding.broken:
            survey.orphans.append(finding)
            survey.problems.append(Problem(str(finding.source), f"no scan named {finding.name} was found"))

    mask_files, mask_problems = find_mask_files(folder)
    classes = read_class_folders(folder, [scan for scan, said in evidence.items() if said.annotations])
    lists = read_split_lists(folder, sixray_subset)
    survey.problems += mask_problems + lists.problems
    survey.photos += folder.photos
    for scan, said in evidence.items():
        if sixray_subset and lists.splits and scan not in lists.splits:
            continue
        said.mask_files, said.folder_class = mask_files.get(scan, []), classes.get(scan)
        sources = [annotation.source for annotation in said.annotations]
        coco_splits = (split_named(source.stem) for source in sources if source.suffix.lower() == ".json")
        survey.evidence[scan] = said
        survey.given_splits[scan] = lists.splits.get(scan) or split_of([scan, *sources]) or next(coco_splits, None)
    return bool(lists.splits)


@contextmanager
def scratch_cache() -> Iterator[Path]:
    """For commands that have no workspace to keep a cache in."""
    with tempfile.TemporaryDirectory(prefix="bagsight-") as folder:
        yield Path(folder)


def read_folder(root: Path, cache_folder: Path, in_batches: bool = False, sixray_subset: int | None = None) -> Reading:
    survey = survey_folder(root, in_batches, sixray_subset)
    problems = list(survey.problems)
    scans, boxes = [table([], SCAN_COLUMNS)], [table([], BOX_COLUMNS)]
    with closing(WorkCache(cache_folder, "scans")) as cache:
        # The survey shrinks as the manifest grows.
        waiting, count = deque(survey.evidence), len(survey.evidence)
        measured = measure_scans(root, (waiting.popleft() for _ in range(count)), cache)
        jobs = ((scan, facts, survey.evidence.pop(scan)) for scan, facts in _readable(measured, problems))
        labelled = track(map_scans(partial(_label, root.resolve()), jobs), "Reading scans", count)
        # As dictionaries, rows take several times the room that they take in a table.
        for chunk in batched(labelled, ROWS_AT_ONCE):
            rows = [
                {**row, "batch": _batch_of(scan, in_batches), "given_split": survey.given_splits.pop(scan)}
                for scan, row, _ in chunk
            ]
            scans.append(table(rows, SCAN_COLUMNS))
            boxes.append(table([box for *_, labelling in chunk for box in labelling.boxes], BOX_COLUMNS))
            problems += [problem for *_, labelling in chunk for problem in labelling.problems]

    photos = _read_photos(root, survey.photos, problems)
    every_scan, every_box = (pd.concat(each, ignore_index=True) for each in (scans, boxes))
    manifest = Manifest(root, _without_contradictions(every_scan, problems), every_box, photos)
    return Reading(manifest, sorted(problems, key=lambda problem: problem.path), survey.orphans, cache.computed)


def _readable(measured: Iterable[Measured], problems: list[Problem]) -> Iterator[Measured]:
    for scan, facts in measured:
        if "error" in facts:
            problems.append(Problem(str(scan), facts["error"], unreadable=True))
        else:
            yield scan, facts


def _label(
    root: Path, job: tuple[PurePosixPath, dict[str, Any], Evidence]
) -> tuple[PurePosixPath, dict[str, Any], Labelling]:
    scan, facts, evidence = job
    labelling = label_scan(root, scan, facts["width"], facts["height"], evidence)
    row = facts | {key: getattr(labelling, key) for key in ("status", "labels", "boxed", "may_be_benign")}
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
    return BagsightError(f"{root} holds no scans: no JPEG, PNG, BMP or TIFF file outside Masks/ and Camera/.")
