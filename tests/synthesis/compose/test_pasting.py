from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from detector_builders import SMALL, examples, outlined, small_spec
from synthesis_builders import colours

from bagsight.detector.data.outlines import hull_of
from bagsight.detector.data.windows import Window
from bagsight.synthesis.compose.pasting import Paster
from bagsight.synthesis.compose.stock import Stock
from bagsight.synthesis.sprites import HARMLESS, Sprite, load_index, save_sprites

ORANGE, STEEL = (245, 200, 130), (20, 70, 160)


def bar(label, source="real", length=60, width=8, colour=STEEL):
    return Sprite(np.full((width, length, 3), colour, np.uint8), label, source, length)


def stock_of(folder, *sprites, margin=0.0):
    """The real scans hold guns of 40 by 30 px."""
    save_sprites(folder, list(sprites))
    outlines = outlined([0, 0, 40 + 2 * margin, 30 + 2 * margin], hull_of(np.ones((9, 9))), margin)
    return Stock(load_index(folder), [replace(each, outlines=outlines) for each in examples("threat", 3)], 1.0, 100)


def pasted(stock, seed, background=ORANGE, count=1.0):
    pixels = np.full((192, 192, 3), background, np.uint8)
    scans = SimpleNamespace(spec=small_spec(), get=lambda _: SimpleNamespace(pixels=pixels.copy()))
    window, params = (
        Window(pixels, np.zeros((0, 4)), np.zeros(0, int)),
        SMALL.model_copy(update={"pastes": {"real": count}}),
    )
    return Paster(stock, colours(), scans).with_pastes(
        window, [("scan", np.array([0, 0, 192, 192]))], params, np.random.default_rng(seed)
    )


def changed(window):
    return np.abs(window.pixels.astype(int) - ORANGE).max(axis=2) > 60


@pytest.mark.parametrize("margin", [0, 5])
def test_a_pasted_threat_has_its_class_and_a_box_as_loose_as_the_real_ones(tmp_path, margin):
    stock = stock_of(tmp_path, bar("gun"), margin=margin)
    alone = [window for seed in range(40) if len((window := pasted(stock, seed)).labels) == 1]
    assert len(alone) > 8
    for window in alone:
        rows, columns = np.nonzero(changed(window))
        loose = np.array(
            [columns.min() - margin, rows.min() - margin, columns.max() + 1 + margin, rows.max() + 1 + margin]
        )
        assert window.labels.tolist() == [1] and window.xyxy[0] == pytest.approx(loose.clip(0, 192), abs=3)


def test_being_pasted_says_nothing_of_being_a_threat(tmp_path):
    stock, rng = (
        stock_of(tmp_path, bar("gun"), bar(HARMLESS, length=40, colour=(120, 170, 230))),
        np.random.default_rng(0),
    )
    drawn = [paste for _ in range(600) for paste in stock.draw("real", 1, rng)]
    threats, decoys = ([(p.length, p.darkness) for p in drawn if p.label == label] for label in ("gun", HARMLESS))
    assert len(decoys) == pytest.approx(len(threats), rel=0.15)
    assert np.mean(decoys, axis=0) == pytest.approx(np.mean(threats, axis=0), rel=0.05)
    assert sum(changed(window).any() and not len(window.labels) for window in (pasted(stock, n) for n in range(40))) > 3


def test_a_modelled_threat_is_as_long_as_the_real_ones_and_a_class_without_a_box_gets_more_pastes_in_heaps(tmp_path):
    stock = stock_of(tmp_path, bar("gun", "modelled", 160), bar("knife", "modelled", 160), bar(HARMLESS))
    drawn = stock.draw("modelled", 200, np.random.default_rng(0))
    guns, knives = ([each for each in drawn if each.label == label] for label in ("gun", "knife"))
    assert (len(guns), len(knives)) == pytest.approx((100, 400), rel=0.25)
    assert {(round(each.length), each.heap) for each in guns} == {(50, ())}
    assert np.percentile([each.length for each in knives], [0, 100]) == pytest.approx([40, 140])
    assert stock.margins["knife"] == stock.margins["gun"]
    assert np.mean([len(each.heap) for each in knives]) == pytest.approx(1.5, rel=0.2)


def test_nothing_is_labelled_where_it_would_not_show_or_there_is_nothing_to_paste(tmp_path):
    assert not len(pasted(stock_of(tmp_path / "gun", bar("gun")), 0, background=(10, 20, 90), count=9).labels)
    assert not changed(pasted(stock_of(tmp_path / "none"), 0, count=9)).any()


def test_pastes_seek_the_clutter(tmp_path):
    stock, bag = stock_of(tmp_path, bar("gun", length=30)), np.full((192, 192, 3), ORANGE, np.uint8)
    bag[:, 96:] = (90, 140, 90)
    centres = np.concatenate([pasted(stock, seed, background=bag).xyxy[:, ::2].mean(axis=1) for seed in range(200)])
    assert 0.62 < (centres > 96).mean() < 0.95


def test_made_threats_go_to_the_rarer_class_and_cutouts_to_both_alike(tmp_path):
    save_sprites(tmp_path, [bar(label, source) for label in ("gun", "knife") for source in ("real", "modelled")])
    one = replace(examples("threat", 1)[0], outlines=outlined([0, 0, 40, 30], hull_of(np.ones((9, 9))), 0))
    stock = Stock(load_index(tmp_path), [*[one] * 9, replace(one, labels=("knife",))], 1.0, 100)
    drawn = (stock.draw(source, 800, np.random.default_rng(0)) for source in ("real", "modelled"))
    assert [np.mean([each.label == "knife" for each in own]) for own in drawn] == pytest.approx([0.5, 0.75], abs=0.05)
