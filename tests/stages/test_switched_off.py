import json
import sys

import pytest

OFF = {"dcgan.iterations": 0, "cyclegan.iterations": 0, "synthesis.scans": 0, "tune.trials": 0}
HEAVY = {"cv2", "great_expectations", "matplotlib", "mlflow", "openvino", "optuna", "scipy", "sklearn", "torch"}
LISTING_IMPORTS = """import atexit, sys
atexit.register(lambda: print(*sys.modules))
from bagsight.cli import main
main()"""


def test_a_stage_that_is_off_imports_nothing_heavy(copy):
    copy.set(OFF)
    for stage in (
        "check",
        "find_boxes",
        "feature_network",
        "shared_gan dcgan",
        "dcgan gun",
        "cyclegan gun",
        "synthesize",
        "validate_synthetic",
        "tune",
    ):
        assert HEAVY & set(copy.run(sys.executable, "-c", LISTING_IMPORTS, "stage", *stage.split()).split()) == set()
    assert json.loads((copy.root / "metrics/tune.json").read_text())["ratio"] == 0


@pytest.mark.parametrize("stage", ["dcgan", "cyclegan"])
def test_a_gan_that_is_switched_off_leaves_none_of_its_samples_behind(copy, stage):
    copy.set(OFF)
    assert list(copy.root.glob(f"outputs/{stage}/gun/**/*.png"))
    copy.run("bagsight", "stage", stage, "gun")
    assert [path.name for path in (copy.root / "outputs" / stage / "gun").iterdir()] == ["skipped.txt"]
