"""Turn a trained network into what ships: the fastest runtime that keeps its accuracy."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import openvino
from torchvision.models.detection import FasterRCNN

from ..errors import BagsightError
from ..hardware import find_device
from ..progress import warn
from .graphs import export_graphs
from .openvino_runtime import GRAPH_FILES, cpu_has_bfloat16
from .spec import OPENVINO, PYTORCH, DetectorSpec


def fastest_first(network: FasterRCNN, spec: DetectorSpec, wanted: str, folder: Path) -> Iterator[DetectorSpec]:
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
        for path in [each for name in GRAPH_FILES for each in folder.glob(f"{Path(name).stem}.*")]:
            path.unlink()
    if wanted != OPENVINO:
        yield replace(spec, runtime=PYTORCH, precision="float32")


def convert(network: FasterRCNN) -> list[openvino.Model]:
    trunk, head = export_graphs(network)
    return [openvino.convert_model(trunk, input=[[1, -1, -1, 3]]), openvino.convert_model(head)]


def save_graphs(graphs: list[openvino.Model], folder: Path) -> None:
    for graph, name in zip(graphs, GRAPH_FILES, strict=True):
        try:
            openvino.save_model(graph, folder / name, compress_to_fp16=False)
        except RuntimeError as error:  # It does not say why.
            raise BagsightError(f"{folder / name} cannot be written. Is the disk full?") from error
