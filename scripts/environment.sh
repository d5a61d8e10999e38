# Sourced by ./run and ./test: make .venv, or bring it up to date, and activate it.
python=
for candidate in ${PYTHON:-python3 python3.11 python3.12 python3.13 python}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        python=$candidate
        break
    fi
done
if [ -z "$python" ]; then
    echo "bagsight needs Python 3.11 or newer. Install it, or name it in the variable PYTHON." >&2
    exit 1
fi

# A virtual environment holds absolute paths, so a moved checkout needs a new one.
wanted="$PWD $(cat pyproject.toml constraints.txt | cksum)"
if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]; then
    echo "Installing bagsight into .venv. PyTorch makes this a few gigabytes and a few minutes." >&2
    "$python" -m venv --clear .venv
    .venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev,dask,postgres,s3]'
    # Bare `mlflow` runs none of bagsight's code, so the environment turns its telemetry off.
    echo 'export MLFLOW_DISABLE_TELEMETRY=true' >> .venv/bin/activate
    echo "$wanted" > .venv/installed
fi
. .venv/bin/activate
