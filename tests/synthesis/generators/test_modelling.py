import numpy as np
import pytest
from synthesis_builders import colours

from bagsight.synthesis.generators.modelling import STEEL, model_matter, model_threats, odd_ones
from bagsight.synthesis.generators.photos import PhotoObject
from bagsight.synthesis.physics.matter import METAL, darkness, to_matter
from bagsight.synthesis.sprites import Sprite, matter_mask


def tool(width=20, handle=(120, 120, 120)):
    pixels = np.full((width, 156, 3), 120, np.uint8)
    pixels[:, :78] = handle
    return np.pad(pixels, [(2, 2), (2, 2), (0, 0)], constant_values=255)


def test_a_coloured_handle_holds_less_steel_than_a_grey_one():
    def in_handle(photo):
        models = (model_matter(photo, matter_mask(photo), np.random.default_rng(seed)) for seed in range(20))
        return np.mean([each[:, :70, METAL].sum() / each[..., METAL].sum() for each in models])

    assert in_handle(tool(handle=(200, 30, 30))) < 0.75 * in_handle(tool())


@pytest.mark.parametrize(("cutouts", "wanted"), [(0, STEEL), (3, 0.6)])
def test_a_model_has_its_photos_outline_and_is_as_dark_as_its_class(cutouts, wanted):
    thin = Sprite(np.full((8, 60, 3), 134, np.uint8), "knife", "real", 60)
    made = list(
        model_threats([PhotoObject(tool(), "a")], "knife", [thin] * cutouts, colours(), np.random.default_rng(0))
    )
    assert len({each.pixels.tobytes() for each in made}) == 3
    for each in made:
        assert (matter_mask(each.pixels) == matter_mask(tool())).mean() > 0.97 and each.from_photo == "a"
        assert np.median(darkness(to_matter(each.pixels))[2:-2, 2:-2]) == pytest.approx(wanted, rel=0.2)


def test_a_box_among_blades_is_odd_and_among_a_few_objects_none_is():
    objects = [PhotoObject(tool(width), "") for width in [120, *[20] * 9]]
    assert odd_ones(objects).tolist() == [True, *[False] * 9]
    assert not odd_ones(objects[:4]).any()
