"""Changes OUT and its record together: all that is new is gathered, named `pending` in one step, and moved in."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from wetgate.errors import BadInput
from wetgate.media.files import sync

FRAMES, WHOLE, RECORD = "frames", "whole", "record"  # in `pending`: files for OUT, OUT itself, files for the record
PENDING, REVISED = "pending", "revised"  # in the record


def commit(gathered: Path, out: Path, record: Path) -> None:
    for path in filter(Path.is_file, gathered.rglob("*")):
        sync(path)
    gathered.rename(record / PENDING)
    settle(out, record)


def settle(out: Path, record: Path) -> None:
    """Finishes a change that was cut short, if there is one. The record's lock must be held."""
    pending = record / PENDING
    if not pending.is_dir():
        return
    for source, home in ((pending / RECORD, record), (pending / FRAMES, out)):
        for path in list(filter(Path.is_file, source.rglob("*"))):
            place = home / path.relative_to(source)
            place.parent.mkdir(exist_ok=True)
            path.replace(place)
    if (pending / WHOLE).exists():
        (pending / WHOLE).replace(out)
    shutil.rmtree(pending)


def note_digests(revised_shard: Path, digests: Mapping[int, str]) -> None:
    """Which decisions each frame of a revised shard follows."""
    revised_shard.with_suffix(".json").write_text(json.dumps({key: value for key, value in digests.items() if value}))


def digests_of(shard: Path) -> dict[int, str]:
    """Empty for a shard that is as `restore` made it."""
    note = shard.with_suffix(".json")
    try:
        return {int(key): value for key, value in json.loads(note.read_bytes()).items()} if note.exists() else {}
    except ValueError as error:
        raise BadInput(f"{note} is damaged ({error}); remove it, and apply the decisions again") from error


def applied_digests(record: Path) -> dict[int, str]:
    return {key: value for shard in (record / REVISED).glob("*.sqlite") for key, value in digests_of(shard).items()}
