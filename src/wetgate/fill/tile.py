"""Gathers all that is known about the picture under one hole, as the planes that the fill network reads."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from wetgate.fill.membrane import membrane
from wetgate.kernels import STEADY
from wetgate.motion.refine import anchors, between_anchors, shifts_at
from wetgate.repair import Array, Box
from wetgate.timeline.scene import Scene

NEIGHBOURS = 4
SEEN, SMOOTH, BORROWED, ERRORS, HOLE, HINT = 0, 3, 6, 18, 22, 23  # where each group of planes starts
PLANES = 24
MARGIN, WIDE_MARGIN = 5, 3  # pixels of the sketch around the hole: at full size, and where the sketch is reduced
STRIDE = 4  # of the network
NO_NEIGHBOUR = 0.5  # the error reported for a neighbour that does not exist, as a share of the contrast


class Tile(NamedTuple):
    box: Box  # may reach beyond the frame
    hole: Array  # bool
    seen: Array  # (h, w, channels): the frame's values
    borrowed: Array  # (neighbours, h, w, channels): theirs, aligned
    planes: Array  # (PLANES, h, w): tones are (value - origin) * unit, so that the damage is near 0 and dark
    origin: float
    unit: float


def margin(step: int) -> int:
    return MARGIN if step == 1 else WIDE_MARGIN


def tile_around(scene: Scene, box: Box, matte: Array, bright: bool, opacity: Array | None = None) -> Tile:
    """For the bool `matte`, and the `opacity` if known, which both cover `box`."""
    sketch, step = scene.sketch, scene.sketch.step
    small = Box(box.top // step, box.left // step, -(-box.bottom // step), -(-box.right // step))
    small = small.grown(margin(step)).rounded_up(STRIDE if step % 2 else STRIDE // 2)
    whole = small.scaled(step)
    hole, hint = np.zeros(whole.shape, bool), np.full(whole.shape, -1 if opacity is None else 0, np.float32)
    hole[box.inside(whole)] = matte
    if opacity is not None:
        hint[box.inside(whole)] = opacity
    known = np.zeros(whole.shape, np.float32)
    known[whole.cut_to(scene.frame.box).inside(whole)] = 1
    known[hole] = 0
    seen = scene.frame.values(whole)
    borrowed = np.array(_borrowed(scene, small, hole, known), np.float32).reshape(-1, *seen.shape)
    origin, unit = (sketch.white, -1 / sketch.contrast) if bright else (sketch.black, 1 / sketch.contrast)
    planes = _planes(seen, borrowed, known, origin, unit)
    planes[HOLE], planes[HINT] = hole, hint
    return Tile(whole, hole, seen, borrowed, planes, origin, unit)


def _borrowed(scene: Scene, small: Box, hole: Array, known: Array) -> list[Array]:
    """Each neighbour's values over the tile, aligned by the hole's surround."""
    sketch, step = scene.sketch, scene.sketch.step
    box, neighbours = small.scaled(step), scene.neighbours[:NEIGHBOURS]
    covered, surround = (
        cv2.resize(each, small.shape[::-1], interpolation=cv2.INTER_AREA) for each in (hole.astype(np.float32), known)
    )
    if surround.max() < 0.99:
        return [neighbour.aligned_values(box) for neighbour in neighbours]
    places, points = anchors(covered > 0, surround > 0.99)
    points += np.array([[small.top], [small.left]], np.int32)
    borrowed = []
    for neighbour in neighbours:
        gain, lift = neighbour.flicker.gain, neighbour.flicker.lift
        shifts = shifts_at(sketch.luma, neighbour.picture.sketch.luma, neighbour.flow.grid, gain, lift, points)
        motion = between_anchors(places, shifts * np.float32(step), small.shape[0] // 2, small.shape[1] // 2, 2)
        borrowed.append(neighbour.aligned_values(box, motion) * np.float32(gain))
    return borrowed


@njit(cache=True, nogil=True, fastmath=STEADY)
def _planes(seen: Array, borrowed: Array, known: Array, origin: float, unit: float) -> Array:
    (height, width, channels), zero, scale = seen.shape, np.float32(origin), np.float32(unit)
    count, planes = len(borrowed), np.empty((PLANES, height, width), np.float32)
    smooth = membrane(seen, known)
    # On cells of 4 x 4: how much brighter than each neighbour the surround is, and how far it strays from that.
    cells, weights = (
        np.zeros((height // 4, width // 4, 2 * NEIGHBOURS), np.float32),
        np.zeros((height // 4, width // 4), np.float32),
    )
    for y in range(height):
        for x in range(width):
            weights[y // 4, x // 4] += known[y, x]
    for k in range(count):
        for y in range(height):
            for x in range(width):
                gap = np.float32(0)
                for c in range(channels):
                    gap += seen[y, x, c] - borrowed[k, y, x, c]
                gap *= known[y, x] / channels
                cells[y // 4, x // 4, k] += gap
                cells[y // 4, x // 4, NEIGHBOURS + k] += abs(gap)
    for y in range(height // 4):
        for x in range(width // 4):
            for k in range(2 * NEIGHBOURS):
                cells[y, x, k] /= max(weights[y, x], np.float32(1))
            weights[y, x] /= 32  # never 1: a cell is always steadied by those around it
    cells = membrane(cells, weights)
    for c in range(3):
        own = c % channels
        for y in range(height):
            for x in range(width):
                planes[SEEN + c, y, x] = (seen[y, x, own] - zero) * scale
                planes[SMOOTH + c, y, x] = (smooth[y, x, own] - zero) * scale
    lift = np.empty((height, width), np.float32)
    for slot in range(NEIGHBOURS):
        first = BORROWED + 3 * slot
        if slot >= count:
            planes[first : first + 3], planes[ERRORS + slot] = planes[SMOOTH : SMOOTH + 3], NO_NEIGHBOUR
            continue
        _enlarge(cells[:, :, slot], lift, 1.0)
        _enlarge(cells[:, :, NEIGHBOURS + slot], planes[ERRORS + slot], abs(unit))
        for c in range(3):
            own = c % channels
            for y in range(height):
                for x in range(width):
                    planes[first + c, y, x] = (borrowed[slot, y, x, own] + lift[y, x] - zero) * scale
    return planes


@njit(cache=True, nogil=True, fastmath=STEADY)
def _enlarge(cells: Array, out: Array, factor: float) -> None:
    """Bilinear, four times."""
    lines = np.empty((cells.shape[0], out.shape[1]), np.float32)
    for x in range(out.shape[1]):
        place = min(max((x - 1.5) / 4, 0), cells.shape[1] - 1)
        u, share = int(place), np.float32(place % 1)
        for v in range(cells.shape[0]):
            lines[v, x] = factor * (cells[v, u] + share * (cells[v, min(u + 1, cells.shape[1] - 1)] - cells[v, u]))
    for y in range(out.shape[0]):
        place = min(max((y - 1.5) / 4, 0), cells.shape[0] - 1)
        upper, lower, share = lines[int(place)], lines[min(int(place) + 1, len(lines) - 1)], np.float32(place % 1)
        for x in range(out.shape[1]):
            out[y, x] = upper[x] + share * (lower[x] - upper[x])
