"""What every format's reader yields: what a file says of a scan, or why it cannot be used."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from ...labels import clean_label
from ..folder import BadFile, Folder
from .vocabulary import says_benign, says_threat

MAX_LABEL_FILE_MB = 1
MAX_SET_FILE_MB = 200
MAX_BOXES_PER_SCAN = 1000
MAX_LABEL_LENGTH = 100
Xyxy = tuple[float, float, float, float]


@dataclass(frozen=True)
class LabelledBox:
    label: str
    xyxy: Xyxy
    # A list of flat x, y polygons, or the run lengths of COCO or CVAT.
    outline: Any = None
    # One box around several objects.
    is_crowd: bool = False


@dataclass(frozen=True)
class Annotation:
    source: PurePosixPath
    # Empty when the label file's scan is not in the folder.
    scans: list[PurePosixPath]
    name: str
    boxes: list[LabelledBox] = field(default_factory=list)
    in_fractions: bool = False
    declared_size: tuple[float, float] | None = None
    says_benign: bool = False
    broken: bool = False
    # Labels of threats that the file gives no box.
    unboxed: tuple[str, ...] = ()
    split: str | None = None
    # Whether the file says that these are a model's boxes.
    by_model: bool = False


@dataclass(frozen=True)
class Problem:
    path: str
    problem: str
    # Whether something that the user meant to give is lost; ingest then stops.
    unreadable: bool = False
    # Whether it is a label file that may speak of any scan of its set.
    doubts_its_set: bool = False


ReadResult = list[Annotation | Problem]


def unread_label_file(
    folder: Folder, path: PurePosixPath, cause: object, scans: list[PurePosixPath] | None = None
) -> ReadResult:
    """The file stops the run, and keeps its scans from counting as benign.

    Unless they are given, these are the scans with its name, or else every scan of its set.
    """
    own = folder.scans_named(path.stem, path) if scans is None else scans
    problem = Problem(str(path), str(cause), unreadable=True, doubts_its_set=scans is None and not own)
    return [problem, *(Annotation(path, [scan], scan.name, broken=True) for scan in own)]


def with_tags(annotation: Annotation, tags: Iterable[str]) -> ReadResult:
    """A tag or a point may name a threat, say that there is none, or be a remark such as `blurred`."""
    tags = sorted(set(tags) - {box.label for box in annotation.boxes})
    threats = [tag for tag in tags if says_threat(tag)]
    benign = [tag for tag in tags if says_benign(tag, beside_threats=True)]
    remarks = [tag for tag in tags if tag not in threats + benign]
    cause = f"has no box and names no known threat, so it is not used, and {annotation.name} is not benign"
    tagged = replace(
        annotation, unboxed=(*annotation.unboxed, *threats), says_benign=bool(benign), broken=bool(remarks)
    )
    return [tagged, *(Problem(str(annotation.source), f"the label {tag!r} {cause}") for tag in remarks)]


def parse_label(text: object, where: str) -> str:
    label = clean_label(str(text)) if isinstance(text, str | int) else ""
    if not label:
        raise BadFile(f"{where} has no class name")
    if len(label) > MAX_LABEL_LENGTH:
        raise BadFile(f"{where} has a class name of more than {MAX_LABEL_LENGTH} characters")
    return label


def parse_number(text: Any, where: str) -> float:
    try:
        number = float(text)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        hint = "; write decimals with a point" if "," in str(text) else ""
        raise BadFile(f"{where} is missing" if text is None else f"{where} is {str(text)[:40]!r}, not a number{hint}")
    return number


def parse_size(width: Any, height: Any, where: str) -> tuple[float, float] | None:
    """Some labelling tools write no size, or a size of 0."""
    across, down = (parse_number(side or 0, f"the size of {where}") for side in (width, height))
    return (across, down) if across > 0 and down > 0 else None


def parse_points(points: Iterable[Any], where: str) -> list[tuple[float, float]]:
    pairs = [[parse_number(value, f"a point of {where}") for value in point] for point in points]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise BadFile(f"the points of {where} are not pairs of x and y")
    return [(x, y) for x, y in pairs]


def check_box_count(count: int) -> None:
    if count > MAX_BOXES_PER_SCAN:
        raise BadFile(f"{count:,} boxes for one scan are more than the limit of {MAX_BOXES_PER_SCAN:,}")
