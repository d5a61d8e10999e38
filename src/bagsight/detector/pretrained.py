"""The weights that training starts from."""

from functools import partial

import torch
from torchvision.models.detection import FasterRCNN

from ..errors import BagsightError
from ..progress import warn
from ..weights import RANDOM, NoDownload, with_weights
from .network import build_network, create_body
from .spec import DetectorSpec


def initial_network(spec: DetectorSpec, weights: str, seed: int) -> tuple[FasterRCNN, bool]:
    """A new network, and whether its backbone is pretrained. Only simulated data may do without, unasked."""
    torch.manual_seed(seed)
    try:
        network = build_network(spec)
    except RuntimeError as error:
        raise BagsightError(f"detector.backbone: timm has no backbone {spec.backbone!r} ({error})") from error
    if weights == RANDOM:
        return network, False
    try:
        body = with_weights(partial(create_body, spec), spec.backbone, weights, "detector.weights")
    except NoDownload as error:
        if not spec.simulated:
            raise BagsightError(f"{error} `{RANDOM}` trains without them, and gives a much weaker detector.") from error
        warn("the ImageNet weights cannot be downloaded, so the demo's backbone starts from random weights.")
        return network, False
    network.backbone.body.load_state_dict(body.state_dict())
    return network, True
