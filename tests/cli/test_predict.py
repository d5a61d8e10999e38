import json
from types import SimpleNamespace

import pytest
from builders import snapshot, write
from PIL import Image

from bagsight.scans.detections import CANNOT_CLEAR, Detections
from bagsight.scans.pixels.decoding import decode_image
from bagsight.tasks import loading


@pytest.fixture
def scans(tmp_path, monkeypatch):
    """A folder with one scan, and a model that finds a plate in every image."""

    def predict(data, threshold):
        decode_image(data)
        return Detections.from_rows([(CANNOT_CLEAR + "opaque", 1.0, [1, 2, 30, 40])]).as_prediction(0.5)

    monkeypatch.setattr(loading, "load_logged", lambda _: SimpleNamespace(predict=predict))
    (tmp_path / "scans").mkdir()
    save(tmp_path / "scans/a.png", "PNG")
    return tmp_path / "scans"


def save(path, kind):
    Image.new("RGB", (60, 50), "orange").save(path, kind)


def test_a_reason_is_shown_with_its_box(cli, scans):
    assert cli("predict", scans).out.splitlines() == [
        f"{scans / 'a.png'}: ALARM (score 0.000)",
        "  cannot clear: opaque at [1.0, 2.0, 30.0, 40.0]",
    ]


def test_every_image_in_a_folder_is_judged_whatever_its_name_and_the_rest_is_listed(cli, scans):
    for name, kind in {"b.jfif": "JPEG", "c.webp": "WEBP", "d": "JPEG", "e.0001": "TIFF", "f": "BMP"}.items():
        save(scans / name, kind)
    write(scans / "a.txt", "BMW 0.5 0.5 0.1 0.1")
    result = cli("predict", scans, "--json")
    judged = [json.loads(line)["path"] for line in result.out.splitlines()]
    assert judged == [str(scans / name) for name in ("a.png", "b.jfif", "c.webp", "d", "e.0001", "f")]
    assert (result.code, result.err) == (0, f"Skipped {scans / 'a.txt'}: it is not an image.\n")


@pytest.mark.parametrize(("name", "data"), [("b.gif", b"?"), ("b", b"GIF89a"), ("b", bytes(128) + b"DICM")])
def test_an_image_in_another_format_is_an_error(cli, scans, name, data):
    (scans / name).write_bytes(data)
    result = cli("predict", scans)
    assert result.code == 1 and f"{scans / name}: it is not a JPEG" in result.err


@pytest.mark.parametrize(("read", "into"), [("", ""), ("", "drawn"), ("a.png", ""), ("", "../link/drawn")])
def test_nothing_is_drawn_among_the_scans(cli, scans, read, into):
    (scans.parent / "link").symlink_to(scans)
    before, result = snapshot(scans), cli("predict", scans / read, "--draw", scans / into)
    assert result.code == 1 and "Choose another" in result.err and snapshot(scans) == before


def test_nothing_is_drawn_into_a_workspaces_data(cli, scans, tmp_path, monkeypatch):
    for name in ("dvc.yaml", "params.yaml", "data/README"):
        write(tmp_path / name, "")
    monkeypatch.chdir(tmp_path)
    result = cli("predict", scans, "--draw", "data/benign")
    assert result.code == 1 and "inside the data folder" in result.err and not list(tmp_path.rglob("*.boxes.png"))


def test_a_drawing_replaces_an_earlier_one_but_no_other_file(cli, scans, tmp_path):
    drawing = tmp_path / "drawn/a.boxes.png"
    assert [cli("predict", scans, "--draw", drawing.parent).code for _ in range(2)] == [0, 0]
    save(drawing, "PNG")
    before, result = drawing.read_bytes(), cli("predict", scans, "--draw", drawing.parent)
    assert result.code == 1 and str(drawing) in result.err and drawing.read_bytes() == before
