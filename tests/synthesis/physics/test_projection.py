import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthesis_builders import BAR, bag_scan, colours, scanned, sprites_of, stack_of

from bagsight.scans.pixels.crop import whiten
from bagsight.synthesis.compose.compositing import Composite
from bagsight.synthesis.morphology import grown
from bagsight.synthesis.physics.colour_table import learn_colour_table, load_colour_table
from bagsight.synthesis.physics.matter import darkness, to_matter
from bagsight.synthesis.physics.projection import project
from bagsight.synthesis.physics.sharpness_noise import (
    SharpnessNoise,
    as_sharp_as,
    measure_sharpness_noise,
    missing_noise,
)

seeds = st.integers(0, 999)


def random_pixels(seed):
    return np.random.default_rng(seed).integers(0, 256, (30, 30, 3), np.uint8)


def plain_bag(rows, columns, air=255):
    background = np.full((300, 400, 3), 255, np.uint8)
    background[rows, columns] = (245, 200, 130)
    return np.rint(background * (air / 255)).astype(np.uint8)


def packed(background, sprite, seed):
    rng, composite = np.random.default_rng(seed), Composite(background)
    scan, [mask] = composite.scan_with([composite.place(sprite, 1.0, rng)], colours(), rng)
    return scan, mask


def test_white_is_the_identity_of_projection():
    scan = random_pixels(0)
    assert (project(scan, to_matter(np.full_like(scan, 255)), colours()) == scan).all()


def brightness(pixels):
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


@given(seeds)
def test_projection_brightens_no_pixel(seed):
    scan, noise = random_pixels(seed), np.random.default_rng(seed).normal(0, 20, (30, 30))
    assert (brightness(project(scan, to_matter(random_pixels(seed + 1)), colours(), noise)) <= brightness(scan)).all()


def test_steel_makes_orange_matter_darker_and_bluer():
    orange = scanned(np.zeros((20, 20, 3), np.float32), organic_mm=60)
    projected = project(orange, to_matter(np.full_like(orange, (10, 50, 130))), colours())
    assert (
        brightness(projected).mean() < brightness(orange).mean() / 2
        and projected[..., 2].mean() > orange[..., 2].mean()
    )


def test_each_scanner_keeps_its_own_colour_for_dense_steel_also_in_a_scan_without_any(tmp_path):
    def scan(bag, steel, seed):
        pixels = np.full((90, 90, 3), bag, np.uint8) - np.random.default_rng(seed).integers(0, 4, (90, 90, 3), np.uint8)
        pixels[:30] = steel
        return pixels

    scanners = [((245, 200, 130), (0, 0, 255)), ((255, 199, 111), (0, 10, 60))]
    learn_colour_table(scan(*each, seed) for each in scanners for seed in range(12)).save(tmp_path)
    for bag, steel in scanners:
        own = load_colour_table(tmp_path).fitted_to(scan(bag, bag, 99))
        assert own.paint(np.full((1, 1, 2), 99, np.float32))[0, 0].tolist() == pytest.approx(steel, abs=45)


def test_what_lies_behind_a_threat_still_shows():
    scan = np.full((20, 40, 3), (245, 200, 130), np.uint8)
    scan[:, 20:] = (70, 150, 70)
    blade = to_matter(np.full_like(scan, (60, 140, 220)))
    grey = cv2.cvtColor(project(scan, blade, colours()), cv2.COLOR_RGB2GRAY).astype(int)
    assert grey[10, 5] - grey[10, 35] > 20


def test_a_projected_blade_is_about_as_dark_as_a_scanned_one():
    stack = stack_of("knife")
    inside = cv2.erode((stack[..., 2] > 1).astype(np.uint8), np.ones((5, 5))).astype(bool)
    projected = project(scanned(0 * stack, organic_mm=25), to_matter(scanned(stack)), colours())
    ours, true = (
        np.median(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)[inside]) for each in (projected, scanned(stack, organic_mm=25))
    )
    assert ours == pytest.approx(true, abs=15)


