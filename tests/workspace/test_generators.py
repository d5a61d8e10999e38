import pytest

from bagsight.workspace.generators import GENERATORS, Material
from bagsight.workspace.layout import WARM_START

SCANS = [f"scan{number}" for number in range(40)]


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        (Material("params", {"gun": SCANS[:24]}), True),
        (Material("params", {"gun": SCANS[:30]}), False),
        (Material("params", {"gun": SCANS[5:25]}), False),
        (Material("params", {"gun": SCANS[:20], "saw": SCANS[20:21]}), False),
        (Material("other params", {"gun": SCANS[:20]}), False),
    ],
)
def test_a_generator_is_kept_for_much_the_same_material_alone(tmp_path, monkeypatch, now, is_kept):
    monkeypatch.chdir(tmp_path)
    Material("params", {"gun": SCANS[:20]}).save(WARM_START / GENERATORS / "cutouts")
    assert bool(now.kept_in("cutouts", "segmenter")) == is_kept
