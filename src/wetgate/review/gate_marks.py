"""Measures dirt that stays in the gate. The neighbours have it too, so it is told from the picture around it."""

from __future__ import annotations

import numpy as np

from wetgate.array import Array
from wetgate.fill.alignment import blurred, dilated
from wetgate.fill.lasting_holes import TREMBLE, depth_of
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.image.frame import brightness
from wetgate.timeline.window import TemporalWindow

SURROUND = 8  # pixels of the proxy
DEEPEST = 0.03  # of a mark: the part that stands for the dirt in it
LEAST_ROOM = 0.2  # of the contrast, between the picture and black or white: with less, grain would pass for dirt


def swept(window: TemporalWindow, speck: Speck) -> Speck:
    """All that a hair may tremble over, given where it is on one frame."""
    tremble = round(TREMBLE * window.frame.width)
    box, matte = _surrounded(window, speck, tremble)
    return Speck(box, dilated(matte, tremble), speck.bright)


def is_bright(window: TemporalWindow, speck: Speck) -> bool:
    """Judged on the pictures' mean too, in which a scene that moves is smeared."""
    box, matte = _surrounded(window, speck, SURROUND * window.proxy.step)
    values = [each.frame.values(box) for each in (window.picture, *(each.picture for each in window.neighbours))]
    seen = (values[0] + np.mean(values, 0)) / 2
    bright, dark = (np.power(depth_of(seen, matte, tone, window.proxy)[matte], 3).sum() for tone in (True, False))
    return bool(bright > dark)


def opacity_in(window: TemporalWindow, speck: Speck) -> float:
    """Of the deepest dirt under it, on this frame. Unlike its depth, that is much the same over any scene."""
    proxy, (box, matte) = window.proxy, _surrounded(window, speck, SURROUND * window.proxy.step)
    values = np.nan_to_num(window.frame.values(box))
    depth, luma = depth_of(values, matte, speck.bright, proxy), blurred(brightness(values), proxy.step)
    room = depth + np.maximum(1 - luma if speck.bright else luma, 0)
    return float(np.quantile((depth / np.maximum(room, LEAST_ROOM * proxy.contrast))[matte], 1 - DEEPEST))


def _surrounded(window: TemporalWindow, speck: Speck, margin: int) -> tuple[Box, Array]:
    box = speck.box.grown(margin).cut_to(window.frame.box)
    matte = np.zeros(box.shape, bool)
    matte[speck.box.inside(box)] = speck.matte
    return box, matte
