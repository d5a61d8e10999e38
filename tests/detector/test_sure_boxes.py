from pathlib import Path

import pandas as pd

from bagsight.detector.sure_boxes import sure_boxes
from bagsight.scans.manifest import Manifest


def kept(folders, rows, share=1.0):
    scans = [(path, labels, "threat" if labels else "benign") for path, labels in folders.items()]
    manifest = Manifest(Path(), pd.DataFrame(scans, columns=["path", "labels", "status"]), None, None)
    found = sure_boxes(manifest, pd.DataFrame(rows, columns=["path", "label", "score"]), share)
    return list(found.itertuples(index=False, name=None))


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
