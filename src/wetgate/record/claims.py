"""Lets several runs work on one OUT, each on frames of its own.

A claim is a locked file named for its frames. The system lets go of a lock however its process ends, so the claim of
a killed run is seen to be dead. Claims are made, examined and given up only behind the gate, which is a lock too.
"""

from __future__ import annotations

import errno
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from wetgate.errors import BadInput
from wetgate.settings import EVERY_FRAME, Span

_CLAIM_NAME = re.compile(r"(\d+)-(\d+)\.(\w+)\.lock")
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP)


class Claims:
    def __init__(self, record: Path) -> None:
        self._gate, self._folder = record / "lock", record / "partial"
        self.staging = self._folder / uuid4().hex  # no straggler of another run can write here

    @contextmanager
    def gate(self) -> Iterator[None]:
        self._gate.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self._gate))
            except (OSError, NotImplementedError) as error:
                if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                    raise
                raise BadInput(
                    f"the file system of {self._gate.parent} has no locks, which keep two runs from writing the same "
                    "frames; mount it with locking (local_lock=flock will do for one machine on NFS), "
                    "or choose an OUT on another disk"
                ) from error
            yield

    def live(self) -> list[Span]:
        return [span for path, span, _ in self._all() if _locked(path)]

    def take(self, span: Span) -> FileLock:
        """No live claim may meet it. Dead ones go only if they do: on some mounts, another machine's all look dead."""
        for path, other, staging in self._all():
            if other.meets(span):
                _discard(staging)
                path.unlink(missing_ok=True)
        if span == EVERY_FRAME:
            shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)
        lock = FileLock(self._folder / f"{span.first}-{span.last}.{self.staging.name}.lock")
        lock.acquire()
        return lock

    def give_up(self, lock: FileLock) -> None:
        _discard(self.staging)
        with self.gate():
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)
            with suppress(OSError):  # other runs are at work
                self._folder.rmdir()

    def _all(self) -> list[tuple[Path, Span, Path]]:
        named = ((path, _CLAIM_NAME.fullmatch(path.name)) for path in self._folder.glob("*.lock"))
        return [(path, Span(int(match[1]), int(match[2])), self._folder / match[3]) for path, match in named if match]


def _locked(path: Path) -> bool:
    try:
        with FileLock(path).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _discard(staging: Path) -> None:
    """Renamed first, which stops any worker of a farm that is still writing there."""
    with suppress(OSError):
        staging = staging.rename(staging.with_suffix(".gone"))
    shutil.rmtree(staging, ignore_errors=True)
