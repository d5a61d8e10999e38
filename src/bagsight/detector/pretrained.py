"""The weights that training starts from."""

import logging
from pathlib import Path

import torch
from torchvision.models.detection import FasterRCNN

from ..errors import BagsightError
from ..progress import say, warn
from .network import build_network, create_body
from .spec import DetectorSpec

IMAGENET, RANDOM = "imagenet", "random"


def initial_network(spec: DetectorSpec, weights: str, seed: int) -> tuple[FasterRCNN, bool]:
    """A new network, and whether its backbone is pretrained. Only simulated data may do without, unasked."""
    torch.manual_seed(seed)
    try:
        network = build_network(spec)
    except RuntimeError as error:
        raise BagsightError(f"detector.backbone: timm has no backbone {spec.backbone!r} ({error})") from error
    if weights == RANDOM:
        return network, False
    if weights != IMAGENET and not Path(weights).is_file():
        raise BagsightError(f"detector.weights must be {IMAGENET}, {RANDOM} or a file, and there is no {weights}.")

    # The hub logs each retry, and asks for a token that public weights do not need.
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    if weights == IMAGENET:
        say(f"Loading the ImageNet weights of {spec.backbone}. With no network, this takes a minute to give up.")
    source = {} if weights == IMAGENET else {"file": weights}
    try:
        body = create_body(spec, pretrained=True, pretrained_cfg_overlay=source)
    except Exception as error:  # The hub, its HTTP client and safetensors share no base class.
        cause = " ".join(str(error).split())[:200]
        if weights != IMAGENET:
            raise BagsightError(f"detector.weights: {weights} holds no weights of {spec.backbone} ({cause})") from error
        if not spec.simulated:
            raise BagsightError(
                f"The ImageNet weights of {spec.backbone} cannot be downloaded from huggingface.co ({cause}).\n"
                "Connect once, or set detector.weights to a copy of that model's model.safetensors. "
                f"`{RANDOM}` trains without them, and gives a much weaker detector."
            ) from error
        warn("the ImageNet weights cannot be downloaded, so the demo's backbone starts from random weights.")
        return network, False
    network.backbone.body.load_state_dict(body.state_dict())
    return network, True
