"""Ranges of frames, as a user writes them."""

from __future__ import annotations

import logging
import re
from typing import Any

from wetgate.errors import BadInput
from wetgate.settings import Settings, Span

MOST_LISTED = 5
SPAN = r"\s*(\d{1,18})\s*(?:[-\N{EN DASH}]\s*(\d{1,18})\s*)?"


def span_from(value: Any) -> Span:
    """From "A-B", one number, or a pair."""
    text = "-".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    match = re.fullmatch(SPAN, text)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise BadInput(f"frames must be FIRST-LAST in rising order, such as 86400-86499, not {text!r}")
    return Span(int(match[1]), int(match[2] or match[1]))


def warn_of_frames_outside(settings: Settings, reel: Span) -> None:
    """One file may serve several reels, so this is no error. More often, the frames were counted from 0 or 1."""
    named = [
        *(("cut", Span(cut, cut)) for cut in sorted(settings.cuts)),
        *(("range", each.frames) for each in settings.overrides),
        *(("keep-out on frames", each.frames) for each in settings.keep_out if each.frames),
    ]
    if outside := [f"{what} {span}" for what, span in named if not span.meets(reel)]:
        listed = ", ".join(outside[:MOST_LISTED]) + ", and more" * (len(outside) > MOST_LISTED)
        logging.getLogger("wetgate").warning("wetgate: outside the reel's frames %s, and so unused: %s", reel, listed)
