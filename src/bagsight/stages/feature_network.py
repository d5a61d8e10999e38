"""Fetch the weights behind FID and KID once, so that no GAN's stage needs to download them."""

from pathlib import Path

from ..files import building, write_json
from ..params.sections import Params
from ..progress import warn
from ..workspace.layout import FEATURE_NETWORK


def run(params: Params) -> None:
    with building(FEATURE_NETWORK) as folder:
        is_needed = not (params.dcgan.is_off and params.cyclegan.is_off)
        fetched = is_needed and _fetch(params, folder)
        write_json(folder / "network.json", {"name": params.quality.network, "fetched": fetched})


def _fetch(params: Params, folder: Path) -> bool:
    from ..synthesis.quality.features import fetch_weights
    from ..weights import NoDownload

    try:
        fetch_weights(params.quality, params.seed, folder)
    except NoDownload as error:
        # FID and KID only describe the samples, so the detector need not wait for them.
        warn(f"FID and KID will not be measured. {error} Then run `dvc repro -f -s feature_network`.")
        return False
    return True
