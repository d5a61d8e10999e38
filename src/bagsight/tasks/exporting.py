"""`bagsight models export`: a model as ONNX, in a folder that needs neither bagsight nor PyTorch."""

from pathlib import Path

from ..detector.runtimes.onnx_export import CODE_FOLDER, export_onnx
from ..detector.spec import read_spec
from ..errors import BagsightError
from ..files import write_text
from ..report.card import write_card
from ..user_folders import filling_empty
from .loading import downloaded, find_model, version_at

REQUIREMENTS = ("numpy>=2", "onnxruntime>=1.20", "opencv-python-headless>=5.1,<6")


def export_model(uri: str | None, out: Path) -> str:
    """Returns the model's URI."""
    with filling_empty(out) as folder, downloaded(uri := find_model(uri)) as model:
        spec, version = read_spec(model.files), version_at(uri)
        if not spec.familiar:
            raise BagsightError(
                f"{uri} is from an earlier bagsight, whose crop its threshold rests on, and would clear any scan. "
                "Train a new model with `dvc repro`, and export that."
            )
        export_onnx(model.files, spec, folder)
        name = f"{version.name}, version {version.number}" if version else "A threat detector"
        write_card(name, spec, version.description if version else None, CODE_FOLDER, folder)
        write_text(folder / "requirements.txt", "\n".join(REQUIREMENTS) + "\n")
    return uri
