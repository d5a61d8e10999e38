"""The manifest: every scan, box and photo of a data set as Parquet tables. docs/stored-files.md has the columns."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..files import read_json, write_json
from .boxes import XYXY
from .pixels.palette import unpack_shares

MANIFEST_FORMAT = 1
THREAT, BENIGN, UNLABELLED = "threat", "benign", "unlabelled"
SPLITS = ("train", "val", "test")
COLOUR_SAMPLE = 5000
ROW_GROUP = 16384

# A column of `scans`: x1, y1, x2 and y2 of each object whose label is in classes.ignore, in one list, or None.
IGNORED = "ignored"
# A column of `scans`: whether a model labelled the scan, and no person has corrected that.
MODEL_LABELLED = "model_labelled"
CROP_COLUMNS = ["crop_x1", "crop_y1", "crop_x2", "crop_y2"]
SCAN_COLUMNS = {
    **dict.fromkeys(["path", "batch", "status", "hash", "pixel_hash", "label_hash", "given_split"], "str"),
    **dict.fromkeys(["width", "height", *CROP_COLUMNS], "int32"),
    "labels": "object",
    "boxed": "bool",
    "may_be_benign": "bool",
    MODEL_LABELLED: "bool",
    "background": "float32",
    "colours": "object",
}
BOX_COLUMNS = {"path": "str", "label": "str", **dict.fromkeys(XYXY, "float64"), "mask": "str"}
PHOTO_COLUMNS = {"path": "str", "label": "str", "hash": "str"}


def table(rows: list[dict], columns: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


@dataclass(frozen=True)
class Manifest:
    """`scans` gains `group` and `split` as it passes those stages. Paths are relative to `root`."""

    root: Path
    scans: pd.DataFrame
    boxes: pd.DataFrame
    photos: pd.DataFrame
    simulated: bool = False

    def where(self, chosen: pd.Series) -> "Manifest":
        scans = self.scans[chosen].reset_index(drop=True)
        return replace(self, scans=scans, boxes=self.boxes[self.boxes.path.isin(scans.path)].reset_index(drop=True))

    def of_split(self, split: str) -> "Manifest":
        return self.where(self.scans.split == split)

    def boxed_threats(self) -> "Manifest":
        return self.where((self.scans.status == THREAT) & self.scans.boxed)

    @property
    def has_boxes(self) -> bool:
        return bool(((self.scans.status == THREAT) & self.scans.boxed).any())

    @property
    def model_labelled(self) -> pd.Series:
        # Manifests of earlier releases lack the column.
        return self.scans.get(MODEL_LABELLED, pd.Series(False, self.scans.index))

    def with_found_boxes(self, found: pd.DataFrame) -> "Manifest":
        given = self.scans.path.isin(found.path)
        scans = self.scans.assign(boxed=self.scans.boxed | given, **{MODEL_LABELLED: self.model_labelled | given})
        boxes = pd.concat([self.boxes, found.reindex(columns=list(BOX_COLUMNS)).astype(BOX_COLUMNS)], ignore_index=True)
        return replace(self, scans=scans, boxes=boxes)

    def benign(self) -> "Manifest":
        return self.where(self.scans.status == BENIGN)

    def occupied(self) -> dict[str, np.ndarray]:
        """By path, the boxes of a scan's threats and ignored objects. Outside them, a boxed scan is free of threats."""
        xyxy, rows_of = self.boxes[XYXY].to_numpy(float), self.boxes.groupby("path").indices
        return {path: np.vstack([xyxy[rows_of.get(path, [])], each]) for path, each in self.ignored().items()}

    def ignored(self) -> dict[str, np.ndarray]:
        # Manifests of earlier releases lack the column.
        listed = self.scans.set_index("path")[IGNORED].dropna().to_dict() if IGNORED in self.scans else {}
        return {path: np.reshape(listed.get(path, []), (-1, 4)) for path in self.scans.path}

    def status_counts(self) -> dict[str, int]:
        return {status: int((self.scans.status == status).sum()) for status in (THREAT, BENIGN, UNLABELLED)}

    def colours(self, rows: slice = slice(None)) -> np.ndarray:
        return unpack_shares(self.scans.colours.iloc[rows].tolist())

    def sample_colours(self) -> np.ndarray:
        return self.colours(slice(None, None, len(self.scans) // COLOUR_SAMPLE + 1))

    def data_hash(self) -> str:
        """Changes with any scan, box, mask or photo, and not with their names."""
        boxes = self.boxes.merge(self.scans[["path", "hash"]], on="path").drop(columns="path")
        digest = hashlib.sha256()
        for part in (self.scans[["hash", "status"]], boxes, self.photos[["hash", "label"]]):
            digest.update(np.sort(pd.util.hash_pandas_object(part, index=False).to_numpy()).tobytes())
        return digest.hexdigest()[:16]

    def save(self, folder: Path) -> None:
        for name in ("scans", "boxes", "photos"):
            getattr(self, name).to_parquet(
                folder / f"{name}.parquet", index=False, compression="zstd", row_group_size=ROW_GROUP
            )
        write_json(folder / "manifest.json", {"format": MANIFEST_FORMAT, "simulated": self.simulated})


def empty_manifest(root: Path, scan_columns: dict[str, str], box_columns: dict[str, str], simulated: bool) -> Manifest:
    return Manifest(root, table([], scan_columns), table([], box_columns), table([], PHOTO_COLUMNS), simulated)


def load_manifest(folder: Path, root: Path) -> Manifest:
    header = read_json(folder / "manifest.json", MANIFEST_FORMAT)
    scans, boxes, photos = (pd.read_parquet(folder / f"{name}.parquet") for name in ("scans", "boxes", "photos"))
    return Manifest(root, scans, boxes, photos, header["simulated"])
