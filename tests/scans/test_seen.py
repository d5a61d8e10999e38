import pandas as pd
import pytest
from builders import manifest_of

from bagsight.scans.seen import SEEN_FILE, count_relabelled, unlearnt, write_seen

GUN, MOVED = [("gun", 0, 0, 50, 50)], [("gun", 5, 0, 50, 50)]


def training(contents):
    """Names with the same first letter have the same pixels."""
    return manifest_of(contents, split="train", pixel_hash=[name[0] for name in contents])


@pytest.fixture
def record(tmp_path):
    def of(manifest, inherited=None):
        write_seen(manifest, tmp_path, inherited)
        return pd.read_parquet(tmp_path / SEEN_FILE)

    return of


def test_a_copy_with_other_boxes_is_new_once_and_relabels_nothing(record):
    first, with_copy = record(training({"a": GUN})), training({"a copy": MOVED, "a": GUN})
    assert unlearnt(with_copy, first).tolist() == [True, False]
    second = record(with_copy, first)
    assert not unlearnt(with_copy, second).any()
    assert count_relabelled(first, second) == 0


def test_a_correction_replaces_the_boxes_and_a_removed_scan_stays_seen(record):
    first, corrected = record(training({"a": GUN, "b": GUN})), training({"a": MOVED})
    second = record(corrected, first)
    assert second.pixel_hash.tolist() == ["a", "b"]
    assert unlearnt(training({"a": GUN, "b": GUN}), second).tolist() == [True, False]
    assert count_relabelled(first, second) == count_relabelled(first, record(corrected)) == 1
    assert count_relabelled(first.drop(columns="boxes_hash"), second) == 0
