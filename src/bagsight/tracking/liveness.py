"""A killed process leaves its runs RUNNING. These signs of life let the next process end them."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import mlflow
import psutil
from mlflow.exceptions import MlflowException

PROCESS, HEARTBEAT = "process", "heartbeat"
SECONDS_BETWEEN_BEATS = 60
DEAD_AFTER_SECONDS = 15 * 60


def signs_of_life() -> dict[str, str]:
    return {PROCESS: f"{socket.gethostname()} {os.getpid()}", HEARTBEAT: str(round(time.time()))}


@contextmanager
def beating(run_id: str) -> Iterator[None]:
    client, over = mlflow.MlflowClient(), threading.Event()

    def beat() -> None:
        while not over.wait(SECONDS_BETWEEN_BEATS):
            # A store that is down or full stops the run at its next metric, with its own error.
            with suppress(MlflowException):
                client.set_tag(run_id, HEARTBEAT, signs_of_life()[HEARTBEAT])

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def end_dead_runs(experiment_id: str) -> None:
    """Runs that bagsight did not start are left alone."""
    query = f"attributes.status = 'RUNNING' and tags.{HEARTBEAT} != ''"
    for run in mlflow.search_runs([experiment_id], query, output_format="list"):
        last_beat, (host, _, process) = int(run.data.tags[HEARTBEAT]), run.data.tags[PROCESS].rpartition(" ")
        if time.time() - last_beat > DEAD_AFTER_SECONDS or (host == socket.gethostname() and _is_gone(int(process))):
            with suppress(MlflowException):  # Whoever may only read leaves it to the next.
                mlflow.MlflowClient().set_terminated(
                    run.info.run_id, "KILLED", max(last_beat * 1000, run.info.start_time)
                )


def _is_gone(process: int) -> bool:
    try:
        return bool(psutil.Process(process).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
