"""Tells wetgate's own output from anything else, so that nothing else is ever replaced or removed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from wetgate.errors import BadInput
from wetgate.media.files import file_checksum
from wetgate.media.outputs import Form
from wetgate.record.folder import Record
from wetgate.record.shard import Shard

LITTER = ("thumbs.db", "desktop.ini")  # with hidden files: what a file browser leaves in any folder that it opens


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
    there = {path.name for path in out.iterdir() if path.name[0] != "." and path.name.lower() not in LITTER}
    if record.job():  # read after the listing, as a run beside this one writes its job before any frame
        there &= coming
        for shard in record.shards() if there else ():
            there.difference_update(entry.name for entry in shard.entries() if entry.written)
    if there:
        raise BadInput(f"{out} holds {min(there)}, which wetgate did not write; choose a new or empty folder")


def refuse_edited(checksums: Mapping[Path, bytes]) -> None:
    for path, checksum in checksums.items():
        if path.exists() and path.stat().st_size and file_checksum(path) != checksum:
            raise BadInput(f"{path} was edited after wetgate wrote it, and would be lost; move it away first")


def withdraw(record: Record, form: Form, shards: Sequence[Shard], discard_decisions: bool = False) -> None:
    """Removes these shards, after the output that they account for. If anyone's work would go too, removes nothing."""
    decisions = record.decisions.bearing_on([shard.span for shard in shards])
    if decisions and not discard_decisions:
        raise BadInput(
            f"redoing frames of {record.out} would lose {len(decisions)} of the decisions made in review; "
            "choose another OUT, or add --discard-decisions"
        )
    if form.is_video:
        note = record.video()
        files = {record.out: bytes.fromhex(note["checksum"])} if note else {}
    else:
        entries = (entry for shard in shards for entry in shard.entries())
        files = {form.place(record.out, entry.name): entry.written for entry in entries if entry.written}
    refuse_edited(files)
    if shards and record.decisions.path.exists():
        record.decisions.discard(decisions)
    for path in (record.manifest, *files):
        path.unlink(missing_ok=True)
    for shard in shards:
        record.remove(shard)
