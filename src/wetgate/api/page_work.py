"""What the review page has done by restoring and reporting, which lie above it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wetgate.api.after_review import report
from wetgate.image.repair import Repair
from wetgate.media.sidecars import Sidecars
from wetgate.pipeline.pool import Progress, WorkerPool
from wetgate.review.session import ReviewSession
from wetgate.settings import Settings, Span

if TYPE_CHECKING:
    from wetgate.review.requests import Export


@dataclass
class PageWork:
    """The jobs are imported on first use, so that they do not hold up the page's opening."""

    pool: WorkerPool

    def search(self, session: ReviewSession, numbers: Sequence[int], settings: Settings) -> Iterator[list[Repair]]:
        from wetgate.jobs.blocks import results_of

        reel = session.source_cache.reel
        for result in results_of(reel, Sidecars.of(settings, reel), numbers, settings, self.pool):
            yield getattr(result, "repairs", [])

    def redo(self, session: ReviewSession, frames: Span, settings: Settings, progress: Progress) -> int:
        """An OUT that has not been written yet stays so."""
        from wetgate.jobs.plan import RunOptions
        from wetgate.jobs.run import restore_reel

        record, note = session.record, session.record.video()
        options = RunOptions(
            session.source_cache.source,
            record.out,
            frames,
            overwrite=True,
            fps=note and note.fps,
            progressive=True,
            detect_only=not record.out.exists(),
        )
        return restore_reel(options, settings, self.pool, progress).frames

    def export(self, session: ReviewSession, wanted: Export, folder: Path) -> Path:
        where: dict[str, Any] = {wanted.what: folder / f"export.{'mp4' if wanted.what == 'video' else wanted.what}"}
        told = wanted.model_dump(exclude={"what"})
        return report(session.record.out, **where, **told, source=session.source_cache.source, workers=self.pool.size)[
            0
        ]
