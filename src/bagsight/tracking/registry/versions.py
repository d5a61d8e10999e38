"""Model versions, and the aliases `candidate` and `champion`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import mlflow
from mlflow.exceptions import MlflowException

from ...detector.model_hashes import model_hash
from ...errors import BagsightError
from ..runs import active_run
from ..serving.packaging import log_detector, runtime_hash

CANDIDATE, CHAMPION = "candidate", "champion"


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    description: str
    tags: dict[str, str]
    created: datetime
    run_id: str | None

    @property
    def uri(self) -> str:
        return f"models:/{self.name}/{self.number}"

    @property
    def weights(self) -> str:
        """The same for two versions that differ in their code, runtime or threshold alone."""
        return self.tags.get("identity", f"version {self.number}").partition("-")[0]


def registered_model(name: str) -> Any:
    client = mlflow.MlflowClient()
    return client.get_registered_model(name) if client.search_registered_models(f"name = '{name}'") else None


def aliases(name: str) -> dict[str, int]:
    model = registered_model(name)
    return {alias: int(number) for alias, number in model.aliases.items()} if model else {}


def list_versions(name: str) -> list[Version]:
    versions = map(_as_version, mlflow.search_model_versions(filter_string=f"name = '{name}'"))
    return sorted(versions, key=lambda version: version.number)


def get_version(name: str, number: int) -> Version:
    try:
        return _as_version(mlflow.MlflowClient().get_model_version(name, str(number)))
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise BagsightError(
            f"{name} has no version {number}. `bagsight models list` shows those that it has."
        ) from None


def _as_version(found: Any) -> Version:
    created = datetime.fromtimestamp(found.creation_timestamp / 1000, UTC)
    return Version(
        found.name, int(found.version), found.description or "", dict(found.tags), created, found.run_id or None
    )


def find_version(name: str, alias: str) -> Version | None:
    number = aliases(name).get(alias)
    return None if number is None else get_version(name, number)


def identity_of(model_folder: Path) -> str:
    return f"{model_hash(model_folder)}-{runtime_hash()}"


def register_candidate(name: str, model_folder: Path, run_id: str) -> Version:
    """The same model with the same code keeps its version."""
    identity = identity_of(model_folder)
    if known := [version for version in list_versions(name) if version.tags.get("identity") == identity]:
        number = known[0].number
    else:
        with active_run(run_id):
            logged = log_detector(model_folder)
        number = int(mlflow.register_model(logged, name, tags={"identity": identity}).version)
    set_alias(name, CANDIDATE, number)
    return get_version(name, number)


def set_alias(name: str, alias: str, number: int) -> None:
    mlflow.MlflowClient().set_registered_model_alias(name, alias, str(number))


def annotate(version: Version, tags: dict[str, str], description: str | None = None) -> None:
    client = mlflow.MlflowClient()
    if description:
        client.update_model_version(version.name, str(version.number), description)
    for key, value in tags.items():
        client.set_model_version_tag(version.name, str(version.number), key, value)
