"""Real MLflow servers on loopback."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager


def environment(**more):
    """MLflow in this process may have put its own store and experiment into the environment."""
    ours = ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT")
    return {key: value for key, value in os.environ.items() if not key.startswith(ours)} | more


@contextmanager
def mlflow_server(command, folder, log, **variables):
    """Yield its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with log.open("w") as file:
        process = subprocess.Popen(
            ["mlflow", *command.split(), "--port", str(port)],
            cwd=folder,
            env=environment(**variables),
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    try:
        for _ in range(360):
            assert process.poll() is None, log.read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
