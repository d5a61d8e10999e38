"""Where a study is kept: in a file of its own, or in a PostgreSQL database that several workers share."""

import os
from pathlib import Path

from optuna.storages import RDBStorage
from sqlalchemy import create_engine, exc

from ..errors import BagsightError
from .claims import share_out

SHARED_STORAGE = "OPTUNA_STORAGE"


def open_storage(file: Path) -> RDBStorage:
    url = os.environ.get(SHARED_STORAGE)
    if not url:
        return file_storage(file)
    if not url.startswith("postgresql"):
        raise BagsightError(f"{SHARED_STORAGE} must be a PostgreSQL URL, such as postgresql://USER@HOST/DATABASE.")
    opened: list[RDBStorage] = []
    try:
        engine = create_engine(url)
        # One at a time, as the first makes the tables.
        share_out(engine, "bagsight", ["tables"], lambda _: bool(opened), lambda _: opened.append(RDBStorage(url)))
    except ImportError as error:
        raise BagsightError(
            f"{SHARED_STORAGE} needs {error.name}. Install bagsight with its extra `postgres`."
        ) from error
    except (exc.SQLAlchemyError, ValueError) as error:
        cause = " ".join(str(getattr(error, "orig", "it is no valid URL")).split())
        raise BagsightError(f"The database in {SHARED_STORAGE} cannot be opened: {cause}") from None
    return opened[0]


def file_storage(file: Path) -> RDBStorage:
    if not file.exists():
        # Under another name at first: Optuna cannot open a database whose making was cut short.
        partial = file.with_name(f".{file.name}.partial")
        partial.unlink(missing_ok=True)
        RDBStorage(f"sqlite:///{partial}").engine.dispose()
        partial.replace(file)
    return RDBStorage(f"sqlite:///{file}")
