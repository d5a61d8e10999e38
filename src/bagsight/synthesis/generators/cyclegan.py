"""The CycleGAN of the paper's section 4.3 (Zhu et al., 2017): photos to X-ray cut-outs and back."""

import copy
import itertools
import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn
from torch.nn.functional import l1_loss, softplus

from ...checkpoints import Checkpoint, seed_step
from ...hardware import find_device, prepare_for_training
from ...losses import Steps
from ...parallel import batched
from ...params.sections import CycleganParams
from ..sprites import matter_mask
from .adversarial import finite_losses, forward_autocast, initialised, jitter, running_average, to_canvases, to_images

# How far below white a pixel is wholly the object's.
OPAQUE = 0.45
STATISTICS_BATCHES = 30


def _normalised(convolution: nn.Conv2d | nn.ConvTranspose2d, activation: nn.Module) -> nn.Sequential:
    # With the paper's batch of 1, this is instance normalisation.
    return nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels), activation)


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            _normalised(nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.ReLU(True)),
            _normalised(nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.Identity()),
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.change(features)


def build_generator(params: CycleganParams) -> nn.Sequential:
    """Three convolution blocks, the residual blocks, and three deconvolution blocks."""
    width = params.channels
    kernel = params.outer_kernel_px
    return initialised(
        nn.Sequential(
            _normalised(nn.Conv2d(3, width, kernel, 1, kernel // 2, bias=False), nn.ReLU(True)),
            _normalised(nn.Conv2d(width, 2 * width, 3, 2, 1, bias=False), nn.ReLU(True)),
            _normalised(nn.Conv2d(2 * width, 4 * width, 3, 2, 1, bias=False), nn.ReLU(True)),
            *(ResidualBlock(4 * width) for _ in range(params.residual_blocks)),
            _normalised(nn.ConvTranspose2d(4 * width, 2 * width, 4, 2, 1, bias=False), nn.ReLU(True)),
            _normalised(nn.ConvTranspose2d(2 * width, width, 4, 2, 1, bias=False), nn.ReLU(True)),
            nn.Sequential(nn.ConvTranspose2d(width, 3, kernel, 1, kernel // 2), nn.Tanh()),
        )
    )


def build_discriminator(params: CycleganParams) -> nn.Sequential:
    """Four convolution blocks, and a verdict for each patch."""
    width = params.channels
    return initialised(
        nn.Sequential(
            nn.Sequential(nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2)),
            _normalised(nn.Conv2d(width, 2 * width, 4, 2, 1, bias=False), nn.LeakyReLU(0.2)),
            _normalised(nn.Conv2d(2 * width, 4 * width, 4, 2, 1, bias=False), nn.LeakyReLU(0.2)),
            _normalised(nn.Conv2d(4 * width, 8 * width, 3, 1, 1, bias=False), nn.LeakyReLU(0.2)),
            nn.Conv2d(8 * width, 1, 3, 1, 1),
        )
    )


def count_iterations(params: CycleganParams, photos: int, cutouts: int) -> int:
    """An epoch is one pass over the larger of the two sets."""
    if params.epochs is None:
        return int(params.iterations or 0)
    return params.epochs * math.ceil(max(photos, cutouts) / params.batch_size)


def _crop(canvas: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """Around a point of the object. A photo brings its shape along, so only texture is learnt, and that is local."""
    points = np.argwhere(matter_mask(canvas))
    centre = points[rng.integers(len(points))] if len(points) else np.zeros(2, int)
    y, x = np.clip(centre - side // 2, 0, len(canvas) - side)
    return canvas[y : y + side, x : x + side]


class Cyclegan:
    def __init__(self, params: CycleganParams, seed: int) -> None:
        torch.manual_seed(seed)
        prepare_for_training()
        self.params, self.device, self._seed = params, find_device(), seed
        self.to_xray, self.to_photo, self.xray_discriminator, self.photo_discriminator = (
            build(params).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            for build in (build_generator, build_generator, build_discriminator, build_discriminator)
        )
        self._average = running_average(self.to_xray)
        # The generator that translations come from.
        self.translator = self._average.module if params.average_weights else self.to_xray
        self._generators = [*self.to_xray.parameters(), *self.to_photo.parameters()]
        self._optimizers = [
            torch.optim.Adam(parameters, params.learning_rate, params.betas, fused=True)
            for parameters in (
                self._generators,
                [*self.xray_discriminator.parameters(), *self.photo_discriminator.parameters()],
            )
        ]

    def train(self, photo_canvases: np.ndarray, xray_canvases: np.ndarray, checkpoint: Checkpoint) -> Steps:
        networks = self.to_xray, self.to_photo, self.xray_discriminator, self.photo_discriminator, self._average
        for number, part in enumerate((*networks, *self._optimizers)):
            checkpoint.keep(f"part {number}", part)
        params, generators, (generator_step, discriminator_step) = self.params, self._generators, self._optimizers
        photo_batches, xray_batches = (
            self._batches(each, [self._seed, side], checkpoint.steps_done)
            for side, each in enumerate((photo_canvases, xray_canvases))
        )
        for iteration in checkpoint.remaining_steps(count_iterations(params, len(photo_canvases), len(xray_canvases))):
            seed_step(self._seed, iteration)
            photos, xrays = next(photo_batches), next(xray_batches)
            fake_xrays, fake_photos = self._draw(self.to_xray, photos, photos), self._draw(self.to_photo, xrays, xrays)

            cycle_loss = l1_loss(self._draw(self.to_photo, fake_xrays, photos), photos)
            cycle_loss += l1_loss(self._draw(self.to_xray, fake_photos, xrays), xrays)
            generator_loss = self._loss(self.xray_discriminator, fake_xrays, True)
            generator_loss += self._loss(self.photo_discriminator, fake_photos, True)
            generator_step.zero_grad()
            (generator_loss + params.cycle_weight * cycle_loss).backward(inputs=generators)
            generator_step.step()

            discriminator_loss = torch.stack(
                [
                    self._loss(discriminator, real, True) + self._loss(discriminator, fake.detach(), False)
                    for discriminator, real, fake in (
                        (self.xray_discriminator, xrays, fake_xrays),
                        (self.photo_discriminator, photos, fake_photos),
                    )
                ]
            ).mean()
            discriminator_step.zero_grad()
            discriminator_loss.backward()
            discriminator_step.step()

            if params.average_weights:
                self._average.update_parameters(self.to_xray)
            losses = {"generator_loss": generator_loss, "discriminator_loss": discriminator_loss}
            yield iteration, finite_losses("cyclegan", iteration, **losses, cycle_loss=cycle_loss)

    @torch.no_grad()
    def translate(self, photo_canvases: np.ndarray) -> np.ndarray:
        """Each canvas whole, normalised as in training: by itself, or by the statistics of crops."""
        translator = copy.deepcopy(self.translator)
        if self.params.crop_px:
            crops = self._batches(photo_canvases, [0])
            torch.optim.swa_utils.update_bn([next(crops) - 1 for _ in range(STATISTICS_BATCHES)], translator)
            translator.eval()
        photos = (to_images(canvas[None], self.device) for canvas in photo_canvases)
        return np.concatenate([to_canvases(self._draw(translator, photo, photo)) for photo in photos])

    def _batches(self, canvases: np.ndarray, seed: list[int], done: int = 0) -> Iterator[torch.Tensor]:
        shuffling, size = np.random.default_rng(seed), self.params.batch_size
        endless = itertools.chain.from_iterable(shuffling.permutation(len(canvases)) for _ in itertools.count())
        for number, batch in enumerate(batched(itertools.islice(endless, done * size, None), size), start=done + 1):
            chosen, rng = [canvases[index] for index in batch], np.random.default_rng([*seed, number])
            if side := self.params.crop_px:
                chosen = [_crop(canvas, side, rng) for canvas in chosen]
            yield to_images(np.stack(chosen), self.device)

    def _draw(self, generator: nn.Module, images: torch.Tensor, outlined: torch.Tensor) -> torch.Tensor:
        # Convolutions pad with 0, so white is shifted there.
        drawn = forward_autocast(generator, images - 1)
        if not self.params.keep_outline:
            return drawn
        return 1 + (drawn - 1) * ((1 - outlined.amin(dim=1, keepdim=True)) / OPAQUE).clamp(max=1)

    def _loss(self, discriminator: nn.Module, images: torch.Tensor, as_real: bool) -> torch.Tensor:
        verdicts = forward_autocast(discriminator, (jitter(images) if self.params.augment else images) - 1)
        if self.params.least_squares:
            return (verdicts - float(as_real)).square().mean()
        return softplus(-verdicts if as_real else verdicts).mean()
