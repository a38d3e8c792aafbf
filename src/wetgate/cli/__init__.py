"""The command line. Each module lists its `commands`, and imports anything heavy only inside them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import typer

import wetgate
from wetgate.cli import evaluate, finish, lab, methods, process, restore, review
from wetgate.cli.terminal import guarded

ON_REELS, OTHERS = (restore, review, finish), (methods, evaluate, lab)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"wetgate {wetgate.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Options that come before any command."""


def _application(before_reels: Callable[[], None] | None = None) -> typer.Typer:
    application = typer.Typer(
        callback=_options,
        help=wetgate.__doc__,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for group in (*ON_REELS, *OTHERS):
        for command in group.commands:
            application.command()(guarded(command, before_reels if group in ON_REELS else None))
    return application


app = _application()
"""The commands, for a process that is not wetgate's own."""


def run() -> None:
    process.tune()
    _application(process.load_libraries)(prog_name="wetgate")
