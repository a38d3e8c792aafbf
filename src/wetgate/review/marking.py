"""Tries a mark by hand before it is saved. One that repairs nothing would lie unseen, and might act later."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wetgate.errors import BadInput
from wetgate.image.frame import RepairedFrame
from wetgate.record.decision_state import DecisionState
from wetgate.record.decisions import Act, Decision
from wetgate.review.hand_marks import Ridge, ridge_near
from wetgate.review.revising import revised
from wetgate.review.session import ReviewSession
from wetgate.review.source_cache import SourceCache
from wetgate.settings import Span
from wetgate.timeline.proxy import Proxy

LEAST_HEIGHT = 1.25  # deviations of the clutter around it: a line that is lower is the picture's own texture
LIKE = 2.5  # the factor by which a scratch's height may differ from that on the frame where it was drawn


def save_mark(
    session: ReviewSession, act: Act, on: int, frames: Span, points: Sequence[tuple[float, float]], radius: float
) -> Decision:
    """It was drawn `on` one of its frames, and ends with that one's shot."""
    decision_state = session.decision_state()
    if not frames.holds(on):
        raise BadInput(f"frame {on} is not among frames {frames}")
    frames = session.with_copies(frames.cut_to(decision_state.shot_of(on)))
    mark = Decision(act, frames, {"points": points, "radius": radius}, decision_state.last + 1)
    if act is Act.LINE:
        mark = replace(mark, details=mark.details | _traced(session.source_cache, decision_state, mark, on))
    if mark.id not in revised(session.source_cache, decision_state.after([mark]), on).marks:
        raise BadInput("nothing was repaired, as that is kept out or outside the frame; the mark was not saved")
    return session.mark(act, frames, **mark.details)


def _traced(source_cache: SourceCache, decision_state: DecisionState, mark: Decision, on: int) -> dict[str, Any]:
    """The line's tone, and the frames to leave alone: it is not there, is kept out, or they were signed off."""
    index, points = decision_state.index, np.array(mark.details["points"], np.float32)
    step, (own,) = Proxy.of(source_cache.frame(on)).step, index.pictures(on)

    def ridge(number: int, bright: bool | None) -> Ridge | None:
        frame = RepairedFrame(source_cache.frame(number), revised(source_cache, decision_state, number).repairs)
        found = ridge_near(frame, step, points, mark.frames != own, bright)
        return found if found and abs(found.height) > LEAST_HEIGHT * found.clutter else None

    drawn = ridge(on, None)
    if drawn is None:
        raise BadInput("no line can be seen there, so the mark was not saved; brush it with Speck instead")

    def repairable(number: int) -> bool:
        found = ridge(index.pictures(number)[0].first, drawn.height > 0)
        if found is None or not 1 / LIKE < found.height / drawn.height < LIKE:
            return False
        settings = decision_state.with_regions(source_cache.job.at(number), Span(number, number))
        rows, columns = found.top + np.arange(len(found.centres)), np.rint(found.centres).astype(int)
        return not settings.kept_out(number, rows, columns).all()

    others = [number for number in index.readable(mark.frames).tolist() if not own.holds(number)]
    absent = [number for number in others if number in decision_state.signed_off or not repairable(number)]
    return {"bright": drawn.height > 0, "absent": absent}
