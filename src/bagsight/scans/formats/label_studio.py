"""Label Studio's JSON and JSON-MIN exports: tasks whose regions are given in per cent of the image."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from ..folder import BadFile, Folder, fold, is_image
from .annotations import (
    Annotation,
    LabelledBox,
    ReadResult,
    check_box_count,
    parse_label,
    parse_number,
    parse_points,
    parse_size,
    with_tags,
)
from .shapes import ellipse, outlined, turned_box

MODEL_VERSION = "bagsight"
_LABEL_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "brushlabels", "keypointlabels", "labels")
# An upload lies in its project's folder, with eight random digits before its name.
_UPLOAD = re.compile(r".*upload/\d+/(?:[0-9a-f]{8}-)?(.*)")


def is_label_studio(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    if not isinstance(first, dict):
        return False
    is_task = isinstance(first.get("data"), dict) and bool({"annotations", "completions"} & set(first))
    predictions = first.get("predictions") if isinstance(first.get("data"), dict) else None
    return is_task or (isinstance(predictions, list) and bool(_predicted_by_bagsight(first))) or _is_minimal(first)


def _is_minimal(task: dict[str, Any]) -> bool:
    return "annotation_id" in task and "annotator" in task


def read_label_studio(folder: Folder, path: PurePosixPath, document: Any) -> ReadResult:
    @cache
    def names_as_uploaded() -> dict[str, str]:
        return {
            re.sub(r"[^-\w.]", "", fold(scan.name).replace(" ", "_")): scan.name for scan in folder.scans_of_set(path)
        }

    results: ReadResult = []
    for number, task in enumerate(document if isinstance(document, list) else [document], start=1):
        where = f"task {task.get('id', number)}"
        given = _image_of(task.get("data", task), where)
        names = [PurePosixPath(given).name, upload[1]] if (upload := _UPLOAD.fullmatch(given)) else [given]
        name = next((name for name in names if folder.namesakes(name, path)), None)
        name = name or names_as_uploaded().get(fold(names[-1]), names[-1])
        submitted, predicted = _submitted(task), _predicted_by_bagsight(task)
        scan = Annotation(path, folder.scans_named(name, path), name, by_model=bool(predicted and not submitted))
        for regions in submitted or predicted[-1:] or [[]]:
            results += _read_regions(scan, regions, where)
    return results


def _image_of(data: dict[str, Any], where: str) -> str:
    """The field's name is the user's choice. Its value is a URL, which for local storage ends in ?d=PATH."""
    urls = (value for value in data.values() if isinstance(value, str))
    paths = {unquote(url.partition("?d=")[2] or url.partition("?")[0]).strip() for url in urls}
    images = {PurePosixPath(path).name: path for path in sorted(paths, key=len) if is_image(PurePosixPath(path))}
    if len(images) != 1:
        raise BadFile(f"{where} names {len(images)} images; export tasks that show one image each")
    return images.popitem()[1]


def _submitted(task: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """The regions of each annotator. Predictions, drafts and skipped tasks are no labels."""
    if "data" not in task:
        regions = [each for field in task.values() if isinstance(field, list) for each in field]
        choices = [task["choice"]] if isinstance(task.get("choice"), str) else []
        return [
            [*({**each, "value": each} for each in regions if isinstance(each, dict)), {"value": {"choices": choices}}]
        ]
    done = [each for each in task.get("annotations") or task.get("completions") or [] if not each.get("was_cancelled")]
    return [each["result"] for each in [each for each in done if each.get("ground_truth")] or done]


def _predicted_by_bagsight(task: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """What `prelabel` wrote. An export may give a prediction as its id alone."""
    predictions = [each for each in task.get("predictions") or [] if isinstance(each, dict)]
    return [each["result"] for each in predictions if each.get("model_version") == MODEL_VERSION]


def _read_regions(scan: Annotation, results: list[dict[str, Any]], where: str) -> ReadResult:
    # A region's shape and its label may come as two results with one id.
    regions: dict[object, dict[str, Any]] = defaultdict(dict)
    size = None
    for number, result in enumerate(results):
        if result.get("type") != "relation":
            regions[result.get("id") or number].update(result["value"])
            size = parse_size(result.get("original_width"), result.get("original_height"), where) or size
    check_box_count(len(regions))
    boxes, unboxed, tags = [], [], []
    for region in regions.values():
        names = next((region[key] for key in _LABEL_KEYS if region.get(key)), None)
        has_area = bool({"height", "points", "radiusX"} & set(region))
        names = names or region.get("choices") or ([None] if has_area else [])
        if not isinstance(names, list):
            raise BadFile(f"the labels of a region of {where} are not a list")
        labels = [parse_label(name, f"a region of {where}") for name in names]
        if has_area:
            boxes += [_read_shape(label, region, size, where) for label in labels]
        elif "rle" in region:
            unboxed += labels
        else:
            tags += labels
    found = replace(scan, boxes=boxes, in_fractions=True, declared_size=size, unboxed=tuple(unboxed))
    return with_tags(found, tags)


def _read_shape(label: str, region: dict[str, Any], size: tuple[float, float] | None, where: str) -> LabelledBox:
    """In fractions of the image."""
    if "points" in region:
        return outlined(label, [(x / 100, y / 100) for x, y in parse_points(region["points"], where)])
    degrees = parse_number(region.get("rotation") or 0, f"the rotation in {where}")
    if degrees and not size:
        raise BadFile(f"{where} has a turned region, but no original_width and original_height to turn it by")
    # A turn keeps lengths in pixels, and not in per cent of two unequal sides.
    width, height = size or (1, 1)
    keys = ("x", "y", "radiusX", "radiusY") if "radiusX" in region else ("x", "y", "width", "height")
    x, y, across, down = (
        parse_number(region[key], f"{key} in {where}") / 100 * side
        for key, side in zip(keys, (width, height) * 2, strict=True)
    )
    if "radiusX" in region:
        return outlined(label, [(u / width, v / height) for u, v in ellipse((x, y), (across, down), degrees)])
    x1, y1, x2, y2 = turned_box((x, y, x + across, y + down), degrees, pivot=(x, y))
    return LabelledBox(label, (x1 / width, y1 / height, x2 / width, y2 / height))
