"""Translate one class's photos with a CycleGAN. What is heavy is imported only if there is one to train."""

from ..params.sections import Params
from ..training.skipping import skip
from ..workspace.layout import CUTOUTS
from ..workspace.shared_gans import served_classes


def run(params: Params, label: str) -> None:
    stage, name, settings = f"cyclegan/{label}", f"CycleGAN for {label}", params.cyclegan
    if settings.is_off:
        return skip(stage, name, "its length in params.yaml is 0")

    from ..synthesis.sprites import load_sprites
    from ..workspace.manifests import training_manifest

    manifest, cutouts = training_manifest(params), load_sprites(CUTOUTS, label)
    counts = {"cutouts": len(cutouts), "photos": int((manifest.photos.label == label).sum())}
    if not counts["photos"]:
        return skip(stage, name, f"the data has no photos in Camera/{label}/", **counts)
    if len(cutouts) < settings.min_cutouts and label not in served_classes("cyclegan"):
        return skip(stage, name, f"it has {len(cutouts)} cut-outs, and needs {settings.min_cutouts}", **counts)

    from ..training.cyclegan import run_cyclegan

    return run_cyclegan(name, label, cutouts, manifest, params)
