"""Tries a mark by hand before it is saved. One that repairs nothing would lie unseen, and might act later."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wetgate.errors import BadInput
from wetgate.image.frame import RepairedFrame
from wetgate.kinds import Kind
from wetgate.record.decision_state import DecisionState
from wetgate.record.decisions import Act, Decision
from wetgate.review.gate_marks import is_bright, opacity_in, swept, width_in
from wetgate.review.hand_marks import KINDS, LIKE, area_of
from wetgate.review.revising import revised
from wetgate.review.ridges import Ridge, ridge_near
from wetgate.review.session import ReviewSession
from wetgate.review.source_cache import SourceCache
from wetgate.review.upright import Upright
from wetgate.review.windows import nearest_pictures, window_for
from wetgate.settings import Span
from wetgate.timeline.joins import motion
from wetgate.timeline.proxy import Proxy

LEAST_HEIGHT = 1.25  # deviations of the clutter around it: a line that is lower is the picture's own texture
NOTHING = "nothing was repaired, as that is kept out, outside the frame or clean already; the mark was not saved"


def save_mark(
    session: ReviewSession,
    act: Act,
    on: int,
    frames: Span,
    points: Sequence[tuple[float, float]],
    radius: float,
    *,
    shape: str = "brush",
    offset: int = -1,
) -> Decision:
    """It was drawn `on` one of its frames. Only gate dirt goes on past the end of that one's shot.

    `shape` is that of an area to rebuild or reveal, and `offset` counts the pictures to the one that is revealed.
    """
    source_cache, decision_state, area = session.source_cache, session.decision_state(), KINDS[act] is Kind.LARGE
    if not frames.holds(on):
        raise BadInput(f"frame {on} is not among frames {frames}")
    if not points and not (area and shape == "frame"):
        raise BadInput("points: there must be at least one")
    if act is not Act.GATE:
        frames = Span(on, on) if area else frames.cut_to(decision_state.shot_of(on))
    mark = Decision(act, session.with_copies(frames), {"points": points, "radius": radius}, decision_state.last + 1)
    if area:
        lenders = _lenders(session, on, offset if act is Act.REVEAL else None)
        mark.details.update(shape=shape, neighbours=list(lenders.items()))
    elif act in (Act.LINE, Act.GATE):
        mark.details.update((_traced if act is Act.LINE else _measured)(source_cache, decision_state, mark, on))
    tried = decision_state.after([mark]).on(on)
    if len(tried.marks) - 1 not in session.repairs(on, tried).marks:
        raise BadInput(NOTHING)
    return session.mark(act, mark.frames, **mark.details)


def _lenders(session: ReviewSession, on: int, offset: int | None) -> dict[int, int]:
    """The frames to take picture from, by offset: the one chosen, or else the nearest of its shot.

    A ruined frame passes for a shot of its own, so one of those takes from the shots on either side.
    """
    index, shot = session.index, session.decision_state().shot_of(on)
    count = Kind.LARGE.traits.neighbours if offset is None else 2 * abs(offset)
    nearest = nearest_pictures(index, on, shot, count)
    if not nearest:
        nearest = nearest_pictures(index, on, Span(*index.numbers[[0, -1]].tolist()), count)
        proxies = (Proxy.of(session.mended(each)) for each in nearest.values())
        if offset is None and (list(nearest) != [-1, 1] or motion(*proxies)[0] is None):
            raise BadInput("this frame is a shot of its own; join it to the shot that it belongs to, or use Reveal")
    if offset is None:
        return nearest
    if offset not in nearest:
        raise BadInput(f"this shot has no such frame {'before' if offset < 0 else 'after'} this one to reveal")
    return {offset: nearest[offset]}


def _measured(source_cache: SourceCache, decision_state: DecisionState, mark: Decision, on: int) -> dict[str, Any]:
    """Gate dirt's tone, width and opacity, and the frames signed off. The others are not read: they may be a reel."""
    window, (own,) = window_for(Kind.GATE, source_cache, decision_state, on), decision_state.index.pictures(on)
    area = area_of(window, Upright.of(source_cache.job.at(on)).mark(mark))
    if area is None:
        raise BadInput(NOTHING)
    area = swept(window, area)
    area = replace(area, bright=is_bright(window, area))
    absent = sorted(each for each in decision_state.signed_off if mark.frames.holds(each) and not own.holds(each))
    width = width_in(window, area)
    return {
        "bright": area.bright,
        "width": width,
        "opacity": round(opacity_in(window, area, width), 4),
        "absent": absent,
    }


def _traced(source_cache: SourceCache, decision_state: DecisionState, mark: Decision, on: int) -> dict[str, Any]:
    """The line's tone, and the frames to leave alone: it is not there, is kept out, or they were signed off."""
    index, upright = decision_state.index, Upright.of(source_cache.job.at(on))
    points = np.array(upright.mark(mark).details["points"], np.float32)
    step, (own,) = Proxy.of(source_cache.frame(on)).step, index.pictures(on)

    def ridge(number: int, bright: bool | None) -> Ridge | None:
        frame = RepairedFrame(source_cache.frame(number), revised(source_cache, decision_state, number).repairs)
        found = ridge_near(upright.frame(frame), step, points, mark.frames != own, bright)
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
        return not upright.settings(settings).kept_out(number, rows, columns).all()

    others = [number for number in index.readable(mark.frames).tolist() if not own.holds(number)]
    absent = [number for number in others if number in decision_state.signed_off or not repairable(number)]
    return {"bright": drawn.height > 0, "absent": absent}
