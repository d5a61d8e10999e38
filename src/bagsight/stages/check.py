"""Runs first in every `dvc repro`. It stops on bad params, and tells DVC which stages' code has changed."""

from ..detector.families import require_family
from ..errors import BagsightError
from ..params.sections import Params
from ..workspace.stage_fingerprints import (
    stage_names,
    write_code_fingerprint,
    write_links_fingerprint,
    write_model_labels_fingerprint,
    write_weights_fingerprints,
)


def run(params: Params) -> None:
    if not params.data.root.is_dir():
        raise BagsightError(
            f"There is no data: the folder {params.data.root} (data.root in params.yaml) does not exist.\n"
            "Correct data.root, or get the data with `dvc pull` or `bagsight data add PATH`."
        )
    require_family(params.detector.family)
    write_weights_fingerprints(params)
    write_links_fingerprint(params.data.root)
    write_model_labels_fingerprint()
    for stage in stage_names():
        write_code_fingerprint(stage)
