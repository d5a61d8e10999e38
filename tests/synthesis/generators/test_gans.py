import numpy as np
import pytest
import torch
from builders import PARAMS, params_of
from torch import nn

from bagsight.checkpoints import Checkpoint
from bagsight.errors import BagsightError
from bagsight.hardware import find_device
from bagsight.synthesis.generators.cyclegan import Cyclegan, ResidualBlock, count_iterations
from bagsight.synthesis.generators.dcgan import Dcgan

PAPER = params_of("paper")


def bars(colour, side=32, count=8):
    canvases = np.full((count, side, side, 3), 255, np.uint8)
    canvases[:, side // 3 : -side // 3, 3:-3] = colour
    return canvases


def count(network, kind):
    return sum(isinstance(layer, kind) for layer in network.modules())


def all_change(networks, steps):
    before = [[parameter.clone() for parameter in network.parameters()] for network in networks]
    next(steps)
    return all(
        not torch.equal(old, new)
        for network, weights in zip(networks, before, strict=True)
        for old, new in zip(weights, network.parameters(), strict=True)
        if old.ndim > 1
    )


def test_the_papers_dcgan_has_six_blocks_at_256_px_and_takes_a_step():
    paper = PAPER.dcgan
    assert (paper.latent, paper.iterations, paper.batch_size) == (100, 20_000, 16)
    assert (paper.learning_rate, paper.betas, paper.augment, paper.average_weights) == (
        2e-4,
        (0.5, 0.999),
        False,
        False,
    )
    gan = Dcgan(paper.model_copy(update={"batch_size": 2}), seed=0)
    assert count(gan.generator, nn.ConvTranspose2d) == count(gan.discriminator, nn.Conv2d) == 6
    assert gan.discriminator(images := gan.generator(torch.randn(2, 100, device=find_device()))).shape == (2, 1)
    assert images.shape == (2, 3, 256, 256)
    assert all_change([gan.generator, gan.discriminator], gan.train([bars(0, 256, 2)], Checkpoint()))


def test_the_papers_cyclegan_has_nine_residual_blocks_at_256_px_and_takes_a_step():
    paper = PAPER.cyclegan
    assert (paper.size_px, paper.crop_px, paper.batch_size, paper.least_squares) == (256, None, 1, False)
    assert (paper.learning_rate, paper.betas, paper.keep_outline) == (2e-4, (0.5, 0.999), False)
    assert count_iterations(paper, photos=662, cutouts=451) == 100 * 662
    gan = Cyclegan(paper, seed=0)
    for generator, discriminator in ((gan.to_xray, gan.xray_discriminator), (gan.to_photo, gan.photo_discriminator)):
        kinds = [type(block if isinstance(block, ResidualBlock) else block[0]) for block in generator]
        assert kinds == [nn.Conv2d] * 3 + [ResidualBlock] * 9 + [nn.ConvTranspose2d] * 3
        assert [type(block) for block in discriminator] == [nn.Sequential] * 4 + [nn.Conv2d]
    networks = [gan.to_xray, gan.to_photo, gan.xray_discriminator, gan.photo_discriminator]
    assert all_change(networks, gan.train(bars(120, 256, 1), bars((20, 70, 160), 256, 1), Checkpoint()))
    assert gan.translate(bars(120, 256, 1)).shape == (1, 256, 256, 3)


def test_the_dcgan_learns_a_blue_bar_on_white():
    canvases = bars((20, 70, 160))
    gan = Dcgan(PARAMS.dcgan.model_copy(update={"iterations": 200}), seed=0)
    untrained = np.abs(gan.draw(8, 0) - canvases.astype(float)).mean()
    list(gan.train([canvases], Checkpoint()))
    assert np.abs(gan.draw(8, 0) - canvases.astype(float)).mean() < untrained / 3
    assert (gan.draw(4, 1) == gan.draw(4, 1)).all()


def test_the_cyclegan_turns_a_brown_bar_blue_and_draws_nothing_around_it():
    photos, xrays = bars((150, 100, 50)), bars((20, 70, 160))
    gan = Cyclegan(PARAMS.cyclegan.model_copy(update={"iterations": 150, "size_px": 32}), seed=0)
    list(gan.train(photos, xrays, Checkpoint()))
    translated, inside = gan.translate(photos), photos[..., 0] < 255
    red, _, blue = translated[inside].mean(axis=0)
    assert blue > red + 70
    assert (translated[~inside] == 255).all()


def test_a_loss_that_is_not_finite_stops_with_the_param_to_change():
    gan = Cyclegan(PARAMS.cyclegan.model_copy(update={"size_px": 32}), seed=0)
    next(gan.to_xray.parameters()).data.fill_(np.nan)
    with pytest.raises(BagsightError, match=r"cyclegan\.learning_rate"):
        next(gan.train(bars(120), bars(60), Checkpoint()))


def test_a_shared_dcgan_draws_the_class_that_it_is_asked_for():
    classes = [bars((20, 70, 160)), bars((20, 70, 160), count=3).swapaxes(1, 2).copy()]
    gan = Dcgan(PARAMS.dcgan.model_copy(update={"iterations": 250}), seed=0, classes=2)
    list(gan.train(classes, Checkpoint()))
    errors = [[np.abs(gan.draw(8, 0, number) - real[0].astype(float)).mean() for real in classes] for number in (0, 1)]
    assert errors[0][0] < errors[0][1] / 2 and errors[1][1] < errors[1][0] / 2
