"""A network family is a folder in this package, and `detector.family` names it. It has three modules:

- `architecture.py`, with a dataclass `Architecture`. Its fields name the detector's params that shape the network.
- `network.py`, with `build_network(spec)`, which returns a `Network` with random weights.
- `postprocess.py`, with `detect(graphs, pixels, spec)`, which runs the exported graphs and needs no PyTorch.

Each is imported only when it is needed, so that a model which OpenVINO serves loads without PyTorch.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import BagsightError
from ..scans.detections import Detections

if TYPE_CHECKING:
    from .network import Network
    from .spec import DetectorSpec

# An exported graph in some runtime. Its results hold until its next call.
Graph = Callable[..., Sequence[np.ndarray]]
# The graph that takes the scan: a batch of one, as bytes, with the channels last and the sides padded.
TRUNK = "trunk"
# The graph of a second stage, which takes regions of the trunk's features.
HEAD = "head"
ONNX_FILES = {TRUNK: "model.onnx", HEAD: "head.onnx"}


def require_family(name: str) -> None:
    folders = sys.modules[str(__package__)].__path__
    known = sorted(file.parent.name for folder in folders for file in Path(folder).glob("*/architecture.py"))
    if name not in known:
        raise BagsightError(f"detector.family: there is no family {name!r}. There are: {', '.join(known)}.")


def new_spec(classes: list[str], params: Mapping[str, Any], **more: Any) -> "DetectorSpec":
    """`params` is the section `detector`."""
    from .spec import DetectorSpec  # It brings OpenCV, which `check` must not wait for.

    family = params["family"]
    require_family(family)
    architecture = import_module(f".{family}.architecture", __package__).Architecture
    common, own = (
        {field.name: params[field.name] for field in fields(each) if field.name in params}
        for each in (DetectorSpec, architecture)
    )
    return DetectorSpec(classes, **common | more, architecture=own)


def build_network(spec: "DetectorSpec") -> "Network":
    return import_module(f".{spec.family}.network", __package__).build_network(spec)


def detect_with_graphs(graphs: Mapping[str, Graph], pixels: np.ndarray, spec: "DetectorSpec") -> Detections:
    return import_module(f".{spec.family}.postprocess", __package__).detect(graphs, pixels, spec)
