from pathlib import Path

import pandas as pd

from bagsight.detector.sure_boxes import look_alikes, sure_boxes, surest_boxes
from bagsight.scans.boxes import XYXY
from bagsight.scans.manifest import Manifest


def searched(folders, rows):
    """A row is a path, a label and a score. It may go on with the box's left edge and its side."""
    scans = [(path, labels, "threat" if labels else "benign") for path, labels in folders.items()]
    placed = [(*row, 200 * number, 100)[:5] for number, row in enumerate(rows)]
    boxes = [(path, label, score, x, 0, x + side, side) for path, label, score, x, side in placed]
    manifest = Manifest(Path(), pd.DataFrame(scans, columns=["path", "labels", "status"]), None, None)
    return manifest, pd.DataFrame(boxes, columns=["path", "label", "score", *XYXY]).astype(
        dict.fromkeys(["score", *XYXY], float)
    )


def listed(found):
    return list(zip(found.path, found.label, found.score, strict=True))


def kept(folders, rows, share=1.0):
    return listed(sure_boxes(*searched(folders, rows), share))


def decoys(folders, rows):
    scans, found = searched(folders, rows)
    return listed(look_alikes(scans, found, surest_boxes(scans, found, 1.0)))


def test_a_scan_keeps_the_strong_boxes_of_its_own_class():
    rows = [("a", "gun", 0.9), ("a", "gun", 0.7), ("a", "gun", 0.3), ("a", "knife", 0.95)]
    assert kept({"a": ["gun"], "n": []}, rows) == rows[:2]


def test_only_the_surest_scans_of_each_class_get_boxes():
    rows = [("a", "gun", 0.9), ("b", "gun", 0.6), ("c", "knife", 0.4), ("d", "knife", 0.2)]
    assert kept({path: [label] for path, label, _ in rows} | {"n": []}, rows, 0.5) == rows[::2]


def test_a_box_that_benign_scans_give_as_well_is_not_sure():
    assert kept({"a": ["gun"], "n": []}, [("a", "gun", 0.5), ("n", "gun", 0.6)]) == []


def test_a_scan_in_which_one_of_its_classes_is_not_found_gets_no_box():
    assert kept({"a": ["gun", "knife"], "n": []}, [("a", "gun", 0.9)]) == []


def test_where_nothing_is_found_there_is_no_box_and_no_decoy():
    assert kept({"a": ["gun"], "n": []}, []) == decoys({"a": ["gun"], "n": []}, []) == []


def test_in_another_class_folder_a_well_known_class_is_believed_and_a_doubtful_one_gives_a_decoy():
    folders = {"a": ["gun"], "b": ["knife"], "n": []}
    rows = [("a", "gun", 0.9), ("b", "knife", 0.3), ("b", "gun", 0.8), ("a", "knife", 0.6)]
    assert (kept(folders, rows), decoys(folders, rows)) == (rows[:3], rows[3:])


def test_a_threat_under_another_name_is_no_decoy_and_gets_one_box():
    folders = {"a": ["gun"], "b": ["knife"], "n": []}
    rows = [("a", "gun", 0.9), ("b", "knife", 0.3), ("a", "knife", 0.6, 5, 100), ("a", "gun", 0.8, 20, 90)]
    assert (kept(folders, rows), decoys(folders, rows)) == (rows[:2], [])


def test_a_box_that_is_tiny_for_its_class_is_a_decoy_however_it_scores():
    rows = [*((path, "gun", 0.9) for path in "abcde"), ("f", "gun", 0.95, 0, 30)]
    folders = {path: ["gun"] for path in "abcdef"} | {"n": []}
    assert (kept(folders, rows), decoys(folders, rows)) == (rows[:5], [("f", "gun", 0.95)])
