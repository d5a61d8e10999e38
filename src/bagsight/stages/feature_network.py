"""Fetch the weights behind FID and KID once, so that no GAN's stage needs the network."""

from ..files import building, write_json
from ..params import Params
from ..progress import warn
from ..synthesis.quality.features import WEIGHTS_FILE, fetch_weights
from ..weights import NoDownload
from ..workspace.layout import OUTPUTS


def run(params: Params) -> None:
    with building(OUTPUTS / "feature_network") as folder:
        try:
            fetch_weights(params.quality, params.seed, folder)
        except NoDownload as error:
            # FID and KID only describe the samples, so the detector need not wait for them.
            warn(f"FID and KID will not be measured. {error} Then run `dvc repro -f -s feature_network`.")
        write_json(
            folder / "network.json", {"name": params.quality.network, "fetched": (folder / WEIGHTS_FILE).exists()}
        )
