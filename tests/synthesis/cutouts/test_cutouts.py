from dataclasses import replace

import cv2
import numpy as np
import pytest
from builders import PARAMS, manifest_of, read
from PIL import Image
from synthesis_builders import BAR, colours, patch_of, scanned, stack_of

from bagsight.synthesis import backgrounds
from bagsight.synthesis.canvas import to_canvas
from bagsight.synthesis.cutouts.harmless import harmless_objects
from bagsight.synthesis.cutouts.patches import boxes_with_scans, one_scan_a_bag, read_patches
from bagsight.synthesis.cutouts.segmentation.segmenter import by_threshold, load_segmenter, mask_iou
from bagsight.synthesis.cutouts.segmentation.training import SegmenterTraining
from bagsight.synthesis.cutouts.threats import choose_boxes, cut_out
from bagsight.synthesis.physics.colour_table import learn_colour_table
from bagsight.synthesis.physics.matter import darkness, to_matter
from bagsight.synthesis.sprites import matter_mask


def cut(*patches):
    return cut_out(list(patches), by_threshold, colours())


def overlap(first, second):
    return mask_iou(*(matter_mask(to_canvas(each.pixels, 64, 2)) for each in (first, second)))


@pytest.fixture(scope="module")
def manifest(small_set):
    manifest = read(small_set).manifest
    return replace(manifest, scans=manifest.scans.assign(group=manifest.scans.path))


@pytest.mark.parametrize("radians", [0.4, 2.0, 3.5, 5.2])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_cut_out_has_the_same_pose_and_length_however_it_lay(radians, mirror):
    (level, turned), _ = cut(patch_of(stack_of("knife")), patch_of(stack_of("knife", 1, radians, mirror), bag="other"))
    assert turned.pixels.shape[1] == pytest.approx(level.pixels.shape[1], abs=4)
    assert level.pixels.shape[1] == pytest.approx(stack_of("knife").shape[1] - 48, abs=6)
    assert overlap(level, turned) > 0.8


def test_what_lay_behind_a_threat_is_taken_out_and_leaves_no_false_colour():
    stack = stack_of("knife")
    alone, behind = scanned(stack), scanned(stack, organic_mm=20)
    [free], _ = cut(patch_of(stack, alone))
    [isolated], _ = cut(patch_of(stack, behind))

    def usual(pixels, mask):
        return np.median(darkness(to_matter(pixels))[mask])

    mask = patch_of(stack).mask
    error = abs(usual(isolated.pixels, matter_mask(isolated.pixels)) - usual(free.pixels, matter_mask(free.pixels)))
    assert error < 0.6 * (usual(behind, mask) - usual(alone, mask))
    red, green, _ = isolated.pixels.astype(int).transpose(2, 0, 1)
    assert (red - green).max() < 60


def test_a_supplied_mask_that_is_a_few_pixels_off_gives_the_same_cut_out():
    patch = patch_of(stack_of("wrench"))
    (exact, off), _ = cut(patch, replace(patch, mask=np.roll(patch.mask, (4, -3), (0, 1)), bag="other"))
    assert overlap(exact, off) > 0.95


def test_a_threat_under_a_heap_is_dropped_as_occluded():
    stack = stack_of("knife")
    heap = stack.copy()
    for column in range(0, stack.shape[1], 12):
        heap[:, column : column + 4, 2] += 4
    sprites, fates = cut(patch_of(stack, scanned(heap)))
    assert (sprites, list(fates.fate)) == ([], ["occluded"])


