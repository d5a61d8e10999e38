"""Turn a trained network into what ships: the fastest runtime that keeps its accuracy."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import openvino

from ...errors import BagsightError
from ...hardware import find_device
from ...progress import say, warn
from ..families import TRUNK
from ..network import Network
from ..spec import OPENVINO, PYTORCH, DetectorSpec
from .exporting import export_graphs
from .openvino_runtime import cpu_has_bfloat16


def choose_runtime(
    ways: Iterable[DetectorSpec],
    accuracy_of: Callable[[DetectorSpec], dict[str, Any]],
    reference: dict[str, Any],
    max_loss: float,
) -> DetectorSpec:
    """The first way that keeps PyTorch's accuracy, which is the `reference`."""
    for spec in ways:
        loss = accuracy_loss(reference, accuracy_of(spec))
        if loss <= max_loss or spec.runtime == PYTORCH:
            return spec
        say(f"{spec.runtime} in {spec.precision} loses {loss:.4f} on validation, which is more than serving.max_loss.")
    raise BagsightError(f"OpenVINO does not keep this network's accuracy. Set serving.runtime to `{PYTORCH}`.")


def fastest_first(network: Network, spec: DetectorSpec, wanted: str, folder: Path) -> Iterator[DetectorSpec]:
    """The ways to run the network, each ready in `folder` when it is yielded. benchmarks/runtimes.py gave the order."""
    if wanted == OPENVINO or (wanted != PYTORCH and find_device().type == "cpu"):
        try:
            graphs = convert(network)
        except Exception as error:  # torch.export and OpenVINO share no base class.
            cause = f"{spec.backbone} cannot be converted for OpenVINO ({' '.join(str(error).split())[:200]})"
            if wanted == OPENVINO:
                raise BagsightError(f"{cause}. Set serving.runtime to `{PYTORCH}`.") from error
            warn(f"{cause}, so it ships with PyTorch, which is slower.")
        else:
            save_graphs(graphs, folder)
            for precision in ["bfloat16"] * cpu_has_bfloat16() + ["float32"]:
                yield replace(spec, runtime=OPENVINO, precision=precision)
        for file in [*folder.glob("*.xml"), *folder.glob("*.bin")]:
            file.unlink()
    if wanted != OPENVINO:
        yield replace(spec, runtime=PYTORCH, precision="float32")


def convert(network: Network) -> dict[str, openvino.Model]:
    return {
        name: openvino.convert_model(program, input=[[1, -1, -1, 3]] if name == TRUNK else None)
        for name, program in export_graphs(network).items()
    }


def save_graphs(graphs: dict[str, openvino.Model], folder: Path) -> None:
    for name, graph in graphs.items():
        try:
            openvino.save_model(graph, folder / f"{name}.xml", compress_to_fp16=False)
        except RuntimeError as error:  # It does not say why.
            raise BagsightError(f"{folder / name}.xml cannot be written. Is the disk full?") from error


def accuracy_loss(reference: dict[str, Any], reached: dict[str, Any]) -> float:
    return max((reference[name] or 0.0) - (reached[name] or 0.0) for name in ("map50", "auc"))
