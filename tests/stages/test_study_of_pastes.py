import json

import pytest


def test_without_synthetic_scans_the_study_chooses_the_pastes_and_training_takes_them(copy):
    copy.set({"synthesis.scans": 0, "tune.warmup_steps": 0, "tune.zoom": 0.7, "detector.steps": 2})
    log = "".join(copy.run("bagsight", "stage", stage) for stage in ("synthesize", "tune", "train"))
    choice = json.loads((copy.root / "outputs/tune/choice.json").read_text())
    assert choice["pasted"] and choice["shares"] == pytest.approx({"real": 0.5, "modelled": 0.5})
    assert f"Training will take {choice['ratio']:.3g} pasted threats for each real scan." in log
    assert float(copy.runs()[0].data.params["ratio"]) == choice["ratio"]
