"""Boxes that a model has drawn, out to a labelling tool and back."""

import json
from dataclasses import replace

import pytest
from builders import box_rows, manifest_of, read, statuses, write, write_scan, write_voc

from bagsight.errors import BagsightError
from bagsight.params.sections import SplitParams
from bagsight.scans.export.for_labelling import LABELLING_LAYOUTS
from bagsight.scans.export.writing import write_scans
from bagsight.scans.split import split_by_bag, without_unusable_model_labels

BOXES = [("gun", (10.5, 20, 60, 70.2)), ("knife", (100, 5, 190, 30))]


@pytest.fixture
def drafted(tmp_path):
    """The model has found two threats in `a b&c`, and nothing in `empty`."""
    write_scan(tmp_path / "new/a b&c.png")
    write_voc(tmp_path / "new/a b&c.xml", BOXES)
    write_scan(tmp_path / "new/empty.png")
    manifest = read(tmp_path / "new").manifest
    return replace(manifest, scans=manifest.scans.assign(split="train", group="bag", model_labelled=True))


def written(drafted, name):
    (out := drafted.root.with_name("out")).mkdir()
    write_scans(drafted, ["gun", "knife"], LABELLING_LAYOUTS[name], out, crop=False)
    return out


def marked(folder, **options):
    scans = read(folder, **options).manifest.scans
    return [path.rpartition("/")[2] for path in scans.path[scans.model_labelled]]


@pytest.mark.parametrize("name", LABELLING_LAYOUTS)
def test_they_come_back_unchanged_marked_and_with_no_scan_taken_for_benign(drafted, name):
    back = read(out := written(drafted, name))
    assert back.problems == [] and box_rows(back.manifest) == box_rows(drafted)
    assert list(statuses(back).values()) == ["threat", "unlabelled"]
    assert marked(out) == ["a b&c.png", "empty.png"]


@pytest.mark.parametrize(
    ("boxes", "is_marked"),
    [
        ([("knife", (100, 5, 190, 30)), ("gun", (11, 20, 60, 70))], True),
        ([("gun", (14, 20, 60, 70)), BOXES[1]], False),
        ([("knife", BOXES[0][1]), BOXES[1]], False),
        (BOXES[:1], False),
        ([*BOXES, ("gun", (1, 1, 9, 9))], False),
    ],
)
def test_only_a_correction_takes_the_mark_away_whatever_the_name_and_format(drafted, tmp_path, boxes, is_marked):
    record = written(drafted, "coco") / "model-labelled.json"
    write(tmp_path / "back/renamed.png", (drafted.root / "a b&c.png").read_bytes())
    write_voc(tmp_path / "back/renamed.xml", boxes)
    assert marked(tmp_path / "back", records=[record]) == ["renamed.png"] * is_marked


def test_an_empty_file_from_a_tool_is_no_evidence_for_a_scan_that_a_model_left_and_a_benign_folder_is(drafted):
    out = written(drafted, "yolo")
    write(out / "labels/train/empty.txt", "")
    assert statuses(read(out))["images/train/empty.png"] == "unlabelled"
    (out / "labels/train/empty.txt").unlink()
    (out / "benign").mkdir()
    (out / "images/train/empty.png").rename(out / "benign/empty.png")
    assert "empty.png" not in marked(out) and statuses(read(out))["benign/empty.png"] == "benign"


def test_label_studios_predictions_are_marked_without_the_record_and_yield_to_an_annotation(drafted):
    out = written(drafted, "label-studio")
    (out / "model-labelled.json").unlink()
    assert marked(out) == ["a b&c.png", "empty.png"]
    tasks = json.loads((out / "tasks.json").read_text())
    tasks[0]["annotations"] = [{"result": tasks[0]["predictions"][0]["result"][:1]}]
    write(out / "tasks.json", json.dumps(tasks))
    assert marked(out) == ["empty.png"] and read(out).manifest.boxes.label.tolist() == ["gun"]


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 1, "scans": {"a": [["gun", [1]]]}}'])
def test_a_damaged_record_stops_the_reading_by_its_name(drafted, text):
    write(drafted.root / "model-labelled.json", text)
    with pytest.raises(BagsightError, match=r"model-labelled\.json"):
        read(drafted.root)


def test_they_train_until_they_are_corrected_and_never_reach_validation_or_test():
    manifest = manifest_of({f"p{n}": [("gun", 0, 0, 9, 9)] for n in range(100)}, model_labelled=[True, False] * 50)
    manifest.scans["pixel_hash"] = manifest.scans.path
    manifest.scans.loc[0, "group"] = "p1"
    manifest.scans.loc[2, ["group", "pixel_hash"]] = "p3"
    split = split_by_bag(manifest.scans, {"p1": "test"}, SplitParams()).of_scan
    kept = without_unusable_model_labels(replace(manifest, scans=manifest.scans.assign(split=split))).scans
    assert set(manifest.scans.path) - set(kept.path) == {"p0", "p2"}
    assert set(kept.split[kept.model_labelled]) == {"train"} and set(kept.split) == {"train", "val", "test"}
