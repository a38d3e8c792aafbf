"""The strips along a candidate line, rectified: what the scratch network sees of it."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.scratches.projection import CELL, STRIPS, Strips
from wetgate.scratches.proposals import RUN_FIRST, RUN_LAST, RUN_SCORE
from wetgate.scratches.relative_motion import MEASURES, relative_shifts

OFFSETS = np.array([0, 1, 2, 3, 4, 6, 9, 13])
OFFSETS = np.concatenate([-OFFSETS[::-1], OFFSETS + 1]).astype(np.int64)  # columns from the one left of the crest
COLUMNS = len(OFFSETS)
SECTIONS = 8
TONE = SECTIONS * COLUMNS  # the place of the first value after the sections, and the only one with a sign
MOTION, IN_RUN, OUTSIDE, LINE = range(TONE + 1, TONE + 5)  # from LINE on, values are the same on every strip
SCORE, SLOPE, BEND, NEIGHBOURS, SLIPS = range(5)  # counted from LINE. Each measure of slip gives three values.
INPUTS = LINE + SLIPS + 3 * MEASURES - 1  # the network is not given the last: the mean of the two residuals
LUMA, FIRST_NEIGHBOUR = 0, 3  # among the pictures that sections are taken of; the two colours lie between
LOW_KNEE, HIGH_KNEE = 0.02, 0.16  # of the contrast: knees beyond which differences are compressed
LEAST_SLIP = 0.03  # columns

f32 = np.float32


def network_input(strips: Strips, tracks: Array, runs: Array) -> Array:
    """(lines, STRIPS, INPUTS), for the `candidates`.

    First come sections across the line, each less its own mean: this picture, compressed gently and strongly; its two
    colours; its differences from two neighbours moved with the scene, and from the same two unmoved. Then the strip's
    tone, the scene's motion there, whether it is in the line's best run, and whether it is beyond the picture's side.
    Last is what holds for the whole line: its score, slope and bend, its number of neighbours, and how it slips.
    """
    luma, none = strips.luma, np.zeros((STRIPS, -(-strips.luma.shape[1] // CELL), 2), f32)
    aligned, unaligned, motions = strips.aligned or [luma], strips.unaligned or [luma], strips.motions or [none]
    pictures = luma, *(strips.colours or [luma, luma]), aligned[0], aligned[-1], unaligned[0], unaligned[-1]
    slipped = [relative_shifts(luma, each, tracks, runs) for each in aligned]
    neighbours = motions[0], motions[-1], slipped[0], slipped[-1]
    return _bands(pictures, bool(strips.colours), len(strips.aligned), tracks, runs, *neighbours)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _bands(
    pictures: tuple[Array, ...],
    coloured: bool,
    neighbours: int,
    tracks: Array,
    runs: Array,
    motion: Array,
    other_motion: Array,
    slip: Array,
    other_slip: Array,
) -> Array:
    out, width = np.zeros((len(tracks), STRIPS, INPUTS), f32), pictures[0].shape[1]
    columns, shares = np.empty((STRIPS, COLUMNS), np.uint32), np.empty(STRIPS, f32)
    own, section, of_line = (
        np.empty((STRIPS, COLUMNS), f32),
        np.empty(COLUMNS, f32),
        np.empty(SLIPS + 3 * MEASURES, f32),
    )
    for i in range(len(tracks)):
        track, band = tracks[i], out[i]
        of_line[SCORE] = np.log(runs[i, RUN_SCORE] / 10)
        of_line[SLOPE] = np.log1p(abs(track[-1] - track[0])) / 2
        of_line[BEND] = np.log1p(abs(track[0] + track[-1] - 2 * track[STRIPS // 2]))
        of_line[NEIGHBOURS] = neighbours / 2
        for k in range(MEASURES):  # a scene that the flow lags behind slips evenly, and so one way and then the other
            one, other, at = abs(slip[i, k]), abs(other_slip[i, k]), SLIPS + 3 * k
            least, most, mean_slip = min(one, other), max(one, other), abs(slip[i, k] + other_slip[i, k]) / 2
            of_line[at], of_line[at + 1], of_line[at + 2] = _log_slip(least), _log_slip(most), _log_slip(mean_slip)
        if not neighbours:
            of_line[SLIPS:] = 0
        for s in range(STRIPS):
            left = int(np.floor(track[s] - 0.5))
            shares[s], cell = track[s] - 0.5 - left, min(max(left, 0), width - 1) // CELL
            for x in range(COLUMNS):
                columns[s, x] = min(max(left + OFFSETS[x], 0), width - 2)
            band[s, MOTION] = np.log1p(abs(motion[s, cell, 0]) + abs(other_motion[s, cell, 0]))
            band[s, IN_RUN], band[s, OUTSIDE] = runs[i, RUN_FIRST] <= s <= runs[i, RUN_LAST], not 0 <= left < width
            for k in range(INPUTS - LINE):
                band[s, LINE + k] = of_line[k]
        for plane in range(len(pictures)):
            is_neighbour = plane >= FIRST_NEIGHBOUR
            if (is_neighbour and not neighbours) or (LUMA < plane < FIRST_NEIGHBOUR and not coloured):
                continue
            picture, first = pictures[plane], (plane + 1) * COLUMNS
            for s in range(STRIPS):
                mean = f32(0)
                for x in range(COLUMNS):
                    value = picture[s, columns[s, x]]
                    section[x] = value + shares[s] * (picture[s, columns[s, x] + np.uint32(1)] - value)
                    mean += section[x] * f32(1 / COLUMNS)
                if plane == LUMA:
                    band[s, TONE] = 2 * mean - 1
                    for x in range(COLUMNS):
                        own[s, x] = section[x] - mean
                        band[s, x] = f32(3) * own[s, x] / (abs(own[s, x]) + f32(HIGH_KNEE))
                for x in range(COLUMNS):
                    value = own[s, x] - (section[x] - mean) if is_neighbour else section[x] - mean
                    band[s, np.uint64(first + x)] = f32(3) * value / (abs(value) + f32(LOW_KNEE))
    return out


@njit(inline="always")
def _log_slip(slip: float) -> float:
    return float(np.log1p(slip / LEAST_SLIP)) - 2
