"""Layouts that labelling tools import. All scans are in one split."""

import json
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..formats.label_files import LABELLING_CONFIG
from ..formats.label_studio import MODEL_VERSION
from .layouts import Layout, write_coco, write_yolo
from .scans import ExportedBox, ExportedScan, write_file

SPLIT = "train"


def _write_xml(root: Element, path: Path) -> None:
    indent(root)
    write_file(path, tostring(root, "utf-8") + b"\n")


def _write_cvat(scans: list[ExportedScan], classes: list[str], out: Path) -> None:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    labels = SubElement(SubElement(SubElement(root, "meta"), "task"), "labels")
    for name in classes:
        SubElement(SubElement(labels, "label"), "name").text = name
    for number, scan in enumerate(scans):
        size = {"width": str(scan.width), "height": str(scan.height)}
        image = SubElement(root, "image", {"id": str(number), "name": str(scan.name), **size})
        for box in scan.boxes:
            corners = dict(zip(("xtl", "ytl", "xbr", "ybr"), map(str, box.xyxy), strict=True))
            SubElement(image, "box", {"label": box.label, "source": "auto", "occluded": "0", **corners})
    _write_xml(root, out / "annotations.xml")


def _write_label_studio(scans: list[ExportedScan], classes: list[str], out: Path) -> None:
    tasks = [
        {
            "data": {"image": f"/data/local-files/?d=images/{quote(str(scan.name))}"},
            "predictions": [
                {"model_version": MODEL_VERSION, "result": [_region(*each, scan) for each in enumerate(scan.boxes)]}
            ],
        }
        for scan in scans
    ]
    write_file(out / "tasks.json", json.dumps(tasks).encode())
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image", zoom="true")
    labels = SubElement(view, "RectangleLabels", name="label", toName="image")
    for name in classes:
        SubElement(labels, "Label", value=name)
    SubElement(SubElement(view, "Choices", name="status", toName="image"), "Choice", value="benign")
    _write_xml(view, out / LABELLING_CONFIG)


def _region(number: int, box: ExportedBox, scan: ExportedScan) -> dict[str, Any]:
    x1, y1, x2, y2 = (100 * edge / side for edge, side in zip(box.xyxy, (scan.width, scan.height) * 2, strict=True))
    value = {"x": x1, "y": y1, "width": x2 - x1, "height": y2 - y1, "rotation": 0, "rectanglelabels": [box.label]}
    return {
        "id": f"box{number}",
        "type": "rectanglelabels",
        "from_name": "label",
        "to_name": "image",
        "original_width": scan.width,
        "original_height": scan.height,
        "value": value,
    }


LABELLING_LAYOUTS = {
    "coco": Layout("images/{split}", partial(write_coco, splits=[SPLIT])),
    "yolo": Layout("images/{split}", partial(write_yolo, splits=[SPLIT])),
    "cvat": Layout("images", _write_cvat),
    "label-studio": Layout("images", _write_label_studio),
}
