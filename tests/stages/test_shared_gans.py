import json

import numpy as np
from synthesis_builders import BAR

from bagsight.synthesis.sprites import Sprite, load_index
from bagsight.training.shared_gans import is_of_metal


def metrics_of(workspace, stage):
    return json.loads((workspace.root / "metrics" / f"{stage}.json").read_text())


def test_a_class_without_any_cutout_gets_translated_threats_and_no_fid(copy):
    index = copy.root / "outputs/cutouts/sprites.parquet"
    load_index(index.parent).assign(file=lambda rows: rows.file.str.split("/cutouts/").str[1]).query(
        "label != 'knife'"
    ).to_parquet(index)
    for stage in ("shared_gan cyclegan", "cyclegan knife"):
        copy.run("bagsight", "stage", *stage.split())
    translated = load_index(copy.root / "outputs/cyclegan/knife")
    assert len(translated) >= 3 and set(translated.source) == {"translated"} and translated.from_photo.notna().all()
    assert metrics_of(copy, "cyclegan/knife")["cutouts"] == 0 and "fid" not in metrics_of(copy, "cyclegan/knife")


def test_unshared_each_class_trains_its_own_gan_if_it_has_the_cutouts(copy):
    copy.set({"cyclegan.shared": False, "cyclegan.iterations": 4})
    log = "".join(
        copy.run("bagsight", "stage", *stage.split())
        for stage in ("shared_gan cyclegan", "cyclegan gun", "cyclegan knife")
    )
    assert "cyclegan.shared is false" in log and "No CycleGAN for knife: it has" in log
    assert (copy.root / "outputs/cyclegan/gun/generator.safetensors").exists()


def test_an_orange_class_shares_no_cyclegan_with_steel_ones():
    orange = np.full_like(BAR, (235, 160, 60))
    assert [is_of_metal([Sprite(each, "a", "real", 60)]) for each in (BAR, orange)] == [True, False]
