"""Generate threats of one class with a DCGAN. What is heavy is imported only if there is one to train."""

from ..params.sections import Params
from ..training.skipping import skip
from ..workspace.layout import CUTOUTS
from ..workspace.shared_gans import served_classes


def run(params: Params, label: str) -> None:
    stage, name, settings = f"dcgan/{label}", f"DCGAN for {label}", params.dcgan
    if settings.is_off:
        return skip(stage, name, "dcgan.iterations is 0")

    from ..synthesis.sprites import load_sprites

    cutouts = load_sprites(CUTOUTS, label)
    if (count := len(cutouts)) < settings.min_cutouts and label not in served_classes("dcgan"):
        return skip(stage, name, f"it has {count} cut-outs, and needs {settings.min_cutouts}", cutouts=count)

    from ..training.dcgan import run_dcgan

    return run_dcgan(name, label, cutouts, params)
