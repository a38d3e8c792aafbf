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
        from wetgate.api import after_review

        with progress_bar("Applying") as progress:
            count = after_review.apply(restored, source=source, workers=workers, progress=progress)
        say(f"Wrote {count} frame{'s' * (count != 1)}." if count else f"{restored} already follows every decision.")
        return
    import threading
    import webbrowser

    from wetgate.pipeline.threads import worker_pool
    from wetgate.review.server import serve
    from wetgate.review.session import ReviewSession

    def announce(address: str) -> None:
        say(f"Reviewing {restored} at {address}")
        say("Each decision is saved as it is made. Ctrl-C ends the review.")
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    session = ReviewSession(restored, source)
    session.source_cache.check()
    with worker_pool(workers) as pool, suppress(KeyboardInterrupt):
        serve(session, pool, port, announce)


def teach(
    restored: Annotated[list[Path], Argument(metavar="OUT...", help="Outputs that have been reviewed.")],
    model: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model's file, for `restore --model`.")],
    overwrite: Overwrite = False,
) -> None:
    """Train a model on the decisions made in review."""
    from wetgate.api import after_review

    for effect in after_review.teach(restored, model, overwrite=overwrite):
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
    from wetgate.api import after_review

    exports = {"csv": csv, "json": json, "mattes": mattes, "truth": truth}
    for path in after_review.report(
        restored, html, **exports, source=source, log=log, overwrite=overwrite, workers=workers
    ):
        say(f"Wrote {path}")


commands = (review, teach, report)
