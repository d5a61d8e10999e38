"""Train one DCGAN or CycleGAN for several classes. What is heavy is imported only if there is one to train."""

from ..params.sections import Params
from ..sources import SHARED_GAN
from ..training.skipping import skip

NAMES = {"dcgan": "shared DCGAN", "cyclegan": "shared CycleGAN"}


def run(params: Params, kind: str) -> None:
    settings = params.dcgan if kind == "dcgan" else params.cyclegan
    if settings.is_off or not settings.shared:
        reason = "its length in params.yaml is 0" if settings.is_off else f"{kind}.shared is false"
        return skip(f"{SHARED_GAN}/{kind}", NAMES[kind], reason)

    from ..training.shared_gans import share_cyclegan, share_dcgan

    return (share_dcgan if kind == "dcgan" else share_cyclegan)(NAMES[kind], params)
