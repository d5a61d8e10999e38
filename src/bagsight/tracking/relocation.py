"""MLflow stores absolute paths. After a move or a copy, they are pointed at this workspace."""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

ARTIFACTS = "mlruns"
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


def relocate(database: Path, own_experiments: tuple[str, ...]) -> list[str]:
    """Returns the folders that the store pointed at before. Where our experiments lie tells which those are."""
    here = database.parent / ARTIFACTS
    with closing(sqlite3.connect(database, timeout=60)) as store, store:
        rows = store.execute("SELECT name, artifact_location FROM experiments").fetchall()
        before = {uri.rpartition("/")[0] for name, uri in rows if name in own_experiments and uri.startswith("file://")}
        before -= {here.as_uri()}
        for uri in before:
            # What bare `mlflow` made is a plain path, and what bagsight made is a URI.
            for old, new in ((f"{uri}/", f"{here.as_uri()}/"), (f"{_as_path(uri)}/", f"{here}/")):
                for table, column in PATH_COLUMNS:
                    store.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": old, "new": new},
                    )
    return [str(_as_path(uri).parent) for uri in sorted(before)]


def _as_path(uri: str) -> Path:
    return Path(unquote(uri.removeprefix("file://")))
