"""The DCGAN of the paper's section 4.2 (Radford et al., 2016), for one class or, told which to draw, for several."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.functional import one_hot, softplus

from ...checkpoints import Checkpoint, seed_step
from ...hardware import find_device, prepare_for_training
from ...losses import Steps
from ...params.sections import DcganParams
from .adversarial import finite_losses, forward_autocast, initialised, jitter, running_average, to_canvases, to_images

# The class stands beside the latent values this loudly, so that the generator heeds it from the start.
CLASS_SIGNAL = 4.0


def _widths(params: DcganParams) -> list[int]:
    """Channels of each block, from the image inward, down to 4 x 4. At 256 px there are six."""
    return [params.channels * min(2**block, 16) for block in range(int(math.log2(params.size_px)) - 2)]


def build_generator(params: DcganParams, classes: int = 1) -> nn.Sequential:
    widths = _widths(params)[::-1]
    inputs = params.latent + classes - 1
    layers: list[nn.Module] = [nn.Linear(inputs, widths[0] * 16), nn.Unflatten(1, (widths[0], 4, 4))]
    for wide, narrow in zip(widths, [*widths[1:], 3], strict=True):
        layers += [nn.BatchNorm2d(wide), nn.ReLU(True), nn.ConvTranspose2d(wide, narrow, 4, 2, 1)]
    return initialised(nn.Sequential(*layers, nn.Tanh()))


def build_discriminator(params: DcganParams, classes: int = 1) -> nn.Sequential:
    """It has a verdict for each class."""
    widths = _widths(params)
    layers: list[nn.Module] = []
    for narrow, wide in zip([3, *widths], widths, strict=False):
        layers += [
            nn.Conv2d(narrow, wide, 4, 2, 1),
            nn.BatchNorm2d(wide) if layers else nn.Identity(),
            nn.LeakyReLU(0.2),
        ]
    return initialised(nn.Sequential(*layers, nn.Flatten(), nn.Linear(widths[-1] * 16, classes)))


class Dcgan:
    def __init__(self, params: DcganParams, seed: int, classes: int = 1) -> None:
        torch.manual_seed(seed)
        prepare_for_training()
        self.params, self.device, self._seed, self._classes = params, find_device(), seed, classes
        self.generator, self.discriminator = (
            build(params, classes).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            for build in (build_generator, build_discriminator)
        )
        self._average = running_average(self.generator)
        # The generator that samples are drawn from.
        self.sampler = self._average.module if params.average_weights else self.generator
        self._optimizers = [
            torch.optim.Adam(network.parameters(), params.learning_rate, params.betas, fused=True)
            for network in (self.generator, self.discriminator)
        ]

    def train(self, canvases: Sequence[np.ndarray], checkpoint: Checkpoint) -> Steps:
        """Each class has its `canvases`, and the same share of the batches."""
        for number, part in enumerate((self.generator, self.discriminator, self._average, *self._optimizers)):
            checkpoint.keep(f"part {number}", part)
        params, images = self.params, [to_images(each, self.device) for each in canvases]
        generator_step, discriminator_step = self._optimizers
        for iteration in checkpoint.remaining_steps(params.iterations):
            seed_step(self._seed, iteration)
            self.generator.train()
            classes = torch.randint(self._classes, (params.batch_size,))
            real = torch.stack([images[each][torch.randint(len(images[each]), ())] for each in classes])
            fake = forward_autocast(self.generator, self._inputs(torch.randn(len(classes), params.latent), classes))

            discriminator_loss = softplus(-self._discriminate(real, classes)).mean()
            discriminator_loss += softplus(self._discriminate(fake.detach(), classes)).mean()
            discriminator_step.zero_grad()
            discriminator_loss.backward()
            discriminator_step.step()

            generator_loss = softplus(-self._discriminate(fake, classes)).mean()
            generator_step.zero_grad()
            generator_loss.backward(inputs=list(self.generator.parameters()))
            generator_step.step()

            if params.average_weights:
                self._average.update_parameters(self.generator)
            yield (
                iteration,
                finite_losses("dcgan", iteration, generator_loss=generator_loss, discriminator_loss=discriminator_loss),
            )

    def _inputs(self, latents: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
        return torch.cat([latents, CLASS_SIGNAL * one_hot(classes, self._classes)[:, 1:]], dim=1).to(self.device)

    def _discriminate(self, images: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
        verdicts = forward_autocast(self.discriminator, jitter(images) if self.params.augment else images)
        return verdicts.gather(1, classes[:, None].to(self.device))

    @torch.no_grad()
    def draw(self, count: int, seed: int, of_class: int | None = None) -> np.ndarray:
        """Canvases as uint8, of one class or of each in turn. The same seed gives the same latents."""
        latents = torch.randn(max(count, 64), self.params.latent, generator=torch.Generator().manual_seed(seed))
        in_turn = torch.arange(len(latents)) % self._classes
        # Averaged weights have no batch statistics of their own, so they are measured here.
        torch.optim.swa_utils.update_bn([self._inputs(latents, in_turn)[:64]], self.sampler)
        self.sampler.eval()
        inputs = self._inputs(latents, in_turn if of_class is None else torch.full_like(in_turn, of_class))
        return to_canvases(torch.cat([self.sampler(batch).cpu() for batch in inputs[:count].split(64)]))
