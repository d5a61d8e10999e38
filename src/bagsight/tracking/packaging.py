"""Log a trained detector as one MLflow model that needs no pickle, no network and no bagsight."""

import base64
import io
import json
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import Array, Object, Property
from PIL import Image

from ..detector.spec import OPENVINO, PYTORCH, SPEC_FILE, WEIGHTS_FILE
from ..fingerprints import PACKAGE, fingerprint
from ..simulation.bags import simulate_bag

RUNTIME_FILES = (
    "errors.py",
    "hardware.py",
    "scans/boxes.py",
    "scans/decoding.py",
    "scans/crop.py",
    "detector/spec.py",
    "detector/preprocessing.py",
    "detector/network.py",
    "detector/regions.py",
    "detector/views.py",
    "detector/pytorch_runtime.py",
    "detector/openvino_runtime.py",
    "detector/inference.py",
    "tracking/served.py",
)
REQUIREMENTS = ("mlflow", "numpy", "opencv-python-headless", "pandas", "pillow")
RUNTIME_REQUIREMENTS = {OPENVINO: ("openvino",), PYTORCH: ("safetensors", "timm", "torch", "torchvision")}


def weights_hash(model_folder: Path) -> str:
    return fingerprint([model_folder / WEIGHTS_FILE])


def model_hash(model_folder: Path) -> str:
    return fingerprint([model_folder / SPEC_FILE, model_folder / WEIGHTS_FILE])


def runtime_hash() -> str:
    return fingerprint(PACKAGE / name for name in RUNTIME_FILES)


def log_detector(model_folder: Path) -> str:
    """Into the active run. Returns the logged model's URI."""
    spec = json.loads((model_folder / SPEC_FILE).read_bytes())
    needed = (*REQUIREMENTS, *RUNTIME_REQUIREMENTS[spec["runtime"]])
    # The code goes under a name of its own. A process that has imported bagsight, or another model,
    # then still runs this model with the code that it was logged with.
    package = f"bagsight_model_{spec['runtime']}_{runtime_hash()}"
    with tempfile.TemporaryDirectory() as scratch:
        for name in RUNTIME_FILES:
            target = Path(scratch, package, name)
            target.parent.mkdir(parents=True, exist_ok=True)
            (target.parent / "__init__.py").touch()
            shutil.copyfile(PACKAGE / name, target)
        entry = Path(scratch, "model.py")
        entry.write_text(
            f"from mlflow.models import set_model\n\nfrom {package}.tracking.served import ThreatDetector\n\n"
            "set_model(ThreatDetector())\n"
        )
        # MLflow runs the entry file before it has copied the code.
        sys.path.append(scratch)
        logged = mlflow.pyfunc.log_model(
            name="detector",
            python_model=str(entry),
            code_paths=[str(Path(scratch, package))],
            artifacts={"detector": str(model_folder)},
            signature=_signature(spec["threshold"]),
            input_example=_input_example(),
            pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in needed],
            metadata={key: spec[key] for key in ("format", "classes", "threshold", "simulated", "palette")},
        )
    return str(logged.model_uri)


def _signature(threshold: float) -> ModelSignature:
    threat = Object(
        [
            Property("label", DataType.string),
            Property("score", DataType.double),
            Property("box", Array(DataType.double)),
        ]
    )
    outputs = [ColSpec(DataType.boolean, "alarm"), ColSpec(DataType.double, "score"), ColSpec(Array(threat), "threats")]
    return ModelSignature(
        inputs=Schema([ColSpec(DataType.string, "image")]),
        outputs=Schema(list(outputs)),
        params=ParamSchema([ParamSpec("threshold", DataType.double, threshold)]),
    )


def _input_example() -> pd.DataFrame:
    """A simulated bag, so that none of the user's scans travels with the model."""
    file = io.BytesIO()
    Image.fromarray(simulate_bag(["gun"], np.random.default_rng(0)).rgb).save(file, "JPEG")
    return pd.DataFrame({"image": [base64.b64encode(file.getvalue()).decode()]})
