"""The `bagsight` command. Commands import what they need when they run, so that --help is quick."""

import sys

import typer

from ..errors import BagsightError
from ..progress import say
from . import data, detection, labels, models, workspace
from .system_errors import explain, require_memory

app = typer.Typer(
    help="From a folder of X-ray baggage scans to a served threat detector.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data_app = typer.Typer(help="Manage the workspace's scans.", no_args_is_help=True, rich_markup_mode=None)
models_app = typer.Typer(
    help="See, move and export the registered models.", no_args_is_help=True, rich_markup_mode=None
)

for command in (
    workspace.init,
    workspace.upgrade,
    workspace.preset,
    workspace.status,
    data.inspect,
    data.export,
    detection.predict,
    detection.score,
    detection.evaluate,
    labels.prelabel,
    labels.audit,
):
    app.command()(command)
app.command(hidden=True)(workspace.stage)
data_app.command()(workspace.add)
app.add_typer(data_app, name="data")
models_app.command("list")(models.list_models)
for action in (models.history, models.promote, models.rollback, models.export):
    models_app.command()(action)
app.add_typer(models_app, name="models")


def main() -> None:
    try:
        require_memory()
        app()
    except BagsightError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except Exception as error:
        if not (message := explain(error)):
            raise
        say(f"Error: {message}")
        sys.exit(1)
