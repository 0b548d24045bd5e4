"""The amgstudy command. Each module here registers its commands, and imports heavy libraries inside them."""

import atexit
import gc
import io
import sys
from typing import Annotated, NoReturn

import typer

from amgstudy import __version__
from amgstudy.cli import converting, importing, jobs, reproducing, results, verdicts
from amgstudy.errors import StudyError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"amgstudy {__version__}")
        raise typer.Exit


@app.callback()
def _amgstudy(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Runs scaling studies of amgscale, and turns their records into tables, plots and a report."""


for commands in (jobs, results, verdicts, importing, converting, reproducing):
    commands.register(app)


def _fail(message: str, status: int) -> NoReturn:
    print(f"amgstudy: {message}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    # Searching the libraries' many objects for garbage, on the way and at the end, is a tenth of a command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal's encoding lacks
    try:
        app(prog_name="amgstudy")
    except StudyError as error:
        _fail(str(error), error.status)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 4)
