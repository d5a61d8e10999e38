from dataclasses import replace

import numpy as np
import pytest
from builders import manifest_of
from detector_builders import DEMO

from bagsight.detector.data.scale import describe_scale, fit_to_scanner
from bagsight.scans.pixels.palette import colour_shares, pack_shares

PARAMS = DEMO.model_copy(update={"threat_px": 50, "window_px": 192, "batch_size": 8})


def boxes_zoomed(zoom):
    return manifest_of({f"{n}": [("gun", 0, 0, 60 * zoom * n, 80 * zoom * n)] for n in (0.5, 1, 9)}, background=250.0)


def fitted(zoom, processes=1):
    params = fit_to_scanner(boxes_zoomed(zoom), PARAMS, processes)
    return params.scale, params.threat_px, params.window_px, params.batch_size


@pytest.mark.parametrize(("zoom", "scale"), [(1, 0.5), (2, 0.25), (0.4, 1.2)])
def test_the_usual_threat_gets_one_size_from_any_scanner(zoom, scale):
    assert fitted(zoom) == (scale, 50, 192, 8)


def test_small_threats_are_enlarged_less_and_a_step_shows_as_many_more_of_them():
    assert fitted(0.28) == (1.5, 42, 160, 12)
    assert fitted(0.125) == (2.8, 35, 128, 18)
    assert fitted(0.01, processes=4) == (4, 35, 128, 16)


def test_a_scale_in_the_params_wins_and_the_run_says_which_it_took():
    train, given = boxes_zoomed(1), PARAMS.model_copy(update={"scale": 0.8})
    train = replace(
        train, scans=train.scans.assign(colours=pack_shares(colour_shares(np.full((9, 9, 3), 99, np.uint8))))
    )
    said = describe_scale(train, PARAMS, fit_to_scanner(train, PARAMS))
    assert "are grey, and air lies at 250" in said
    assert "by 0.5, so a cell of the network covers 16 px of a scan, and each of a step's 8 windows 384 px" in said
    assert fit_to_scanner(train, given) == given and "0.8, as detector.scale says" in describe_scale(
        train, given, given
    )
