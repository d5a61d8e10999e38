"""Make threat scans from benign training bags and sprites (section 4.4). Each scan has a seed of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ..parallel import map_in_threads
from ..params import SynthesisParams
from ..scans.boxes import XYXY
from ..scans.crop import find_crop, whiten
from ..scans.decoding import read_image
from ..scans.manifest import PHOTO_COLUMNS, THREAT, Manifest, table
from .count_sampler import sample_threats
from .placement import Bag
from .projection import project
from .sprites import matter_mask, turn

BAGS_TRIED = 12
ANGLES_TRIED = 6
SCAN_COLUMNS = {
    **dict.fromkeys(["path", "group", "status", "source", "background_hash"], "str"),
    **dict.fromkeys(["width", "height", "number"], "int32"),
    "seed": "int64",
    "boxed": "bool",
}
BOX_COLUMNS = {**dict.fromkeys(["path", "label", "source", "from_scan"], "str"), **dict.fromkeys(XYXY, "float64")}


@dataclass(frozen=True)
class _Order:
    number: int
    labels: tuple[str, ...]
    source: str


def synthesize(train: Manifest, sprites: pd.DataFrame, params: SynthesisParams, seed: int, out: Path) -> Manifest:
    """The sources share the scans evenly. A class that a source lacks takes its real cut-outs."""
    bags = [rows[["path", "hash"]].to_numpy() for _, rows in train.benign().scans.groupby("group")]
    stock = {key: rows.to_dict("records") for key, rows in sprites.groupby(["label", "source"])}
    boxes = train.boxed_threats().boxes
    contents = sample_threats(boxes[boxes.label.isin(sprites.label)], params.scans, np.random.default_rng(seed))
    orders = [_Order(n, labels, params.sources[n % len(params.sources)]) for n, labels in enumerate(contents)]
    (out / "scans").mkdir()

    def make(order: _Order) -> tuple[dict[str, Any], list[dict[str, Any]]] | None:
        rng = np.random.default_rng([seed, order.number])
        shelves = [stock.get((label, order.source)) or stock[label, "real"] for label in order.labels]
        chosen = [shelf[rng.integers(len(shelf))] for shelf in shelves]
        pixels = [read_image(Path(sprite["file"])) for sprite in chosen]
        for _ in range(BAGS_TRIED):
            bag = bags[rng.integers(len(bags))]
            background, background_hash = bag[rng.integers(len(bag))]
            if packed := pack(read_image(train.root / background), pixels, rng):
                break
        else:
            return None
        path = f"scans/{order.number:06}.jpg"
        Image.fromarray(packed[0]).save(out / path, quality=95)
        height, width = packed[0].shape[:2]
        scan = {"path": path, "group": path, "status": THREAT, "boxed": True, "width": width, "height": height}
        scan |= {"source": order.source, "background_hash": background_hash, "seed": seed, "number": order.number}
        return scan, [
            {**s, "path": path, **dict(zip(XYXY, b, strict=True))} for s, b in zip(chosen, packed[1], strict=True)
        ]

    made = [result for result in map_in_threads(make, orders, "Synthesizing scans") if result]
    scans, placed = [scan for scan, _ in made], [box for _, boxes in made for box in boxes]
    return Manifest(
        out, table(scans, SCAN_COLUMNS), table(placed, BOX_COLUMNS), table([], PHOTO_COLUMNS), train.simulated
    )


def pack(
    background: np.ndarray, sprites: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, list[tuple[int, int, int, int]]] | None:
    """The cropped background with every sprite in it, and their boxes. None if one does not fit."""
    whitened = whiten(background)
    x1, y1, x2, y2 = find_crop(whitened)
    scan, bag, boxes = background[y1:y2, x1:x2], Bag(whitened[y1:y2, x1:x2]), []
    for sprite in sprites:
        for _ in range(ANGLES_TRIED):
            turned = turn(
                np.ascontiguousarray(sprite[:: rng.choice([-1, 1])]), rng.uniform(0, 360), rng.uniform(0.9, 1.1)
            )
            if matter_mask(turned).any() and (place := bag.find_place(turned, rng)):
                break
        else:
            return None
        scan, box = project(scan, turned, *place)
        boxes.append(box)
    return scan, boxes
