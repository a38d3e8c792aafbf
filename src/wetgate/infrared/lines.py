"""Finds scratches in an infrared scan, where no picture hides them, and takes them out of it."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wetgate.array import Array
from wetgate.findings.line import Line
from wetgate.findings.rectify import RectifiedLine, half_width
from wetgate.image.frame import Frame
from wetgate.infrared.attenuation import BLUR, Attenuation, deviation
from wetgate.scratches.projection import STRIPS, Strips
from wetgate.scratches.proposals import propose_lines

HALF = 9  # pixels of the proxy on each side of a track that are examined
PRESENT = 3.0  # deviations of a strip from which it is scratched
LEAST_STRIPS = 12
LEAST_SHARE = 0.6  # of the strips between a line's ends that must be scratched
STRAY = 0.8  # pixels of the proxy: how far a strip's crest may lie from the curve. A hair's lie further.
BOWED = 0.012  # of its length: a line that bows further from straight is a hair
SCAN_BLUR = 2.2  # pixels: the width at half height that infrared's softer focus adds, in quadrature
HALF_HEIGHT_WIDTH = 2.355  # of a Gaussian, in its deviations
STEADY = 0.03  # of the height: the rows on each side over which a line's strength is pooled
MOST_STRENGTH = 2.0  # of a line's usual strength: more is dirt
SHOWS = 1.5  # standard errors by which a line must stand out of the picture to be worth a repair
LEFT_OVER = 0.12  # of a line's attenuation: the doubt that is added where it was taken out


def lines_in(attenuation: Attenuation, frame: Frame, step: int) -> tuple[list[Line], Attenuation]:
    """The scratches, strongest first, and the attenuation without them."""
    height, width = attenuation.share.shape
    if height < STRIPS:
        return [], attenuation
    noise = float(np.median(attenuation.doubt[::8, ::8]))
    strips = cv2.resize(attenuation.share, (width // step, STRIPS), interpolation=cv2.INTER_AREA)
    tracks, _ = propose_lines(Strips(strips, [], [], [], []), height // step)
    attenuation = replace(
        attenuation, share=attenuation.share.copy(), soft=attenuation.soft.copy(), doubt=attenuation.doubt.copy()
    )
    lines = []
    for track in tracks:
        if line := _traced(attenuation.soft, (track + 0.5) * step - 0.5, noise, step):
            lines.append(_as_pictured(_taken_out(attenuation, line, step), frame))
    return lines, attenuation


def _band(picture: Array, top: int, centres: Array, half: int) -> Array:
    """(rows, 2 * half + 1) along a track, straightened."""
    columns = (centres[:, None] + np.arange(-half, half + 1)).astype(np.float32)
    rows = np.repeat(np.arange(top, top + len(centres), dtype=np.float32)[:, None], 2 * half + 1, 1)
    return cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _traced(soft: Array, track: Array, noise: float, step: int) -> Line | None:
    """Follows the crest from a rough track of one column for each strip. Medians keep dirt out of it."""
    height, half, rows = len(soft), HALF * step, np.arange(len(soft))
    picks = (np.arange(STRIPS) * height // STRIPS)[:, None] + np.arange(height // STRIPS)
    middles, across = picks.mean(1), np.arange(-half, half + 1)
    centres = np.polyval(np.polyfit(middles, track, 2), rows)
    least = PRESENT * noise * min(1, np.sqrt(4 * step / picks.shape[1]))
    for _ in range(3):
        sections = np.median(_band(soft, 0, centres, half)[picks], 1)
        near = np.abs(across) <= 3 * step
        peaks = sections[:, near].max(1)
        shown = peaks > least
        if shown.sum() < LEAST_STRIPS:
            return None
        shown &= peaks > 0.3 * np.median(peaks[shown])
        crests = across[near][sections[:, near].argmax(1)]
        mass = np.maximum(sections - peaks[:, None] / 2, 0) * (np.abs(across - crests[:, None]) <= 4 * step)
        places = np.interp(middles, rows, centres) + mass @ across / np.maximum(mass.sum(1), 1e-9)
        gaps = np.abs(places - np.interp(middles, rows, centres))
        for slack in (3 * STRAY, 1.5 * STRAY, STRAY):
            kept = shown & (gaps < slack * step)
            if kept.sum() < LEAST_STRIPS // 2:
                return None
            centres = np.polyval(np.polyfit(middles[kept], places[kept], 2 + (kept.sum() > STRIPS // 2)), rows)
            gaps = np.abs(places - np.interp(middles, rows, centres))
    kept = shown & (gaps < STRAY * step)
    kept &= np.convolve(kept, np.ones(5), "same") >= 3  # a speck in line with a scratch does not lengthen it
    found = np.flatnonzero(kept)
    if len(found) < max(LEAST_STRIPS, LEAST_SHARE * np.ptp(found) if len(found) else 0):
        return None
    course = centres[picks[found[0], 0] : picks[found[-1], -1]]
    if np.abs(course - np.linspace(course[0], course[-1], len(course))).max() > step + BOWED * len(course):
        return None
    profile = np.median(sections[kept], 0)
    if profile[half] < 2 * max(profile[0], profile[-1], 0) or profile[half] < least:
        return None
    band = _band(soft, 0, centres, 1)[:, 1]
    top, bottom = _ends(band > profile[half] / 2.5, picks[found[0], 0], picks[found[-1], -1] + 1, 2 * picks.shape[1])
    width = np.clip(2 * profile / profile[half] - 0.5, 0, 1).sum()
    own = np.sqrt(max(width**2 - SCAN_BLUR**2 - (HALF_HEIGHT_WIDTH * BLUR * step) ** 2, (0.4 * width) ** 2))
    features = {"infrared": float(profile[half]), "length": (bottom - top) / height, "width": float(own)}
    return Line(top, centres[top:bottom].astype(np.float32), float(own), False, features=features)


def _ends(marked: Array, top: int, bottom: int, slack: int) -> tuple[int, int]:
    """The rows, within `slack` of those given, that hold the most marked rows and the fewest others."""
    sums = np.concatenate([[0], np.cumsum(np.where(marked, 1, -1))])
    first, last = max(top - slack, 0), max(bottom - slack, 0)
    top, bottom = first + int(sums[first : top + slack].argmin()), last + int(sums[last : bottom + slack + 1].argmax())
    return 0 if top < slack else top, len(marked) if bottom > len(marked) - slack else bottom


def _taken_out(attenuation: Attenuation, line: Line, step: int) -> Line:
    """Subtracts one profile, at a strength that varies down the line, from the attenuation in place. Dirt on it
    stays."""
    half = max(HALF * step, half_width(line, 2.5))
    columns = np.rint(line.centres).astype(int)[:, None] + np.arange(-half, half + 1)
    inside = (columns >= 0) & (columns < attenuation.soft.shape[1])
    site = np.broadcast_to(np.arange(line.top, line.bottom)[:, None], columns.shape)[inside], columns[inside]
    across = (columns - line.centres[:, None])[inside]
    strength = _strength(_band(attenuation.soft, line.top, line.centres, half), line, len(attenuation.soft))
    strong = strength > 0.5
    for picture in (attenuation.share, attenuation.soft):
        profile = np.median(_band(picture, line.top, line.centres, half)[strong] / strength[strong, None], 0)
        own = np.interp(across, np.arange(-half, half + 1), np.maximum(profile, 0)) * strength[site[0] - line.top]
        picture[site] -= own
    attenuation.doubt[site] = np.hypot(attenuation.doubt[site], LEFT_OVER * own)
    return replace(line, strength=strength)


def _strength(band: Array, line: Line, height: int) -> Array:
    """On each row, against the line's usual. Rows where dirt lies across it are bridged."""
    half, side = band.shape[1] // 2, min(band.shape[1] // 2, half_width(line, 1.5) + 3)
    crest, sides = band[:, half], np.maximum(band[:, half - side], band[:, half + side])
    usual = max(float(np.quantile(crest, 0.6)), 1e-6)
    clear = (sides < np.median(sides) + 0.15 * usual + 3 * deviation(sides)) & (crest < MOST_STRENGTH * usual)
    rows = np.arange(len(band))
    bridged = np.interp(rows, rows[clear], crest[clear]) if clear.any() else crest
    span = max(4, round(STEADY * height))
    steady = np.median(sliding_window_view(np.pad(bridged, span, "reflect"), 2 * span + 1), 1)
    strength = np.maximum(cv2.blur(steady[:, None], (1, span | 1))[:, 0], 0)
    return (strength / max(np.quantile(strength, 0.6), 1e-6) if strength.max() > 0 else strength + 1).astype(np.float32)


def _as_pictured(line: Line, frame: Frame) -> Line:
    """With its tone, and a confidence by how plainly it shows. A scratch in the base may not show at all."""
    side = half_width(line, 1.2)
    values = RectifiedLine.of(frame, line, side, 1).values
    heights = values[:, side + 1] - (values[:, 0] + values[:, 1] + values[:, -2] + values[:, -1]) / 4
    middles = np.median(heights, 0)
    errors = np.array([deviation(each) for each in heights.T]) * 2 / np.sqrt(len(heights)) + 1e-4
    best = int(np.argmax(np.abs(middles) / errors))
    plainness = float(abs(middles[best]) / errors[best])
    confidence = 1 - 1 / (1 + (plainness / SHOWS) ** 4)
    features = {**line.features, "plainness": plainness}
    return replace(line, bright=bool(middles[best] > 0), confidence=confidence, features=features)
