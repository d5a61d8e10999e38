from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagsight.simulation import scanner
from bagsight.simulation.solids import posed, shadow
from bagsight.simulation.threats import THREATS
from bagsight.synthesis.canvas import from_canvas, to_canvas
from bagsight.synthesis.count_sampler import sample_threats
from bagsight.synthesis.cutouts import cut_out
from bagsight.synthesis.image_synthesis import pack
from bagsight.synthesis.projection import project
from bagsight.synthesis.sprites import matter_mask

BAR = np.full((8, 60, 3), (20, 70, 160), np.uint8)


def random_pixels(seed, shape):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


def test_white_is_the_identity_of_projection():
    scan = random_pixels(0, (50, 50))
    assert (project(scan, np.full((20, 20, 3), 255, np.uint8), 5, 5)[0] == scan).all()


@given(st.integers(0, 999))
def test_projection_never_brightens_and_its_order_does_not_matter(seed):
    scan, first, second = (
        random_pixels(seed, (40, 40)),
        random_pixels(seed + 1, (20, 20)),
        random_pixels(seed + 2, (20, 20)),
    )
    one_way = project(project(scan, first, 3, 3)[0], second, 10, 10)[0]
    other_way = project(project(scan, second, 10, 10)[0], first, 3, 3)[0]
    assert (one_way <= scan).all()
    assert np.abs(one_way.astype(int) - other_way).max() <= 1


@given(st.integers(0, 999))
def test_a_threat_lands_wholly_inside_the_bag_and_its_box_is_tight(seed):
    background = np.full((300, 400, 3), 255, np.uint8)
    background[80:220, 100:300] = (245, 200, 130)
    scan, [(x1, y1, x2, y2)] = pack(background, [BAR], np.random.default_rng(seed))
    rows, columns = np.nonzero(scan[..., 0] < 245 * 0.85)
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx([x1, y1, x2, y2], abs=1)
    assert (scan[rows, columns, 2] <= 130).all()


def test_a_threat_longer_than_the_bag_is_not_forced_in():
    background = np.full((300, 400, 3), 255, np.uint8)
    background[100:132, 100:132] = (245, 200, 130)
    assert pack(background, [BAR], np.random.default_rng(0)) is None


def test_sampled_counts_keep_the_joint_distribution():
    contents = [("gun",)] * 50 + [("gun", "gun", "knife")] * 30 + [("knife", "knife")] * 20
    boxes = pd.DataFrame(
        [(n, label) for n, labels in enumerate(contents) for label in labels], columns=["path", "label"]
    )
    drawn = Counter(sample_threats(boxes, 1000, np.random.default_rng(0)))
    assert drawn == {content: 10 * count for content, count in Counter(contents).items()}


@pytest.mark.parametrize("radians", [0.4, 2.0, 3.5, 5.2])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_cut_out_has_the_same_pose_and_length_however_it_lay(radians, mirror):
    def sprite(angle, flip):
        stack = np.pad(
            shadow(posed(THREATS["knife"](np.random.default_rng(1)), angle, (2, 2 * flip))), [(9, 9), (9, 9), (0, 0)]
        )
        return cut_out(scanner.scan(stack, np.random.default_rng(0)), stack.sum(axis=2) > 0.5)

    level, turned = sprite(0, 1), sprite(radians, mirror)
    assert turned.shape[1] == pytest.approx(level.shape[1], abs=4)
    first, second = (matter_mask(to_canvas(each, 64, 2)) for each in (level, turned))
    assert (first & second).sum() / (first | second).sum() > 0.8


def test_a_sprite_returns_from_the_canvas_in_its_own_shape_and_a_blank_does_not():
    assert from_canvas(to_canvas(BAR, 64, stretch=4), 4, length_px=120).shape[:2] == pytest.approx((16, 120), abs=5)
    assert from_canvas(np.full((64, 64, 3), 240, np.uint8), 4, 120) is None
