import cv2
import numpy as np
import pytest
from detector_builders import (
    DEMO,
    PAPER,
    dark_bounds,
    outlined,
    scan_with_block,
    spec_of,
)
from hypothesis import given
from hypothesis import strategies as st

from bagsight.detector.data.outlines import hull_of, margin_of
from bagsight.detector.data.preprocessing import prepare
from bagsight.detector.data.transformation import aim, cut_out, dense_place, thickened, whole_size


def transform(pixels, outlines, params, rng):
    aimed = aim(pixels, outlines, None, params, rng)
    return cut_out(aimed, np.array([160, 160]) if params.window_px else whole_size(aimed), rng)


@given(st.integers(0, 999), st.sampled_from([DEMO, PAPER]), st.sampled_from([0, 6]))
def test_a_box_stays_on_a_slanted_blade_and_as_loose_through_crop_scale_window_and_turns(seed, params, margin):
    scan, mask = scan_with_block((0, 0, 0, 0), air=200), np.zeros((500, 700), np.uint8)
    cv2.fillConvexPoly(mask, np.array([[400, 300], [406, 292], [490, 360], [484, 368]]), 1)
    scan[mask > 0] = (10, 40, 120)
    box = np.array([400 - margin, 292 - margin, 491 + margin, 369 + margin])
    assert margin_of(mask, box) == margin
    prepared = prepare(scan, spec_of(params))
    outlines = outlined(box, hull_of(mask), margin).mapped(prepared.from_scan())
    assert prepared.to_scan(outlines.xyxy())[0] == pytest.approx(box, abs=0.05)
    params = params.model_copy(update={"scaling": (1.1, 1.1)})
    pixels, xyxy, kept = transform(prepared.pixels, outlines, params, np.random.default_rng(seed))
    loose = dark_bounds(pixels) + margin * 1.1 * 0.75 * np.array([-1, -1, 1, 1])
    assert kept.all()
    assert xyxy[0] == pytest.approx(loose.clip(0, np.tile(pixels.shape[1::-1], 2)), abs=2.5)


def test_a_threat_that_the_window_cuts_keeps_a_box_on_what_shows_or_none():
    pixels, outcomes = np.full((200, 600, 3), 255, np.uint8), set()
    pixels[90:110, 300:400] = 0
    outlines = outlined([(200, 90, 240, 110), (300, 90, 400, 110)], hull_of(np.ones((9, 9))))
    for seed in range(80):
        window, xyxy, kept = transform(pixels, outlines, DEMO, np.random.default_rng(seed))
        dark = int((window[..., 0] < 128).sum())
        if kept[1]:
            assert xyxy[-1] == pytest.approx(dark_bounds(window), abs=4)
        assert dark > 450 if kept[1] else dark < 1050
        outcomes.add((bool(kept[1]), 0 < dark < 1300))
    assert len(outcomes) == 4


def test_twice_the_thickness_squares_the_transmission_and_air_stays_air():
    rng, scan = np.random.default_rng(0), scan_with_block((400, 300, 470, 330))
    assert (thickened(scan, 1, PAPER, rng) == scan).all()
    assert thickened(scan, 2, PAPER, rng) == pytest.approx(255 * (scan / 255) ** 2, abs=0.5)
    varied = np.array([thickened(scan, 1, DEMO, rng)[[0, 210], 340] for _ in range(20)])
    assert (varied[:, 0] == 255).all() and varied[:, 1, 2].min() < 127 < varied[:, 1, 2].max()


def test_a_threat_free_place_lies_on_other_metal():
    rng, pixels = np.random.default_rng(0), np.full((200, 600, 3), 255, np.uint8)
    pixels[50:150, 300:400] = pixels[80:120, 40:80] = 0
    places = np.array([dense_place(pixels, np.array([[300, 50, 400, 150]]), rng) for _ in range(100)])
    assert ((places >= (40, 80)) & (places < (80, 120))).all(axis=1).mean() > 0.95
