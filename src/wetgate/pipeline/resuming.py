"""Decides what of an earlier run still stands. Work from other settings or another source is never mixed in."""

from __future__ import annotations

from xxhash import xxh3_64

from wetgate.errors import BadInput
from wetgate.media.reel import Mapper, Reel, StoredFrame
from wetgate.pipeline.stages import overlap
from wetgate.record.folder import Record
from wetgate.record.job import Job
from wetgate.record.ownership import withdraw
from wetgate.record.shard import Shard
from wetgate.settings import Settings, Span

WAY_OUT = "add --overwrite to start again, or choose another OUT"


def context_of(reel: Reel, span: Span, settings: Settings) -> bytes:
    """Changes if any file that decides these frames' repairs is touched, added or taken away."""
    digest = xxh3_64()
    for number in reel.within(span.grown(overlap(settings))):
        path = reel.file(number)
        status = path.stat() if path.exists() else None
        digest.update(ascii((number, path.name, status and (status.st_size, status.st_mtime_ns))).encode())
    return digest.digest()


def standing(record: Record, job: Job, reel: Reel, overwrite: bool, each: Mapper) -> list[Shard]:
    """Readies the record for this job, and returns the shards that need not be made again."""
    earlier, shards = record.job(), record.shards()
    if earlier is None and shards:
        raise BadInput(f"{record.path} has lost its job.json; choose another OUT")
    if earlier is None or overwrite or not shards:
        if earlier:
            withdraw(record, earlier.form, shards)
        record.begin(job)
        return []
    if differences := earlier.differences(job):
        raise BadInput(f"{record.out} was made with a different {', '.join(differences)}; {WAY_OUT}")
    doubtful = [shard for shard in shards if shard.context() != context_of(reel, shard.span, job.settings)]
    for shard in doubtful:
        _refuse_changed(record, shard, reel, each)
    if doubtful:  # their own frames are the same, but a neighbour may be new, mended or changed
        withdraw(record, job.form, doubtful)
    return record.shards()


def _refuse_changed(record: Record, shard: Shard, reel: Reel, each: Mapper) -> None:
    entries = {entry.number: entry for entry in shard.entries() if entry.source}
    changed = set(entries)
    for frame in reel.read([number for number in reel.within(shard.span) if number in entries], each):
        if isinstance(frame, StoredFrame) and frame.checksum == entries[frame.number].source:
            changed.remove(frame.number)
    if changed:
        raise BadInput(f"frame {min(changed)} of the source is not the one that {record.out} was made from; {WAY_OUT}")
