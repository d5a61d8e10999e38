"""One GAN for several classes, so that a rare class learns from the cut-outs of the common ones."""

from itertools import chain

import numpy as np

from ..params.sections import Params
from ..sources import SHARED_GAN
from ..synthesis.generators.screening import RealCutouts
from ..synthesis.physics.matter import METAL, TOTAL, to_matter
from ..synthesis.sprites import Sprite, load_sprites
from ..workspace.layout import CUTOUTS
from ..workspace.manifests import training_manifest
from ..workspace.shared_gans import save_served_classes
from .cyclegan import ClassPhotos, train_cyclegan
from .dcgan import train_dcgan
from .gans import gan_material, gan_stage, keep_gan
from .skipping import record_skip, skip

# Of a class. From fewer, even a shared DCGAN can only copy.
FEWEST_CUTOUTS = 3
# Of a class's attenuation: the share of metal from which it is made of metal.
MOSTLY = 0.5


def share_dcgan(name: str, params: Params) -> None:
    stage, settings, manifest = f"{SHARED_GAN}/dcgan", params.dcgan, training_manifest(params)
    cutouts = {label: own for label, own in _cutouts(params).items() if len(own) >= FEWEST_CUTOUTS}
    every = list(chain(*cutouts.values()))
    if len(every) < settings.min_cutouts:
        return skip(stage, name, f"it has {len(every)} cut-outs, and needs {settings.min_cutouts}")
    if keep_gan(stage, name, material := gan_material("dcgan", params, every, classes=list(cutouts))):
        return None
    with (
        gan_stage(stage, material, params) as (checkpoints, out),
        checkpoints.start_run("dcgan-shared", manifest, "dcgan") as run,
    ):
        train_dcgan(list(map(RealCutouts, cutouts.values())), params, checkpoints.open(name), run, out)
        out.metrics |= {"trained": True, "cutouts": len(every)}
        return save_served_classes(out.files, list(cutouts))


def share_cyclegan(name: str, params: Params) -> None:
    """For the classes of metal. Any other has a look of its own, and so gets a CycleGAN of its own."""
    stage, settings, manifest = f"{SHARED_GAN}/cyclegan", params.cyclegan, training_manifest(params)
    cutouts = {label: own for label, own in _cutouts(params).items() if is_of_metal(own)}
    every, photos = list(chain(*cutouts.values())), manifest.photos[manifest.photos.label.isin(cutouts)]
    if photos.empty:
        return skip(stage, name, "the data has no photos of a metal class in Camera/<class>/")
    if len(every) < settings.min_cutouts:
        return skip(stage, name, f"it has {len(every)} cut-outs of metal, and needs {settings.min_cutouts}")
    if keep_gan(stage, name, material := gan_material("cyclegan", params, every, photos.hash, list(cutouts))):
        return None
    with gan_stage(stage, material, params) as (checkpoints, out):
        classes = [ClassPhotos.of(label, cutouts[label], manifest, params) for label in sorted(set(photos.label))]
        if (objects := sum(len(each.objects) for each in classes)) < settings.min_photos:
            return record_skip(
                name, f"its photos give {objects} usable objects, and it needs {settings.min_photos}", out
            )
        with checkpoints.start_run("cyclegan-shared", manifest, "cyclegan") as run:
            real = [RealCutouts(own) for own in cutouts.values() if own]
            train_cyclegan(classes, real, params, checkpoints.open(name), run, out)
        out.metrics |= {"trained": True, "cutouts": len(every), "photo_objects": objects}
        return save_served_classes(out.files, list(cutouts))


def is_of_metal(cutouts: list[Sprite]) -> bool:
    """A class without any is taken to be, as most threats are."""
    matter = sum((to_matter(each.pixels).sum(axis=(0, 1)) for each in cutouts), np.zeros(2))
    return bool(matter[METAL] >= MOSTLY * matter[TOTAL])


def _cutouts(params: Params) -> dict[str, list[Sprite]]:
    return {label: load_sprites(CUTOUTS, label) for label in params.classes.keep}
