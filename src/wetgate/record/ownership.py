"""Tells wetgate's own output from anything else, so that nothing else is ever replaced or removed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from wetgate.errors import BadInput
from wetgate.image.frame import Mapper
from wetgate.media.files import file_checksum
from wetgate.media.outputs import Form
from wetgate.media.reel import Reel
from wetgate.record.folder import Record
from wetgate.record.shard import Entry, Shard

LITTER = ("thumbs.db", "desktop.ini")  # with hidden files: what a file browser leaves in any folder that it opens


def names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir() if path.name[0] != "." and path.name.lower() not in LITTER}


def refuse_other_work(record: Record, form: Form, coming: set[str]) -> None:
    """OUT must be new, empty, or wetgate's. Once it is wetgate's, a user's file may lie there under another name."""
    out = record.out
    if record.path.exists() and not record.path.is_dir():
        raise BadInput(f"{record.path} is in the way of the record; move it, or choose another OUT")
    if not out.exists():
        return
    if form is not Form.FOLDER or not out.is_dir():
        if record.job() is None or form is Form.FOLDER or not (record.video() if form.is_video else record.shards()):
            raise BadInput(f"{out} exists, and wetgate did not write it; move it, or choose another OUT")
        return
    there = names_in(out)
    if record.job():  # read after the listing, as a run beside this one writes its job before any frame
        there &= coming
        for shard in record.shards() if there else ():
            there.difference_update(entry.name for entry in shard.entries() if entry.written)
    if there:
        raise BadInput(f"{out} holds {min(there)}, which wetgate did not write; choose a new or empty folder")


def refuse_unfit_place(out: Path) -> None:
    if out.is_mount():
        raise BadInput(f"{out} is a whole drive, with no place beside it for wetgate's files; name a folder inside it")
    if blocker := next((path for path in out.parents if path.is_file()), None):
        raise BadInput(f"cannot write {out}: {blocker} is not a folder")


def refuse_input_in_output(record: Record, given: Reel, role: str, picture: Reel) -> None:
    """No file of the source, its infrared or its mask may be, or be a link to, one that a run could replace."""
    out, ours = record.out, None
    if not out.exists() and not record.path.exists():
        return
    for path in _first_and_links(given):
        real = path.resolve()
        if real.is_relative_to(record.path):
            raise BadInput(f"{path} lies inside the record {record.path}; choose another OUT")
        inside = _same(real.parent, out) or _same(path.parent, out)
        if inside and given is not picture:  # a mask may lie among the frames, under a name of its own
            recorded = (entry.name for shard in record.shards() for entry in shard.entries())
            ours = ours or {name.casefold() for name in (*recorded, *map(picture.name, picture.numbers))}
            inside = real.name.casefold() in ours
        if inside or _same(real, out):
            way = "" if real == path.absolute() else f" ({path} leads to {real})"
            raise BadInput(f"{out} is the {role}{way}, which is never written to; choose another OUT")


def _first_and_links(reel: Reel) -> Iterator[Path]:
    """Its other files lie beside the first. A feature has too many to ask the disk about each."""
    first = reel.file(reel.numbers[0])
    yield first
    if first != reel.file(reel.numbers[-1]):
        with os.scandir(first.parent) as entries:
            links = {entry.name for entry in entries if entry.is_symlink()}
        if links:
            yield from (path for path in map(reel.file, reel.numbers) if path.name in links)


def _same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def differing(record: Record, form: Form, entries: Iterable[Entry], each: Mapper) -> Iterator[tuple[int, Path]]:
    """The numbers and files of those that OUT holds with other bytes than were written."""

    def checked(entry: Entry) -> tuple[int, Path] | None:
        path = form.place(record.out, entry.name)
        differs = entry.written and path.exists() and file_checksum(path) != entry.written
        return (entry.number, path) if differs else None

    return filter(None, each(checked, entries))


def video_differs(record: Record) -> bool:
    note = record.video()
    return note is not None and record.has_video() and file_checksum(record.out) != note.checksum


def refuse_edited(checksums: Mapping[Path, bytes]) -> None:
    for path, checksum in checksums.items():
        if path.exists() and path.stat().st_size and file_checksum(path) != checksum:
            raise BadInput(f"{path} was edited after wetgate wrote it, and would be lost; move it away first")


def withdraw(record: Record, form: Form, shards: Sequence[Shard], discard_decisions: bool = False) -> None:
    """Removes these shards, after the output that they account for. If anyone's work would go too, removes nothing.

    A video stays until another takes its place.
    """
    decisions = record.decisions.bearing_on([shard.span for shard in shards])
    if decisions and not discard_decisions:
        raise BadInput(
            f"redoing frames of {record.out} would lose {len(decisions)} of the decisions made in review; "
            "choose another OUT, or add --discard-decisions"
        )
    entries = (entry for shard in shards for entry in shard.entries() if not form.is_video)
    files = {form.place(record.out, entry.name): entry.written for entry in entries if entry.written}
    refuse_edited(files)
    if form.is_video and (note := record.video()):
        refuse_edited({record.out: note.checksum})
        record.note_video(note._replace(outdated=True))
    if shards and record.decisions.path.exists():
        record.decisions.discard(decisions)
    for path in (record.manifest, *files):
        path.unlink(missing_ok=True)
    for shard in shards:
        record.remove(shard)
