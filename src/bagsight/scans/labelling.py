"""Settle one scan's status, boxes and masks from all that is said of it."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ..labels import class_name_for
from .boxes import XYXY, clip_boxes
from .folder import BadFile
from .formats.annotations import Annotation, LabelledBox, Problem
from .formats.folder_names import FolderSays
from .formats.mask_files import MaskFile
from .formats.sixray import has_negative_name, has_positive_name
from .manifest import BENIGN, THREAT, UNLABELLED
from .masks import ROUNDING_PX, encode_mask, fills_box, mask_xyxy, outline_to_mask, pair_by_overlap
from .model_labels import Box, same_boxes
from .pixels.decoding import UnreadableImage, decode_image, read_image_bytes

# Two objects that lie on each other differ by more than this at some edge.
SAME_BOX_PX = 0.51
NOT_IN_TRAINING = "the scan counts as a threat, but not in training or AP"


@dataclass(slots=True)
class LabelSources:
    annotations: list[Annotation] = field(default_factory=list)
    mask_files: list[MaskFile] = field(default_factory=list)
    folder: FolderSays = field(default_factory=FolderSays)
    # Each set of boxes that a model has given the scan.
    drafts: list[list[Box]] = field(default_factory=list)


@dataclass
class Labelling:
    status: str
    labels: list[str] = field(default_factory=list)
    boxes: list[dict[str, Any]] = field(default_factory=list)
    # Whether every threat in the scan has a usable box. Only such scans train, and count in AP.
    boxed: bool = False
    may_be_benign: bool = False
    problems: list[Problem] = field(default_factory=list)


def label_scan(root: Path, scan: PurePosixPath, width: int, height: int, label_sources: LabelSources) -> Labelling:
    annotations, folder = label_sources.annotations, label_sources.folder
    said = [annotation for annotation in annotations if annotation.boxes]
    unboxed = sorted({label for annotation in annotations for label in annotation.unboxed})
    if said or unboxed:
        result = _from_boxes(scan, width, height, said) if said else Labelling(THREAT)
        _attach_mask_files(root, result, label_sources.mask_files, width, height)
        if unboxed:
            result.labels, result.boxed = sorted({*result.labels, *unboxed}), False
            result.problems.append(Problem(str(scan), f"its {', '.join(unboxed)} has no box; {NOT_IN_TRAINING}"))
        if folder.benign and not any(problem.unreadable for problem in result.problems):
            cause = f"it is in a benign folder, but is labelled {', '.join(result.labels)}; the label counts"
            result.problems.append(Problem(str(scan), cause))
        return result
    if folder.label:
        return Labelling(THREAT, [folder.label])
    if any(annotation.broken for annotation in annotations):
        return Labelling(UNLABELLED)
    if label_sources.mask_files:
        return Labelling(UNLABELLED, problems=[Problem(str(scan), "it has a mask but no box, so it is unlabelled")])
    if folder.benign:
        return Labelling(BENIGN, boxed=True)
    # A converter writes an empty YOLO file for each of SIXray's P scans that has no box.
    if has_positive_name(scan):
        return Labelling(UNLABELLED, problems=[Problem(str(scan), "a P scan without a box: unlabelled, not benign")])
    # A labelling tool writes an empty YOLO file also where nobody has looked at what a model left without boxes.
    is_draft = [] in label_sources.drafts
    vouched = (each.says_benign and not (is_draft and each.source.suffix.lower() == ".txt") for each in annotations)
    if has_negative_name(scan) or any(vouched):
        return Labelling(BENIGN, boxed=True)
    return Labelling(UNLABELLED, may_be_benign=not folder.may_hold_threats)


def is_uncorrected(labelling: Labelling, label_sources: LabelSources) -> bool:
    """Whether the scan's labels are still a model's. A model gives boxes, and never a status without any."""
    if not labelling.boxes and labelling.status != UNLABELLED:
        return False
    boxes: list[Box] = [(box["label"], [box[edge] for edge in XYXY]) for box in labelling.boxes]
    by_model = any(annotation.by_model for annotation in label_sources.annotations)
    return by_model or any(same_boxes(boxes, draft) for draft in label_sources.drafts)


def _from_boxes(scan: PurePosixPath, width: int, height: int, said: list[Annotation]) -> Labelling:
    # Sets often come in two formats at once. The one with most masks speaks, if the others agree.
    chosen = max(said, key=lambda annotation: sum(bool(box.outline) for box in annotation.boxes))
    result = Labelling(THREAT, sorted({box.label for annotation in said for box in annotation.boxes}), boxed=True)

    def note(problem: str) -> None:
        result.problems.append(Problem(str(scan), problem))

    if fault := _wrong_frame(chosen, width, height) or _disagreement(chosen, said, width, height):
        return Labelling(THREAT, result.labels, problems=[Problem(str(scan), fault, unreadable=True)])

    for box, xyxy in zip(chosen.boxes, _in_pixels(chosen, width, height), strict=True):
        where = f"the {box.label} box ({', '.join(f'{edge:g}' for edge in xyxy)}) in {chosen.source}"
        inside = clip_boxes(xyxy, width, height)
        if fault := "a crowd (iscrowd), not one object" if box.is_crowd else _fault(xyxy, inside):
            result.boxed = False
            note(f"{where} is {fault}; {NOT_IN_TRAINING}")
            continue
        row = {"path": str(scan), "label": box.label, **dict(zip(XYXY, inside.round(3).tolist(), strict=True))}
        try:
            row["mask"] = _mask_of(box, inside, width, height, chosen.in_fractions)
        except BadFile as error:
            note(f"{where} is kept, but {error}")
        same = [other for other in result.boxes if all(abs(other[edge] - row[edge]) <= SAME_BOX_PX for edge in XYXY)]
        if copy := next((other for other in same if other["label"] == box.label), None):
            copy["mask"] = copy.get("mask") or row.get("mask")
            note(f"{where} is written twice, and counts once")
            continue
        if same:
            result.boxed = False
            note(f"{where} is also labelled {same[0]['label']}; until one label is removed, {NOT_IN_TRAINING}")
        if np.abs(inside - xyxy).max() > 0.01:
            note(f"{where} reaches out of the frame, and is clipped")
        result.boxes.append(row)
    return result


def _mask_of(box: LabelledBox, xyxy: np.ndarray, width: int, height: int, in_fractions: bool) -> str | None:
    mask = outline_to_mask(box.outline, width, height, in_fractions) if box.outline else None
    return None if mask is None or fills_box(mask, xyxy, width, height) else mask


def _wrong_frame(annotation: Annotation, width: int, height: int) -> str | None:
    if not annotation.in_fractions and all(max(box.xyxy) < 2 for box in annotation.boxes):
        return f"the boxes in {annotation.source} lie in the first pixel, so they are fractions; write them in pixels"
    across, down = annotation.declared_size or (width, height)
    if max(abs(across - width), abs(down - height)) <= 1:
        return None
    is_turned = (across, down) == (height, width)
    # Fractions hold at any size.
    if annotation.in_fractions and not is_turned:
        return None
    cause = "were the boxes drawn without its EXIF orientation?" if is_turned else "was it resized?"
    return f"{annotation.source} labels an image of {across:g} x {down:g}, but the scan is {width} x {height}; {cause}"


def _disagreement(chosen: Annotation, said: list[Annotation], width: int, height: int) -> str | None:
    other = next((other for other in said if other is not chosen and not _agree(chosen, other, width, height)), None)
    if other is None:
        return None
    who = f"two entries in {chosen.source}" if other.source == chosen.source else f"{chosen.source} and {other.source}"
    return f"{who} give it different boxes; remove the stale one"


def _in_pixels(annotation: Annotation, width: int, height: int) -> np.ndarray:
    xyxy = np.array([box.xyxy for box in annotation.boxes])
    return xyxy * [width, height, width, height] if annotation.in_fractions else xyxy


def _agree(first: Annotation, second: Annotation, width: int, height: int) -> bool:
    gaps = np.abs(_in_pixels(first, width, height)[:, None] - _in_pixels(second, width, height)[None]).max(axis=2)
    same = (gaps <= ROUNDING_PX) & np.array([[a.label == b.label for b in second.boxes] for a in first.boxes])
    return bool(same.any(axis=0).all() and same.any(axis=1).all())


def _fault(xyxy: np.ndarray, inside: np.ndarray) -> str | None:
    if (xyxy[2:] < xyxy[:2]).any():
        return "inverted"
    if (xyxy[2:] - xyxy[:2] < 1).any():
        return "empty"
    return "out of the frame" if (inside[2:] - inside[:2] < 1).any() else None


def _attach_mask_files(root: Path, result: Labelling, files: list[MaskFile], width: int, height: int) -> None:
    """A mask file's number is not its box's index, so masks find their boxes by overlap."""
    masks: dict[MaskFile, str] = {}
    for file in files:
        try:
            masks[file] = _read_mask_file(root / file.path, width, height)
        except UnreadableImage as error:
            result.problems.append(Problem(str(file.path), f"this mask is not used: {error}"))
    if not masks:
        return
    boxes = np.array([[box[edge] for edge in XYXY] for box in result.boxes]).reshape(-1, 4)
    alike = np.array([[file.class_name == class_name_for(box["label"]) for box in result.boxes] for file in masks])
    box_of = pair_by_overlap(np.array([mask_xyxy(counts, width, height) for counts in masks.values()]), boxes, alike)
    for index, (file, counts) in enumerate(masks.items()):
        if index in box_of:
            result.boxes[box_of[index]]["mask"] = counts
        else:
            result.problems.append(Problem(str(file.path), f"this mask is not used: it fits no {file.class_name} box"))


def _read_mask_file(path: Path, width: int, height: int) -> str:
    levels = decode_image(read_image_bytes(path)).max(axis=2)
    if levels.shape != (height, width):
        raise UnreadableImage(f"it is {levels.shape[1]} x {levels.shape[0]}, but its scan is {width} x {height}")
    if levels.min() == levels.max():
        raise UnreadableImage("it is all one colour")
    # Masks come as 0 and 1, and as 0 and 255.
    return encode_mask(levels > levels.max() / 2)
