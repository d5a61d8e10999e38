"""Write a network as ONNX, with the code that takes a scan to its graphs and their answers to a prediction."""

import logging
import warnings
from dataclasses import replace
from pathlib import Path

import torch

from ...errors import BagsightError
from ...files import write_bytes
from ...imports import PACKAGE, files_loaded_with
from ..families import ONNX_FILES
from ..spec import DetectorSpec
from .exporting import export_graphs
from .pytorch_runtime import load_network

CODE_FOLDER = "threat_detector"


def export_onnx(model_folder: Path, spec: DetectorSpec, out: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            for name, program in export_graphs(load_network(model_folder, spec)).items():
                exported = torch.onnx.export(program, verbose=False)
                assert exported is not None
                # They hold the paths of this machine.
                for node in exported.model.graph.all_nodes():
                    node.metadata_props.clear()
                exported.save(out / ONNX_FILES[name], external_data=False)
    except (torch.onnx.OnnxExporterError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise BagsightError(f"{spec.backbone} cannot be converted to ONNX ({cause}).") from error
    replace(spec, runtime="onnx", precision="float32").save(out)
    modules = ("detector.runtimes.onnx_runtime", f"detector.{spec.family}.postprocess", "scans.pixels.bit_depth")
    for file in files_loaded_with(*modules):
        write_bytes(out / CODE_FOLDER / file.relative_to(PACKAGE), file.read_bytes())
    (out / CODE_FOLDER / "__init__.py").write_text('"""The code that the model beside it was exported with."""\n')