def test_a_grey_scanners_projection_is_grey():
    grey = np.repeat(cv2.cvtColor(whiten(bag_scan(0)), cv2.COLOR_RGB2GRAY)[..., None], 3, axis=2)
    window = grey[80:120, 80:140]
    projected = project(window, to_matter(np.full_like(window, 90)), learn_colour_table([grey]))
    assert np.ptp(projected, axis=2).max() == 0
    assert projected.mean() < 90


@given(seeds, st.sampled_from([255, 200]))
def test_a_threat_lands_wholly_inside_the_bag_and_changes_nothing_around_its_mask(seed, air):
    background = plain_bag(np.s_[80:220], np.s_[100:300], air)
    scan, mask = packed(background, np.pad(BAR, [(2, 2), (2, 2), (0, 0)], constant_values=255), seed)
    assert mask.sum() == pytest.approx(61 * 9, rel=0.15)
    assert mask[79:221, 99:301].sum() == mask.sum()
    assert (brightness(scan) <= brightness(background)).all()
    assert (scan.sum(axis=2)[mask] < background.sum(axis=2)[mask]).all()
    assert (scan == background)[~grown(mask, 3)].all()


def test_dim_air_in_a_grey_scan_is_not_taken_for_a_bag():
    grey = plain_bag(np.s_[80:220], np.s_[20:180]).mean(axis=2) * np.linspace(0.95, 0.72, 400)
    rng, composite = np.random.default_rng(0), Composite(np.repeat(grey[..., None], 3, axis=2).astype(np.uint8))
    assert max(composite.place(BAR, 1.0, rng).x for _ in range(30)) < 180


def test_a_threat_longer_than_the_bag_is_not_forced_in():
    assert Composite(plain_bag(np.s_[100:132], np.s_[100:132])).place(BAR, 1.0, np.random.default_rng(0)) is None


def test_threats_go_where_the_bag_is_dense_and_lie_at_any_angle():
    background = plain_bag(np.s_[20:280], np.s_[20:380])
    background[20:280, 20:200] = (255, 240, 215)
    rng, composite = np.random.default_rng(0), Composite(background)
    placed = [composite.place(BAR, 1.0, rng) for _ in range(200)]
    assert np.mean([each.x + each.pixels.shape[1] / 2 > 200 for each in placed]) > 0.65
    slopes = [np.degrees(np.arctan2(*each.pixels.shape[:2])) for each in placed]
    assert np.histogram(slopes, 4, (10, 80))[0].min() > 25


def test_an_object_takes_on_the_scans_sharpness():
    matter = to_matter(np.pad(sprites_of("wrench")[0].pixels, [(4, 4), (4, 4), (0, 0)], constant_values=255))
    crisp = whiten(bag_scan(0))
    steepness = [
        np.abs(np.diff(darkness(as_sharp_as(measure_sharpness_noise(scan), matter)), axis=0)).max()
        for scan in (crisp, cv2.GaussianBlur(crisp, (0, 0), 2))
    ]
    assert steepness[0] > 1.5 * steepness[1]


def test_a_smooth_object_gets_the_scans_noise_and_a_noisy_one_no_more():
    rng, air = np.random.default_rng(0), np.zeros((60, 60, 2), np.float32)
    noisy = np.repeat(np.rint(rng.normal(90, 6, (60, 60, 1))), 3, axis=2).astype(np.uint8)
    assert measure_sharpness_noise(noisy).noise == pytest.approx(6, rel=0.15)
    finish = SharpnessNoise(sharpness=1, noise=5)
    assert missing_noise(finish, to_matter(np.full_like(noisy, 90)), air, rng).std() == pytest.approx(5, rel=0.1)
    assert not missing_noise(finish, to_matter(noisy), air, rng).any()
