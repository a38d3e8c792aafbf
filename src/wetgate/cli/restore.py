"""`wetgate restore` and `wetgate undo`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from inspect import Parameter, Signature, signature
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

import typer
from typer import Argument, Option

import wetgate
from wetgate.cli.terminal import Status, end_naming, listed, progress_bar, say, some
from wetgate.kinds import METHODS, STRENGTHS, Kind

ALWAYS_NAMED = Kind.DIRT, Kind.SCRATCH

Method = Annotated[str | None, Option(metavar="NAME", help="See `wetgate methods`.")]
Strength = Annotated[float | None, Option(metavar="X", help="Multiplies the strength, for this kind alone.")]
Workers = Annotated[int | None, Option(metavar="N", help="Threads to use. Default: one for each core.")]
AsJson = Annotated[bool, Option("--json", help="Print the summary as JSON.")]


def _with_options_of_kinds(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's options from its signature. This puts each kind's own in place of `**`."""
    options = dict.fromkeys(STRENGTHS, Strength) | dict.fromkeys(METHODS, Method)
    *named, _ = signature(command).parameters.values()
    added = (Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=each) for key, each in options.items())
    command.__signature__ = Signature([*named, *added])  # type: ignore[attr-defined]
    command.__annotations__ |= options
    return command


@_with_options_of_kinds
def restore(
    source: Annotated[
        Path, Argument(metavar="IN", help="A folder of frames, a pattern (reel.%07d.dpx), a video or a still.")
    ],
    destination: Annotated[Path, Argument(metavar="OUT", help="A folder, a .mkv, .mov or .mp4 file, or a still.")],
    only: Annotated[
        str | None,
        Option(metavar="KIND", help=f"Repair one kind of damage: {', '.join(kind.traits.plural for kind in Kind)}."),
    ] = None,
    strength: Annotated[
        float | None, Option(metavar="X", help="Above 1 repairs more doubtful damage, below 1 less. Default: 1.")
    ] = None,
    polarity: Annotated[str | None, Option(metavar="dark|bright", help="Repair only damage of this tone.")] = None,
    largest_dirt: Annotated[
        str | None, Option(metavar="PIXELS", help="Leave dirt that is longer than this for review. Default: any.")
    ] = None,
    transport: Annotated[
        str | None,
        Option(metavar="vertical|horizontal", help="Which way the film ran, and so its scratches. Default: vertical."),
    ] = None,
    frames: Annotated[
        str | None,
        Option(metavar="A-B", help="Write only these, by the reel's own numbers. With --overwrite, redo only these."),
    ] = None,
    keep_out: Annotated[
        list[str] | None,
        Option(metavar="X,Y,W,H[@A-B]", help="Change nothing in this box, or where this mask image is white."),
    ] = None,
    infrared: Annotated[
        str | None, Option(metavar="alpha|PATH", help="The infrared scan: in the fourth channel, or its own reel.")
    ] = None,
    mask: Annotated[
        Path | None, Option(metavar="PATH", help="Also repair what these mattes mark. One image serves every frame.")
    ] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model from `wetgate teach`.")] = None,
    detect_only: Annotated[
        bool, Option("--detect-only", help="Make the record alone; `wetgate review` writes OUT.")
    ] = False,
    settings: Annotated[Path | None, Option(metavar="FILE.toml", help="Settings; options win over them.")] = None,
    fps: Annotated[
        str | None, Option(metavar="RATE", help="Of a video made from a sequence. Default: its headers', or 24.")
    ] = None,
    progressive: Annotated[bool, Option("--progressive", help="Do not examine a video for fields.")] = False,
    manifest: Annotated[bool, Option("--manifest", help="Write MD5 checksums of OUT into its record.")] = False,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Share the work among a Dask scheduler's workers.")
    ] = None,
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where the networks run.")] = "cpu",
    as_json: AsJson = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace what wetgate wrote to OUT before.")] = False,
    discard_decisions: Annotated[
        bool, Option("--discard-decisions", help="Let the review's decisions go, on frames that are redone.")
    ] = False,
    **of_kinds: Any,
) -> None:
    """Remove dirt, scratches, large damage and gate dirt from a reel. Run it again to resume."""
    with progress_bar("Restoring") as progress:
        summary = wetgate.restore(
            source,
            destination,
            only=only,
            strength=strength,
            polarity=polarity,
            largest_dirt=largest_dirt,
            transport=transport,
            frames=frames,
            keep_out=keep_out,
            infrared=infrared,
            mask=mask,
            model=model,
            detect_only=detect_only,
            discard_decisions=discard_decisions,
            settings=settings,
            fps=fps,
            progressive=progressive,
            manifest=manifest,
            workers=workers,
            scheduler=scheduler,
            device=device,
            overwrite=overwrite,
            progress=progress,
            **of_kinds,
        )
    for line in [json.dumps(asdict(summary))] if as_json else _in_words(summary, detect_only):
        say(line)
    for fault in summary.faults:
        say(f"wetgate: {fault}", err=True)
    end_naming(summary.unreadable, "could not be read")
    if summary.sidecars_unreadable or summary.faults:
        raise typer.Exit(Status.SOME_FRAMES)


def undo(
    restored: Annotated[Path, Argument(metavar="OUT", help="What `restore` wrote, with its record beside it.")],
    destination: Annotated[Path, Argument(metavar="DEST", help="A new folder or file for the source.")],
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Take every repair back, and check the result against the source's checksums."""
    with progress_bar("Undoing") as progress:
        undone = wetgate.undo(restored, destination, workers=workers, progress=progress)
    exact = f"{undone.frames - len(undone.inexact)} of {some(undone.frames, 'frame')}"
    say(json.dumps(asdict(undone)) if as_json else f"{exact} in {undone.destination} match the source's checksums.")
    end_naming(undone.inexact, "is not as the source had it")


def _in_words(summary: "wetgate.Summary", detect_only: bool) -> Iterator[str]:
    earlier = f" ({summary.resumed} done earlier)" if summary.resumed else ""
    done = f"{some(summary.frames, 'frame')}{earlier} in {summary.seconds:.1f} s"
    repairs = repairs_in_words(summary)
    if detect_only:
        yield f"Searched {done}. To see the repairs and write them: wetgate review {quote(summary.destination)}"
        yield f"Recorded {repairs}."
    else:
        yield f"Restored {done} to {summary.destination}"
        yield f"Made {repairs}."
    yield f"Found {some(summary.shots, 'shot')} and {some(summary.repeats, 'repeated frame')}."
    yield f"The record is {summary.record}"
    if summary.manifest:
        yield f"The manifest is {summary.manifest}"
    if summary.gaps:
        yield f"Missing from the source: frames {listed(summary.gaps)}."
    if summary.left_out:
        yield f"Left out of the output: {listed(summary.left_out)}."
    yield from summary.notes
    if summary.edited:
        yield f"Changed since wetgate wrote them, and left alone: {listed(summary.edited)}."
    for remark, spans in (summary.remarks | summary.unsearched).items():
        yield f"On frames {listed(spans)}, {remark}."
    if not summary.lossless:
        yield "This format is lossy and cannot be undone exactly. For an archive, write .mkv or a folder."


def repairs_in_words(summary: "wetgate.Summary") -> str:
    """Dirt and scratches, and then any other kind that there is."""
    counts = {kind: getattr(summary, kind.traits.plural) for kind in (*ALWAYS_NAMED, *Kind)}
    *most, last = (some(count, f"{kind} repair") for kind, count in counts.items() if count or kind in ALWAYS_NAMED)
    return f"{', '.join(most)} and {last}"


commands = (restore, undo)
