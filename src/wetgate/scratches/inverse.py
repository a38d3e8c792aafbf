"""The default scratch remover: fits the line's opacity along its sub-pixel track, and inverts it.

The layer is Elgharib's, G = aF + (1 - a)I. Solving it for I gives back the picture and the grain that lay under
the line. Only where the line is nearly opaque is anything filled in.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numba import njit

from wetgate.fill.grain import grain_like
from wetgate.fill.membrane import membrane
from wetgate.kernels import STEADY
from wetgate.repair import Array, Patch
from wetgate.scratches.line import Line
from wetgate.scratches.profile import WIDTH_TO_SIGMA, fit
from wetgate.scratches.ribbon import Ribbon
from wetgate.timeline.scene import Scene

GROUPS = 96  # of rows, in the frame's height
END_DOUBT = 0.04  # of the height: how far from where a detector says that a line may really end
THIN, THICK = 0.6, 0.85  # opacities between which inversion gives way to filling
UNSEEN = 0.002  # of the contrast: a smaller change is not made


def remove(scene: Scene, line: Line) -> Patch:
    frame, sketch = scene.frame, scene.sketch
    doubt = max(2, round(END_DOUBT * frame.height)) if line.strength is None else 0
    line = _lengthened(replace(line, width=max(line.width, 0.8)), doubt, frame.height)
    half = int(4.5 * WIDTH_TO_SIGMA * line.width) + 1 + sketch.step
    ribbon = Ribbon.of(frame, line, half, 1)
    values, crests = ribbon.values, (half + 1 + ribbon.phase).astype(np.float32)
    size = max(1, min(round(frame.height / GROUPS), len(values)))
    groups = len(values) // size
    grouped = crests[: groups * size].reshape(groups, size)
    sections = np.full(size, 1 / size, np.float32) @ values[: groups * size].reshape(groups, size, -1)
    sections = sections.reshape(groups, -1, frame.channels)
    tones = sketch.black, sketch.black + sketch.contrast
    known = None if line.strength is None else line.strength[: groups * size].reshape(groups, size).mean(1)
    layer = fit(sections, grouped.mean(1), grouped.var(1), line.width, tones, sketch.step, known)

    rows, middles = np.arange(len(values)), (np.arange(groups) + 0.5) * size - 0.5
    crests += np.interp(rows, middles, layer.shift)
    profile = layer.profile(np.arange(values.shape[1], dtype=np.float32) - crests[:, None])
    colour = layer.colour[: frame.channels].astype(np.float32)
    strength = np.interp(rows, middles, layer.strength).astype(np.float32)
    if line.strength is not None:
        strength *= line.strength
    _sharpen_end(values, profile, colour, strength, 2 * doubt * (line.top > 0))
    _sharpen_end(values[::-1], profile[::-1], colour, strength[::-1], 2 * doubt * (line.bottom < frame.height))
    opacity = np.minimum(strength[:, None] * profile, 1)

    restored, changed = _inverted(values, opacity, colour, UNSEEN * sketch.contrast)
    columns = np.rint(line.centres).astype(np.int32) - half - 1
    places = np.flatnonzero(changed).astype(np.int32)
    ys, xs = np.divmod(places, np.int32(changed.shape[1]))
    if opacity.max() > THIN:
        trust = np.clip((THICK - opacity) / (THICK - THIN), 0, 1)
        restored = membrane(restored, trust)
        grain = grain_like(values, opacity < 0.1, ys, xs, frame.number)
        restored[ys, xs] += np.sqrt(1 - trust[ys, xs, None] ** 2) * grain
    patch = Patch(
        ys + line.top, xs + columns[ys], restored.reshape(-1, frame.channels).take(places, 0), opacity.take(places)
    )
    return patch.only((patch.columns >= 0) & (patch.columns < frame.width))


def _lengthened(line: Line, rows: int, height: int) -> Line:
    above, below = min(rows, line.top), min(rows, height - line.bottom)
    centres = np.pad(line.centres, (above, below), "reflect", reflect_type="odd")
    return replace(line, top=line.top - above, centres=centres)


def _sharpen_end(values: Array, profile: Array, colour: Array, strength: Array, span: int) -> None:
    """A scratch starts at once, which the smooth fit cannot show. Finds the row, among the first `span`, in place."""
    if 0 < span < len(values) // 2:
        full = float(strength[span : span + span // 2].mean())
        change = (full * profile[:span, :, None]) * (colour - values[:span, [0, -1]].mean(1, keepdims=True))
        seen, expected = (each[:, 2:] - each[:, :-2] for each in (values[:span], change))
        gains = (np.abs(seen) - np.abs(seen - expected)).sum((1, 2))
        first = int(np.argmin(np.concatenate([[0], np.cumsum(gains)])))
        strength[:first], strength[first:span] = 0, full


@njit(cache=True, nogil=True, fastmath=STEADY)
def _inverted(values: Array, opacity: Array, colour: Array, unseen: float) -> tuple[Array, Array]:
    restored, changed = np.empty_like(values), np.zeros(opacity.shape, np.bool_)
    for y in range(values.shape[0]):
        for x in range(values.shape[1]):
            gain = opacity[y, x] / (1 - min(opacity[y, x], np.float32(THICK)))
            for c in range(values.shape[2]):
                change = gain * (values[y, x, c] - colour[c])
                restored[y, x, c] = values[y, x, c] + change
                changed[y, x] |= abs(change) > unseen or opacity[y, x] > THIN
    return restored, changed
