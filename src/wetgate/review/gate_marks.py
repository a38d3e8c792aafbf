"""Measures dirt that stays in the gate. The neighbours have it too, so it is told from the picture around it."""

from __future__ import annotations

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.fill.alignment import blurred
from wetgate.fill.lasting_holes import TREMBLE, depth_of
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.image.frame import brightness
from wetgate.image.masks import dilated
from wetgate.timeline.window import TemporalWindow

SURROUND, SOFTEN = 8, 0.6  # pixels of the proxy: around a mark; and of blur, against grain
WIDTHS, MOST = 8, 0.6  # how many widths are tried; and the share of the opacity that the dirt's own holds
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


def width_in(window: TemporalWindow, speck: Speck) -> int:
    """In pixels, the least that holds most of the opacity of the dirt under it. Broader shading is then picture."""
    thickness = cv2.distanceTransform(np.pad(speck.matte, 1).view(np.uint8), cv2.DIST_C, 3).max()
    widths = np.unique(np.geomspace(1, thickness + 1, WIDTHS).round().astype(int) * 2 + 1)
    opacities = np.array([opacity_in(window, speck, width) for width in widths.tolist()])
    return int(widths[np.argmax(opacities >= MOST * opacities.max())])


def opacity_in(window: TemporalWindow, speck: Speck, width: int) -> float:
    """Of the deepest dirt under it that is no wider than this. Unlike depth, it is much the same over any scene."""
    proxy, (box, matte) = window.proxy, _surrounded(window, speck, width)
    luma = blurred(brightness(np.nan_to_num(window.frame.values(box))), SOFTEN * proxy.step)
    light = 1 - luma if speck.bright else luma
    behind = cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    return float(np.quantile(((behind - light) / np.maximum(behind, LEAST_ROOM * proxy.contrast))[matte], 1 - DEEPEST))


def _surrounded(window: TemporalWindow, speck: Speck, margin: int) -> tuple[Box, Array]:
    box = speck.box.grown(margin).cut_to(window.frame.box)
    matte = np.zeros(box.shape, bool)
    matte[speck.box.inside(box)] = speck.matte
    return box, matte