def test_a_mask_of_half_the_threat_or_of_nothing_is_doubtful():
    stack = stack_of("wrench")
    patch = patch_of(stack)
    stack[:, stack.shape[1] // 2 :] = 0
    half, nothing = (replace(patch, whitened=scanned(each), mask=None) for each in (stack, 0 * stack))
    assert list(cut(half, nothing)[1].fate) == ["doubtful", "doubtful"]


def test_scans_of_one_bag_count_once_and_its_two_knives_twice():
    first, second = stack_of("knife", 1), stack_of("knife", 2)
    sprites, fates = cut(patch_of(first, scan="a"), patch_of(first, scan="b"), patch_of(second, scan="b"))
    assert [sprite.from_scan for sprite in sprites] == ["b", "b"]
    assert list(fates.fate) == ["another scan of its bag is used", "kept", "kept"]


def test_every_bag_is_tried_before_a_bags_second_scan(manifest):
    boxes = boxes_with_scans(manifest).query("label == 'gun'").drop_duplicates("hash")
    boxes["group"] = ["large"] * (len(boxes) - 2) + ["b", "c"]
    assert set(choose_boxes(boxes, 3).group) == {"large", "b", "c"}


def test_harmless_objects_come_from_benign_scans_where_there_are_enough(manifest, monkeypatch):
    monkeypatch.setattr(backgrounds, "ENOUGH_BENIGN_BAGS", 10)
    sprites = harmless_objects(manifest, colours())
    assert sprites
    assert {sprite.from_scan for sprite in sprites} <= set(manifest.benign().scans.hash)


def test_no_threat_and_no_ignored_object_is_cut_out_as_harmless(tmp_path):
    pixels = np.full((200, 300, 3), 255, np.uint8)
    for row in (30, 100, 170):
        pixels[row : row + 10, 100:160] = BAR[0, 0]
    Image.fromarray(pixels).save(tmp_path / "a.png")
    split = replace(manifest_of({"a.png": [("gun", 100, 30, 160, 40)]}), root=tmp_path)
    assert len(harmless_objects(split, colours())) == 2
    split.scans["ignored"] = [[100, 100, 160, 110]]
    assert len(harmless_objects(split, colours())) == 1


def test_a_grey_scan_at_three_times_the_resolution_gives_the_same_cut_out(tmp_path):
    stack, shares = np.pad(stack_of("gun", zoom=2.5), [(30, 30), (30, 30), (0, 0)]), []
    grey = cv2.cvtColor(scanned(stack, organic_mm=10), cv2.COLOR_RGB2GRAY)
    for zoom in (1, 3):
        levels = cv2.resize(grey.astype(np.uint16) * 235, None, fx=zoom, fy=zoom)
        Image.fromarray(levels).save(tmp_path / "a.png")
        split = manifest_of({"a.png": [("gun", *zoom * patch_of(stack).xyxy)]}, pixel_hash="a")
        split = replace(split, root=tmp_path, boxes=split.boxes.assign(mask=None))
        [patch] = read_patches(split, boxes_with_scans(split))
        [sprite], _ = cut_out([patch], by_threshold, learn_colour_table([patch.whitened]))
        assert patch.detail_px == zoom and np.ptp(sprite.pixels, axis=2).max() == 0
        shares.append((255 - sprite.pixels).sum() / zoom**2)
    assert shares[1] == pytest.approx(shares[0], rel=0.05)


def trained_segmenter(manifest, patches, steps):
    params = PARAMS.cutouts.model_copy(update={"segmenter_steps": steps})
    training = SegmenterTraining(patches, params, seed=0)
    list(map(training.add_background, one_scan_a_bag(manifest, 12)))
    assert len(list(training.steps())) == steps
    return training.segmenter


def test_the_segmenter_learns_from_boxes_alone_to_beat_a_threshold(manifest, tmp_path):
    patches = read_patches(manifest, boxes_with_scans(manifest))
    trained_segmenter(manifest, [replace(patch, mask=None) for patch in patches], 200).save(tmp_path)
    learnt, threshold = (
        np.mean([mask_iou(find(patch).mask, patch.mask) for patch in patches])
        for find in (load_segmenter(tmp_path).find, by_threshold)
    )
    assert learnt > threshold + 0.03


def test_supplied_masks_change_nothing_that_the_segmenter_finds(manifest):
    patches = read_patches(manifest, boxes_with_scans(manifest))[:8]
    hidden = [replace(patch, mask=None) for patch in patches]
    seeing, blind = (trained_segmenter(manifest, each, 5) for each in (patches, hidden))
    assert all((seeing.find(a).mask == blind.find(b).mask).all() for a, b in zip(patches, hidden, strict=True))
