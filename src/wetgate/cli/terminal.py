"""What every command shares: one-line errors, exit statuses and the progress bar."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import wraps
from itertools import groupby
from typing import Any, NoReturn

import typer

from wetgate.errors import BadInput

MOST_LISTED = 10
MOST_NAMED = 500  # frames in a row with one trouble, each on a line of its own


class Status(IntEnum):
    FAULT = 1
    BAD_INPUT = 2
    SOME_FRAMES = 3
    INTERRUPTED = 130


def say(line: str, *, err: bool = False) -> None:
    """File names stay text, whatever bytes or control characters they hold."""
    typer.echo("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line), err=err)


def some(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def end_naming(frames: dict[str, str], trouble: str) -> None:
    for reason, run in groupby(frames, frames.get):
        names = list(run)
        for name in names if len(names) <= MOST_NAMED else [f"each of {len(names)}, from {names[0]} to {names[-1]},"]:
            say(f"wetgate: {name} {trouble}: {reason}", err=True)
    if frames:
        raise typer.Exit(Status.SOME_FRAMES)


def listed(items: Sequence[object]) -> str:
    more = f" and {len(items) - MOST_LISTED} more" if len(items) > MOST_LISTED else ""
    return ", ".join(map(str, items[:MOST_LISTED])) + more


def guarded(command: Callable[..., None], first: Callable[[], None] | None) -> Callable[..., None]:
    def stop(status: Status, line: str) -> NoReturn:
        say(f"wetgate: {line}", err=True)
        raise typer.Exit(status)

    @wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            if first:
                first()
            command(*arguments, **options)
        except BadInput as error:
            stop(Status.BAD_INPUT, str(error))
        except OSError as error:
            where = error.filename2 or error.filename
            stop(Status.FAULT, f"stopped: {error.strerror or error}" + (f": {where}" if where else ""))
        except MemoryError:
            stop(Status.FAULT, "stopped: out of memory; try fewer --workers")
        except KeyboardInterrupt:
            stop(Status.INTERRUPTED, "interrupted")

    return run


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the frames done and their total. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from numba.core.event import Listener, install_listener
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    from wetgate._compiled.kernels import COMPILING

    class Compiling(Listener):
        def on_start(self, event: Any) -> None:
            bar.update(task, description="Compiling, on this first run only")

        def on_end(self, event: Any) -> None:
            """The next frame done puts the label back."""

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), "frames,", TimeRemainingColumn(), "left"
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(label, total=None)
        with install_listener("numba:compile", Compiling()), install_listener(COMPILING, Compiling()):
            yield lambda done, total: bar.update(task, description=label, completed=done, total=total)
