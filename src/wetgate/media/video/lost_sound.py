"""What the sound of a cut or damaged video file has lost."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from av.stream import Stream

from wetgate.array import Array
from wetgate.media.video.losses import HOLE, SOUND_HOLE, SPLICE, Evidence, moments, tagged_end
from wetgate.media.video.packets import Packets


def lost_sound(evidence: Evidence, start: float, joins: dict[int, Array]) -> Iterator[str]:
    """Sentences. The picture begins at `start`. `joins` are the places at which each stream's clock starts anew."""
    for track, stream in enumerate(evidence.container.streams.audio, 1):
        sound = evidence.streams.get(stream.index)
        if sound is not None:
            late = (evidence.broken < sound.position[0]).any() and sound.pts[0] - start > SOUND_HOLE
            if times := [max(0, start)] * bool(late) + _holes(evidence, sound, joins.get(stream.index)):
                yield f"Sound track {track} has lost a part {moments(times)}."
            if evidence.kind == "avi" and (marked := sound.pts[:-1][sound.corrupt[:-1]]).size:
                yield f"Sound track {track} is damaged {moments(marked)}."
        if (end := _early_end(evidence, stream, sound)) is not None:
            yield f"Sound track {track} breaks off at {end:.2f} s."


def _holes(evidence: Evidence, sound: Packets, joins: Array | None) -> list[float]:
    """When each starts. Those at a join are no loss, nor those that the picture shares without a break."""
    picture, breaks = evidence.picture, evidence.breaks()
    if not (evidence.kind in ("mpeg", "mpegts", "mxf") or evidence.broken.size or (breaks < len(picture)).any()):
        return []
    ends, lengths = sound.ends[:-1], sound.duration[:-1]
    holes = (sound.pts[1:] - ends > np.maximum(SOUND_HOLE, 0.75 * lengths)) & (lengths > 0)
    if joins is not None:
        holes[joins[1:] - 1] = False
    paused = np.flatnonzero(np.diff(picture.dts) > HOLE * evidence.step) + 1
    pauses = picture.dts[np.setdiff1d(paused, breaks) - 1]
    return [time for time in ends[holes] if not (np.abs(pauses - time) < SPLICE).any()]


def _early_end(evidence: Evidence, stream: Stream, sound: Packets | None) -> float | None:
    """When it ends, if the file is broken after that and does not say that it was to end there."""
    end, last = (0.0, 0) if sound is None else (float(np.fmax.reduce(sound.ends, initial=0)), sound.position[-1])
    counted = evidence.kind in ("mov", "mxf") and not evidence.fragmented
    due = float((stream.duration or 0) * (stream.time_base or 0)) * counted or tagged_end(stream)
    broken = evidence.truncated or evidence.lacks_frames or (evidence.broken > last).any()
    return end if broken and (not due or due - end > SOUND_HOLE) else None
