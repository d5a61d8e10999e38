"""Model versions, and the aliases `candidate` and `champion`."""

from dataclasses import dataclass
from pathlib import Path

import mlflow

from .packaging import log_detector, model_hash, runtime_hash

CANDIDATE, CHAMPION = "candidate", "champion"


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    description: str
    tags: dict[str, str]

    @property
    def uri(self) -> str:
        return f"models:/{self.name}/{self.number}"


def find_version(name: str, alias: str) -> Version | None:
    client = mlflow.MlflowClient()
    models = client.search_registered_models(f"name = '{name}'")
    number = client.get_registered_model(name).aliases.get(alias) if models else None
    if number is None:
        return None
    found = client.get_model_version(name, str(number))
    return Version(name, int(number), found.description or "", dict(found.tags))


def register_candidate(name: str, model_folder: Path, run_id: str) -> int:
    """The same weights with the same code keep their version."""
    client = mlflow.MlflowClient()
    identity = f"{model_hash(model_folder)}-{runtime_hash()}"
    if known := client.search_model_versions(f"name = '{name}' and tag.identity = '{identity}'"):
        number = known[0].version
    else:
        number = mlflow.register_model(log_detector(model_folder, run_id), name, tags={"identity": identity}).version
    set_alias(name, CANDIDATE, int(number))
    return int(number)


def set_alias(name: str, alias: str, number: int) -> None:
    mlflow.MlflowClient().set_registered_model_alias(name, alias, str(number))


def annotate(name: str, number: int, description: str, tags: dict[str, str]) -> None:
    client = mlflow.MlflowClient()
    client.update_model_version(name, str(number), description)
    for key, value in tags.items():
        client.set_model_version_tag(name, str(number), key, value)
