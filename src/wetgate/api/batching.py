"""The Python interface to `wetgate batch`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from wetgate.api import finishing
from wetgate.api.restoring import Summary, Where, restore
from wetgate.errors import BadInput
from wetgate.finishing.options import Options
from wetgate.media.collection import reels_in
from wetgate.options.checks import settings_from
from wetgate.pipeline.threads import worker_pool

__all__ = ["Batch", "Outcome", "batch"]


@dataclass(frozen=True)
class Outcome:
    """Of one reel. A summary is None if that step failed, or was not taken."""

    reel: str
    restored: Summary | None = None
    finished: finishing.Finished | None = None
    error: str | None = None  # why it failed

    @property
    def troubles(self) -> list[str]:
        """Sentences on why it failed, and on what is lost or damaged in it."""
        summaries = [each for each in (self.restored, self.finished) if each]
        unreadable = max((each.unreadable for each in summaries), key=len, default={})
        first = [f"{name} could not be read: {why}" for name, why in list(unreadable.items())[:1]]
        others = [f"{len(unreadable) - 1} more could not be read"] * (len(unreadable) > 1)
        faults = dict.fromkeys(fault for each in summaries for fault in each.faults)
        sidecars = ["its infrared or mask could not be read"] * bool(
            self.restored and self.restored.sidecars_unreadable
        )
        return [*filter(None, [self.error]), *first, *others, *sidecars, *faults]


@dataclass(frozen=True)
class Batch:
    reels: list[Outcome]
    left_out: list[str]  # files beside them that are no reel


def batch(
    reels: Where,
    destination: Where,
    *,
    finish: bool | Mapping[str, Any] = False,
    settings: Where | None = None,
    progressive: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Callable[[str, int, int], None] = lambda label, done, total: None,
    **options: Any,
) -> Batch:
    """Restores every folder of frames and every video in a folder, and goes on past any that fails.

    `settings` and `options` are those of `restore`. To make an .mp4 of each reel too, `finish` is true, or the
    options of `wetgate.finish`. `progress` is called with what is being done, the frames done of that, and their total.
    Raises `BadInput` only for what would stop every reel.
    """
    folder, out = Path(reels), Path(destination)
    finishing_options = dict(finish) if isinstance(finish, Mapping) else {} if finish else None
    Options.given(**finishing_options or {}).check(".mp4")
    settings_from(settings, **options)
    with worker_pool(workers):  # which refuses a count that no reel could use
        members, left_out = reels_in(folder, {out.resolve()})
    if out.resolve() == folder.resolve() or any(out.resolve().is_relative_to(each.path.resolve()) for each in members):
        raise BadInput(f"{out} is among the reels, which are never written to; choose another OUT")
    if out.is_file():
        raise BadInput(f"{out} is a file, not a folder; choose another OUT")
    shared: dict[str, Any] = {"progressive": progressive, "overwrite": overwrite, "workers": workers}
    outcomes = []
    for place, (path, name) in enumerate(members, 1):
        outcome, master = Outcome(path.name), out / (name if path.is_dir() else f"{name}.mkv")
        label = f"{path.name} ({place} of {len(members)})"
        try:
            told = partial(progress, f"Restoring {label}")
            outcome = replace(
                outcome, restored=restore(path, master, settings=settings, progress=told, **shared, **options)
            )
            if finishing_options is not None:
                told, film = partial(progress, f"Finishing {label}"), out / f"{name}.mp4"
                made = finishing.finish(master, film, progress=told, **shared, **finishing_options)
                outcome = replace(outcome, finished=made)
        except (BadInput, OSError, MemoryError) as error:
            outcome = replace(outcome, error=str(error) or "out of memory")
        outcomes.append(outcome)
    return Batch(outcomes, left_out)
