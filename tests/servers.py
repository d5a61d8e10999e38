"""Real servers on loopback: MLflow, PostgreSQL, S3 and Dask."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest


def environment(**more):
    """MLflow in this process may have put its own store and experiment into the environment."""
    ours = ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT")
    return {key: value for key, value in os.environ.items() if not key.startswith(ours)} | more


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, folder, log, variables=None, stop=signal.SIGKILL, **options):
    with log.open("a") as file:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment(**variables or {}),
            stdout=file,
            stderr=file,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, stop)
        process.wait()


def wait_until(ready, process, log):
    for _ in range(1800):
        if ready():
            return
        assert process.poll() is None, log.read_text()
        time.sleep(0.1)
    raise TimeoutError(log.read_text())


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, folder, log, **variables):
    """Yield its port."""
    port = free_port()
    with running([*command, "--host", "127.0.0.1", "--port", port], folder, log, variables) as process:
        wait_until(lambda: listens(port), process, log)
        yield port


@contextmanager
def mlflow_server(command, folder, log, **variables):
    """Yield its address."""
    with serving(
        ["mlflow", *command.split()], folder, log, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", **variables
    ) as port:
        yield f"http://127.0.0.1:{port}"


@contextmanager
def s3_server(folder, bucket):
    """Yield the variables that lead a client to it."""
    import boto3

    with serving(["moto_server"], folder, folder / "s3.log") as port:
        url = f"http://127.0.0.1:{port}"
        boto3.client(
            "s3", "us-east-1", endpoint_url=url, aws_access_key_id="a", aws_secret_access_key="b"
        ).create_bucket(Bucket=bucket)
        keys = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_DEFAULT_REGION": "us-east-1"}
        yield {"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true", **keys}


@contextmanager
def dask_cluster(folder):
    """Yield the scheduler's address, and its two workers' processes. They run in a folder of their own."""
    from distributed import Client

    log, quiet = folder / "dask.log", ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        address = f"tcp://127.0.0.1:{stack.enter_context(serving(['dask', 'scheduler', *quiet], folder, log))}"
        worker = ["dask", "worker", address, "--host", "127.0.0.1", "--nthreads", 1, "--no-nanny", *quiet]
        workers = [stack.enter_context(running(worker, folder, log)) for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


@contextmanager
def postgres(*databases):
    """Yield the server's URL, without a database."""
    debian = os.pathsep.join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)))
    if not (initdb := shutil.which("initdb", path=f"{debian}{os.pathsep}{os.environ['PATH']}")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed: see CONTRIBUTING.md")
    tools, port = Path(initdb).resolve().parent, free_port()
    # It refuses to run as root, and another user cannot enter pytest's folders.
    user = {"user": pwd.getpwnam("nobody").pw_uid} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as scratch:
        folder, log = Path(scratch), Path(scratch, "log")
        os.chown(folder, user.get("user", -1), -1)
        options = {"cwd": folder, "check": True, "capture_output": True, **user}
        subprocess.run([initdb, "data", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync"], **options)
        server = [tools / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with running(server, folder, log, stop=signal.SIGQUIT, **user) as process:
            where = ["--host=127.0.0.1", f"--port={port}", "--username=test"]
            wait_until(lambda: subprocess.call([tools / "pg_isready", "-q", *where]) == 0, process, log)
            for database in databases:
                subprocess.run([tools / "createdb", *where, database], **options)
            yield f"postgresql://test@127.0.0.1:{port}"
