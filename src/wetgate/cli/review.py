"""`wetgate review`, `wetgate teach` and `wetgate report`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wetgate.cli.restore import Workers
from wetgate.cli.terminal import progress_bar, say

Restored = Annotated[Path, Argument(metavar="OUT", help="As given to `restore`, with its record beside it.")]
Source = Annotated[Path | None, Option(metavar="IN", help="Where the source is now, if it has moved.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a file of the same name.")]


def review(
    restored: Restored,
    source: Source = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="Default: any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    apply: Annotated[bool, Option("--apply", help="Write the saved decisions to OUT, with no page.")] = False,
    workers: Workers = None,
) -> None:
    """See every repair in a browser; reject, promote and paint them."""
    if apply:
        from wetgate.review import tasks

        with progress_bar("Applying") as progress:
            count = tasks.apply(restored, source=source, workers=workers, progress=progress)
        say(f"Wrote {count} frame{'s' * (count != 1)}." if count else f"{restored} already follows every decision.")
        return
    import threading
    import webbrowser

    from wetgate.pipeline.workers import hired
    from wetgate.review.desk import Desk
    from wetgate.review.server import serve

    def announce(address: str) -> None:
        say(f"Reviewing {restored} at {address}")
        say("Each decision is saved as it is made. Ctrl-C ends the review.")
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    desk = Desk(restored, source)
    desk.footage.check()
    with hired(workers) as crew, suppress(KeyboardInterrupt):
        serve(desk, crew, port, announce)


def teach(
    restored: Annotated[list[Path], Argument(metavar="OUT...", help="Outputs that have been reviewed.")],
    model: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model's file, for `restore --model`.")],
    overwrite: Overwrite = False,
) -> None:
    """Train a model on the decisions made in review."""
    from wetgate.review import tasks

    for effect in tasks.teach(restored, model, overwrite=overwrite):
        say(str(effect))
    say(f"Wrote {model}")


def report(
    restored: Restored,
    html: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The report. Default: OUT.report.html.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Export the repairs as CSV.")] = None,
    json: Annotated[Path | None, Option(metavar="FILE", help="Export the repairs as JSON.")] = None,
    mattes: Annotated[Path | None, Option(metavar="FOLDER", help="Export a matte for each frame.")] = None,
    truth: Annotated[Path | None, Option(metavar="FOLDER", help="Export signed-off frames as ground truth.")] = None,
    log: Annotated[bool, Option("--log", help="The scan is flat: show its pictures as a print would be.")] = False,
    source: Source = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a report as one HTML file, or export the repairs and their mattes."""
    from wetgate.review import tasks

    exports = {"csv": csv, "json": json, "mattes": mattes, "truth": truth}
    for path in tasks.report(restored, html, **exports, source=source, log=log, overwrite=overwrite, workers=workers):
        say(f"Wrote {path}")


commands = (review, teach, report)
