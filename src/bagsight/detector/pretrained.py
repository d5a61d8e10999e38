"""The weights that training starts from."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file

from ..errors import BagsightError
from ..params.sections import RANDOM
from ..progress import warn
from ..weights import NoDownload, with_weights
from .backbone import create_body, require_any_size
from .families import build_network
from .network import Network
from .spec import WEIGHTS_FILE, DetectorSpec, read_spec


def initial_network(spec: DetectorSpec, weights: str, seed: int) -> tuple[Network, bool]:
    """A new network, and whether its backbone is pretrained. Only simulated data may do without, unasked."""
    torch.manual_seed(seed)
    network = build_network(spec)
    require_any_size(network.body, spec)
    if weights == RANDOM:
        return network, False
    try:
        body = with_weights(partial(create_body, spec), spec.backbone, weights, "detector.weights")
    except NoDownload as error:
        if not spec.simulated:
            raise BagsightError(f"{error} `{RANDOM}` trains without them, and gives a much weaker detector.") from error
        warn("the ImageNet weights cannot be downloaded, so the demo's backbone starts from random weights.")
        return network, False
    network.body.load_state_dict(body.state_dict())
    return network, True


def continued_network(spec: DetectorSpec, folder: Path, seed: int) -> Network:
    """With the weights of the model in `folder`. Each class keeps what it has learnt, and a new one starts afresh."""
    torch.manual_seed(seed)
    network, learnt, known = build_network(spec), load_file(folder / WEIGHTS_FILE), read_spec(folder).classes
    wider = build_network(replace(spec, classes=[*spec.classes, "one more"])).state_dict()
    for name, weights in network.state_dict().items():
        if weights.shape == wider[name].shape:
            weights.copy_(learnt[name])
            continue
        rows = len(wider[name]) - len(weights)
        shared = len(weights) - rows * len(spec.classes)
        weights[:shared] = learnt[name][:shared]
        by_class = dict(zip(known, learnt[name][shared:].split(rows), strict=True))
        for label, own in zip(spec.classes, weights[shared:].split(rows), strict=True):
            own.copy_(by_class.get(label, own))
    return network
