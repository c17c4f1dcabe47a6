"""The `gearwise` command. Each subcommand is a module here that parses, calls and prints.

A module imports the library inside its function, so that `--help` stays quick.
"""

import atexit
import gc
import logging
import os
import sys
from contextlib import nullcontext
from importlib import import_module
from typing import Any

import click

from gearwise.errors import GearwiseError
from gearwise.progress import showing_progress
from gearwise.version import __version__

COMMANDS = (
    "demo", "data", "inspect", "train", "adapt", "diagnose", "analyze", "serve", "evaluate", "tune", "reproduce",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with showing_progress() if sys.stderr.isatty() else nullcontext():
                return super().invoke(ctx)
        except GearwiseError as error:
            raise click.ClickException(str(error)) from error


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="gearwise")
def main() -> None:
    """Diagnose gearbox faults from vibration and thermal images, across speeds and loads.

    New here? Run `gearwise demo`.
    """
    # The matrices are small: starting and waking BLAS threads costs more than they save. Torch has its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # imports make many objects and no garbage, and would be swept over and over
    atexit.register(gc.freeze)  # and a last sweep, as Python ends, would take a twentieth of a small job
    log = logging.getLogger("gearwise")
    log.setLevel(logging.INFO)
    log.handlers = [_ToStandardError()]
