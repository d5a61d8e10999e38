import numpy as np
import torch
from builders import PARAMS
from torch import nn

from bagsight.params import DcganParams, read_yaml
from bagsight.synthesis.dcgan import Dcgan
from bagsight.workspace.creation import TEMPLATE


def test_the_papers_networks_have_six_blocks_at_256_px_and_take_a_step():
    paper = DcganParams(**read_yaml(TEMPLATE / "pipelines/presets/paper.yaml")["dcgan"])
    assert (paper.latent, paper.iterations, paper.batch_size, paper.learning_rate, paper.betas) == (
        100,
        20_000,
        16,
        0.0002,
        (0.5, 0.999),
    )
    gan = Dcgan(paper.model_copy(update={"batch_size": 2}), seed=0)
    assert sum(isinstance(layer, nn.ConvTranspose2d) for layer in gan.generator) == 6
    assert sum(isinstance(layer, nn.Conv2d) for layer in gan.discriminator) == 6
    before = [network[0].weight.clone() for network in (gan.generator, gan.discriminator)]
    next(gan.train(np.zeros((2, 256, 256, 3), np.uint8)))
    assert not torch.equal(before[0], gan.generator[0].weight)
    assert not torch.equal(before[1], gan.discriminator[0].weight)


def test_the_generator_learns_a_blue_bar_on_white():
    canvases = np.full((8, 32, 32, 3), 255, np.uint8)
    canvases[:, 10:22, 3:29] = (20, 70, 160)
    gan = Dcgan(PARAMS.dcgan.model_copy(update={"iterations": 200}), seed=0)
    untrained = np.abs(gan.draw(8, 0) - canvases.astype(float)).mean()
    list(gan.train(canvases))
    assert np.abs(gan.draw(8, 0) - canvases.astype(float)).mean() < untrained / 3
    assert (gan.draw(4, 1) == gan.draw(4, 1)).all()
