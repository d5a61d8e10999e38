"""Give every file that is no image to the reader of its format, so that none is passed over."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from ..folder import BadFile, Folder, places, split_named
from .annotations import Annotation, ReadResult, unread_label_file
from .box_table import read_box_table
from .class_lists import ClassLists
from .json_files import read_json_file
from .sixray import lists_mislabelled_negatives, read_mislabelled_negatives
from .stcray import is_caption
from .text_labels import find_text_labels, read_text_labels
from .unread import account_for
from .xml_files import read_xml_file

INSPECTION_FILES = frozenset({"report.html", "summary.json", "problems.csv", "boxes.csv", "scans.csv"})
LABELLING_CONFIG = "labelling-config.xml"
# Tables that name scans and label none, by their first columns.
_OWN_TABLES = {"origins.csv": "path,original,", "queue.csv": "path,reason,", "suspects.csv": "path,reason,"}


def read_label_files(folder: Folder, class_lists: ClassLists, split_lists: Collection[PurePosixPath]) -> ReadResult:
    known = {*class_lists.files, *split_lists, *_written_by_bagsight(folder)}
    files = [
        path for path in folder.others if not (path in known or is_caption(path) or lists_mislabelled_negatives(path))
    ]
    texts = find_text_labels(folder, files)
    results = read_text_labels(folder, texts, class_lists)
    for path in files:
        if path not in texts:
            results += _within_own_split(folder, path, _read_file(folder, path))
    return results + read_mislabelled_negatives(folder)


def _read_file(folder: Folder, path: PurePosixPath) -> ReadResult:
    suffix = path.suffix.lower()
    if suffix == ".json":
        return read_json_file(folder, path)
    if suffix == ".xml":
        return read_xml_file(folder, path)
    try:
        table = read_box_table(folder, path) if suffix in (".csv", ".tsv", ".txt") else None
    except BadFile as error:
        return unread_label_file(folder, path, error)
    return account_for(folder, path) if table is None else table


def _within_own_split(folder: Folder, path: PurePosixPath, results: ReadResult) -> ReadResult:
    """If instances_val.json has most of its scans in val/, one that is gone is not its namesake in train/."""
    if len(results) < 2 or not (split := split_named(path.stem)):
        return results
    found = [each for each in results if isinstance(each, Annotation) and len(each.scans) == 1 and not each.broken]
    if 2 * sum(split in places(each.scans[0]) for each in found) < len(found):
        return results
    # People do move scans out of a split to hold them out. That is not so where each split counts its names anew.
    names_recur = any(len(folder.namesakes(each.name, path)) > 1 for each in found)
    others = {"train", "val", "test"} if names_recur else {"train"}
    astray = {id(each) for each in found if split not in (own := places(each.scans[0])) and own & others}
    return [
        replace(each, scans=[]) if isinstance(each, Annotation) and id(each) in astray else each for each in results
    ]


def _written_by_bagsight(folder: Folder) -> list[PurePosixPath]:
    """The tables of its commands. An earlier boxes.csv must not contradict a corrected label."""
    names = defaultdict(set)
    for path in folder.others:
        if path.name in INSPECTION_FILES:
            names[path.parent].add(path.name)
    reports = [parent / name for parent, found in names.items() if found == INSPECTION_FILES for name in found]
    tables = ((path, _OWN_TABLES[path.name]) for path in folder.others if path.name in _OWN_TABLES)
    configs = [path for path in folder.others if path.name == LABELLING_CONFIG]
    return reports + configs + [path for path, start in tables if folder.read_start(path, len(start)) == start]
