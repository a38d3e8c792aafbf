"""A picture among its neighbours, for a repair that is made in review."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from wetgate.image.box import Box
from wetgate.image.frame import ArrayFrame, Frame
from wetgate.kinds import Kind
from wetgate.motion.flow import Flow
from wetgate.record.decision_state import DecisionState
from wetgate.record.index import Index
from wetgate.review.source_cache import Showing, SourceCache
from wetgate.review.upright import Upright
from wetgate.settings import Span
from wetgate.timeline.flicker import Flicker
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import Neighbour, TemporalWindow


def window_for(kind: Kind, source_cache: SourceCache, decision_state: DecisionState, number: int) -> TemporalWindow:
    """As that kind's stage of `restore` had it: upright, and free of the kinds that are repaired sooner.

    For gross damage the neighbours are free of every kind, as no later stage will remove what they lend.
    """
    upright, traits = Upright.of(source_cache.job.at(number)), kind.traits
    (own,), around = decision_state.index.pictures(number), decision_state.index.pictures(number, traits.reach)

    def showing(other: int, kinds: Collection[Kind]) -> Showing:
        rejected, found = decision_state.on(other).rejected, enumerate(source_cache.found(other))
        return Showing(other, tuple(at for at, each in found if each.kind in kinds and at not in rejected), upright)

    sooner = [each for each in Kind if each.traits.order < traits.order]
    if traits.gross and len(around) > 1:
        nearest = nearest_pictures(decision_state.index, number, around[0].joined(around[-1]), traits.neighbours)
        clean = {offset: source_cache.shown(showing(other, list(Kind))) for offset, other in nearest.items()}
        return window_among(source_cache.shown(showing(own.first, sooner)), clean)
    shown, place = [showing(each.first, sooner) for each in around], around.index(own)
    shot = [source_cache.picture(shown[0]), *map(source_cache.picture_after, shown[:-1], shown[1:])]
    starts = [at for at, picture in enumerate(shot) if picture.back is None] + [len(shot)]
    first, stop = max(at for at in starts if at <= place), min(at for at in starts if at > place)
    return TemporalWindow.of(shot[first:stop], place - first, traits.neighbours)


def window_among(frame: Frame, others: Mapping[int, Frame]) -> TemporalWindow:
    """With these neighbours, by offset, for a remover that finds their motion and tone for itself.

    The frame may be ruined, so its contrast, grain and area are taken to be theirs.
    """
    still = np.zeros((1, 1, 2), np.float32)
    neighbours = tuple(
        Neighbour(next(pictures([other])), offset, Flow(still), Flicker(1.0, still[..., 0]))
        for offset, other in others.items()
    )
    area = reduce(Box.joined, (each.picture.area for each in neighbours))
    return TemporalWindow(replace(neighbours[0].picture, copies=(frame,), area=area), neighbours)


def blanked(window: TemporalWindow) -> TemporalWindow:
    """With nothing of its own picture for a remover to keep."""
    frame, values = window.frame, np.array(window.frame.values(window.frame.box))
    values[window.picture.area.slices] = window.proxy.black
    return replace(window, picture=replace(window.picture, copies=(ArrayFrame(frame.number, values),)))


def nearest_pictures(index: Index, number: int, within: Span, count: int) -> dict[int, int]:
    """By offset, the first frame of each of the other readable pictures that are nearest; earlier before later."""
    positions = index.positions(within)
    firsts = index.numbers[positions][~index.repeats[positions] & ~index.unreadable[positions]]
    own = int(np.searchsorted(firsts, number, "right")) - 1
    offsets = [offset for away in range(1, count + 1) for offset in (-away, away) if 0 <= own + offset < len(firsts)]
    return {offset: int(firsts[own + offset]) for offset in offsets[:count]}
