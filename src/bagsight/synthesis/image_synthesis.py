"""Make threat scans from benign training bags and sprites (section 4.4). Each scan has a seed of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ..cluster import map_scans
from ..params import SynthesisParams
from ..progress import track
from ..scans.boxes import XYXY
from ..scans.decoding import read_image
from ..scans.manifest import PHOTO_COLUMNS, THREAT, Manifest, table
from ..scans.masks import encode_mask, mask_xyxy
from .colour_table import ColourTable
from .count_sampler import SAMPLERS
from .packing import Packing, Placed
from .sprites import read_pixels
from .stock import Row, Stock

BAGS_TRIED = 12
SCAN_COLUMNS = {
    **dict.fromkeys(["path", "group", "status", "source", "background", "background_hash"], "str"),
    **dict.fromkeys(["width", "height", "number"], "int32"),
    "seed": "int64",
    "boxed": "bool",
    "harmless_from": "object",
}
BOX_COLUMNS = {
    **dict.fromkeys(["path", "label", "mask", "source", "sprite", "from_scan", "from_photo"], "str"),
    **dict.fromkeys(XYXY, "float64"),
}
Made = tuple[dict[str, Any], list[dict[str, Any]]]


@dataclass(frozen=True)
class Materials:
    train: Manifest
    threats: pd.DataFrame
    harmless: pd.DataFrame
    colours: ColourTable


def synthesize(materials: Materials, params: SynthesisParams, seed: int, out: Path) -> Manifest:
    boxes, rng = materials.train.boxed_threats().boxes, np.random.default_rng(seed)
    stock = Stock(materials.threats, params.sources, boxes)
    contents = SAMPLERS[params.sampler](boxes[boxes.label.isin(stock.classes)], params.scans, rng)
    sources = stock.deal_sources(len(contents), rng)
    maker = _Maker(materials, stock, params.harmless_per_scan, seed, out)
    (out / "scans").mkdir()

    jobs = zip(range(len(contents)), contents, sources, strict=True)
    results = track(map_scans(maker.make, jobs), "Synthesizing scans", len(contents))
    made = [result for result in results if result]
    scans, placed = [scan for scan, _ in made], [box for _, boxes in made for box in boxes]
    tables = table(scans, SCAN_COLUMNS), table(placed, BOX_COLUMNS), table([], PHOTO_COLUMNS)
    return Manifest(out, *tables, materials.train.simulated)


class _Maker:
    def __init__(self, materials: Materials, stock: Stock, harmless_per_scan: float, seed: int, out: Path) -> None:
        self.colours, self.stock, self.seed = materials.colours, stock, seed
        # A worker on another machine has another working directory.
        self.root, self.out, self.home = materials.train.root.resolve(), out.resolve(), Path.cwd()
        benign = materials.train.benign().scans.sort_values("hash")
        self.scans, self.bags = (
            benign[["path", "hash"]].to_numpy(),
            list(benign.groupby("group", sort=False).indices.values()),
        )
        self.harmless = materials.harmless.to_dict("records")
        self.harmless_per_scan = harmless_per_scan if self.harmless else 0

    def make(self, job: tuple[int, tuple[str, ...], str]) -> Made | None:
        """None if the threats fit in none of the bags tried."""
        number, labels, source = job
        rng = np.random.default_rng([self.seed, number])
        picks = [self.stock.pick(label, source, rng) for label in labels]
        sprites = [(read_pixels(self.home / row["file"]), zoom) for row, zoom in picks]
        for _ in range(BAGS_TRIED):
            bag = self.bags[rng.integers(len(self.bags))]
            background, background_hash = self.scans[bag[rng.integers(len(bag))]]
            packing = Packing(read_image(self.root / background))
            threats = [placed for sprite, zoom in sprites if (placed := packing.place(sprite, zoom, rng))]
            if len(threats) == len(sprites):
                break
        else:
            return None
        harmless = self._place_harmless(packing, rng)
        pixels, masks = packing.scan_with([*threats, *(placed for _, placed in harmless)], self.colours, rng)

        path, (height, width) = f"scans/{number:06}.jpg", pixels.shape[:2]
        Image.fromarray(pixels).save(self.out / path, quality=95)
        scan = {"path": path, "group": path, "status": THREAT, "boxed": True, "width": width, "height": height}
        scan |= {"source": source, "background": background, "background_hash": background_hash}
        scan |= {"seed": self.seed, "number": number, "harmless_from": [row["from_scan"] for row, _ in harmless]}
        return scan, [_box(path, row, mask) for (row, _), mask in zip(picks, masks, strict=False)]

    def _place_harmless(self, packing: Packing, rng: np.random.Generator) -> list[tuple[Row, Placed]]:
        rows = [self.harmless[rng.integers(len(self.harmless))] for _ in range(rng.poisson(self.harmless_per_scan))]
        tried = [(row, packing.place(read_pixels(self.home / row["file"]), rng.uniform(0.9, 1.3), rng)) for row in rows]
        return [(row, placed) for row, placed in tried if placed]


def _box(path: str, sprite: Row, mask: np.ndarray) -> dict[str, Any]:
    counts = encode_mask(mask)
    origin = {key: sprite[key] for key in ("label", "source", "from_scan", "from_photo")}
    xyxy = dict(zip(XYXY, mask_xyxy(counts, *mask.shape[::-1]), strict=True))
    return {"path": path, "mask": counts, "sprite": sprite["file"], **origin, **xyxy}
