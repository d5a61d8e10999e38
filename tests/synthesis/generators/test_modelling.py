import numpy as np
import pytest
from synthesis_builders import colours

from bagsight.synthesis.generators.guessed_matter import guess_matter
from bagsight.synthesis.generators.modelling import MODELS_PER_OBJECT, STEEL, model_threats, odd_ones, silhouettes
from bagsight.synthesis.generators.photos import PhotoObject
from bagsight.synthesis.physics.matter import METAL, darkness, to_matter
from bagsight.synthesis.sprites import Sprite, matter_mask, own_darkness


def tool(width=20, handle=(120, 120, 120)):
    pixels = np.full((width, 156, 3), 120, np.uint8)
    pixels[:, :78] = handle
    return np.pad(pixels, [(2, 2), (2, 2), (0, 0)], constant_values=255)


def test_a_coloured_handle_holds_less_steel_than_a_grey_one():
    def in_handle(photo):
        models = (guess_matter(photo, matter_mask(photo), np.random.default_rng(seed)) for seed in range(60))
        return np.mean([each[:, :70, METAL].sum() / each[..., METAL].sum() for each in models])

    assert in_handle(tool(handle=(200, 30, 30))) < 0.85 * in_handle(tool())


@pytest.mark.parametrize(("cutouts", "wanted"), [(0, STEEL), (3, 0.6)])
def test_a_model_has_its_photos_outline_and_is_as_dark_as_its_class(cutouts, wanted):
    thin = Sprite(np.full((8, 60, 3), 134, np.uint8), "knife", "real", 60)
    stout = PhotoObject(tool(60), "a")
    made = list(model_threats([stout], "knife", [thin] * cutouts, colours(), np.random.default_rng(0)))
    assert len({each.pixels.tobytes() for each in made}) == MODELS_PER_OBJECT
    for each in made:
        assert (matter_mask(each.pixels) == matter_mask(stout.pixels)).mean() > 0.95 and each.from_photo == "a"
        assert own_darkness(darkness(to_matter(each.pixels))[2:-2, 2:-2]) == pytest.approx(wanted, rel=0.2)


@pytest.mark.parametrize("is_pointed", [True, False])
def test_a_pointed_blade_may_be_broad_or_on_its_edge_and_a_blunt_shaft_or_a_handle_stays(is_pointed):
    photo = tool()
    photo[2:-2, 2:50] = 40
    for column in range(135, 160) if is_pointed else ():
        photo[: column - 135, column] = 255
    widths = [
        (guess_matter(photo, matter_mask(photo), np.random.default_rng(seed))[:, [20, 115], 0] > 0.05).sum(axis=0)
        for seed in range(40)
    ]
    handles, blades = np.transpose(widths)
    assert handles == pytest.approx(20, abs=3)
    assert (blades.min() < 10 and blades.max() > 35) if is_pointed else blades == pytest.approx(20, abs=3)


def test_a_silhouette_has_the_size_of_its_class():
    [sprite] = silhouettes([PhotoObject(tool(), "a")], "pliers", 100, colours())
    assert (sprite.pixels.shape[:2], sprite.box_px, sprite.label) == ((12, 78), 100, "pliers")


def test_a_box_among_blades_is_odd_and_among_a_few_objects_none_is():
    objects = [PhotoObject(tool(width), "") for width in [120, *[20] * 9]]
    assert odd_ones(objects).tolist() == [True, *[False] * 9]
    assert not odd_ones(objects[:4]).any()
