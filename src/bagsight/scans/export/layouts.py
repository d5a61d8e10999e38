"""Where each format keeps its images, and its label files."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pycocotools import mask as rle
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from ..formats.voc import voc_document
from ..manifest import SPLITS
from ..masks import as_coco
from .scans import ExportedBox, ExportedScan, write_file, write_mask_files


@dataclass(frozen=True)
class Layout:
    image_folder: str  # may hold {split}
    write_labels: Callable[[list[ExportedScan], list[str], Path], None]
    # Its readers add .jpg to each word of a list of names.
    plain_jpeg: bool = False


def write_coco(scans: list[ExportedScan], classes: list[str], out: Path, splits: Sequence[str] = SPLITS) -> None:
    for split in splits:
        images, annotations = [], list[dict[str, Any]]()
        for image_id, scan in enumerate((scan for scan in scans if scan.split == split), start=1):
            images.append({"id": image_id, "file_name": str(scan.name), "width": scan.width, "height": scan.height})
            for box in scan.boxes:
                ids = {"id": len(annotations) + 1, "image_id": image_id, "category_id": classes.index(box.label) + 1}
                annotations.append(ids | _coco_geometry(box, scan))
        document = {
            "info": {"description": f"The {split} split, exported by bagsight"},
            "licenses": [],
            "categories": [{"id": number, "name": name} for number, name in enumerate(classes, start=1)],
            "images": images,
            "annotations": annotations,
        }
        write_file(out / "annotations" / f"instances_{split}.json", json.dumps(document).encode())


def _coco_geometry(box: ExportedBox, scan: ExportedScan) -> dict[str, Any]:
    x1, y1, x2, y2 = box.xyxy
    mask = as_coco(box.mask, scan.width, scan.height) if box.mask else None
    return {
        "bbox": [x1, y1, round(x2 - x1, 3), round(y2 - y1, 3)],
        "area": float(rle.area(mask)) if mask else round((x2 - x1) * (y2 - y1), 3),
        "segmentation": mask or [],
        "iscrowd": 0,
    }


def write_yolo(scans: list[ExportedScan], classes: list[str], out: Path, splits: Sequence[str] = SPLITS) -> None:
    # An empty file would say that the scan is benign.
    for scan in (scan for scan in scans if scan.boxes or scan.is_benign):
        lines = []
        for box in scan.boxes:
            x1, y1, x2, y2 = box.xyxy
            values = (
                (x1 + x2) / 2 / scan.width,
                (y1 + y2) / 2 / scan.height,
                (x2 - x1) / scan.width,
                (y2 - y1) / scan.height,
            )
            lines.append(f"{classes.index(box.label)} {' '.join(f'{value:.8f}' for value in values)}\n")
        write_file(out / "labels" / scan.split / scan.name.with_suffix(".txt"), "".join(lines).encode())
        write_mask_files(scan, out)
    # YOLO's trainers read YAML 1.1, where a class named `no` must be quoted.
    names = [DoubleQuotedScalarString(name) for name in classes]
    YAML().dump({**{split: f"images/{split}" for split in splits}, "names": names}, out / "data.yaml")


def _write_voc(scans: list[ExportedScan], classes: list[str], out: Path) -> None:
    for scan in scans:
        boxes = [(box.label, box.xyxy) for box in scan.boxes]
        document = voc_document(str(scan.name), scan.width, scan.height, boxes, as_challenge=True)
        write_file(out / "Annotations" / scan.name.with_suffix(".xml"), document)
        write_mask_files(scan, out)
    for split in SPLITS:
        names = "".join(f"{scan.name.with_suffix('')}\n" for scan in scans if scan.split == split)
        write_file(out / "ImageSets" / "Main" / f"{split}.txt", names.encode())


LAYOUTS = {
    "coco": Layout("{split}", write_coco),
    "yolo": Layout("images/{split}", write_yolo),
    "voc": Layout("JPEGImages", _write_voc, plain_jpeg=True),
}
