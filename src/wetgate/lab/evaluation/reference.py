"""Ground truth from an infrared scan: section 4.1 of Elgharib's paper.

The scan is thresholded for a mask. Opacities that BTBR-F estimates under the mask are fitted to the scan by a
quadratic, which then gives every pixel's opacity, and G = aF + (1 - a)I is solved for I.

Departures: the scan is first registered and freed of its ghost, and its threshold comes from its noise, where the
paper sets one by hand for each reel. The fit is to the median opacity at each level of infrared, since BTBR-F fails
outright on some pixels, and is a straight line if the quadratic would fall. Scratches, and specks that hardly show,
are left out of it. F is black, as in the paper, or white, whichever the speck is nearer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wetgate.api.restoring import Progress
from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.findings.rectify import half_width, matte_of
from wetgate.findings.speck import Speck
from wetgate.image.frame import Remark
from wetgate.infrared.attenuation import Attenuation
from wetgate.infrared.known_damage import picture_attenuation, scan_of
from wetgate.infrared.lines import lines_in
from wetgate.infrared.specks import look, marks_in
from wetgate.lab.simulation.samples import check_vacant, readable_frames, write_png
from wetgate.media.opening import open_reel
from wetgate.media.reel import Reel
from wetgate.media.sidecars import Sidecars
from wetgate.options.checks import settings_from
from wetgate.papers.elgharib import btbr_f
from wetgate.pipeline.pool import sliding
from wetgate.settings import ALPHA
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import TemporalWindow

FIT_PICTURES = 12  # from the start of the reel
FIT_SPECKS = 40  # on each, the largest first
LEVELS = 16  # of infrared, in the fit
LEAST_SAMPLES = 5  # pixels at a level
LEAST_ROOM = 0.35  # of white: the least change for each unit of infrared, in a speck that is fitted
TRUSTED, INVERTIBLE = 0.6, 0.8  # opacities above which inversion is too rough to score against, and mostly noise

Relation = tuple[float, float, float]  # a, b and c of opacity = ax^2 + bx + c, for the share x of infrared stopped


class Truth(NamedTuple):
    opacity: Array  # (h, w) float32
    clean: Array  # (h, w, channels); true only where the opacity is under TRUSTED


class Scanned:
    """A reel with its infrared."""

    def __init__(self, reel: Reel, infrared: str) -> None:
        self.reel, settings = reel, settings_from(infrared=infrared)
        self._sidecars, self._in_alpha = Sidecars.of(settings, reel), settings.infrared == ALPHA
        self._sidecars.check(settings, reel, reel.numbers, reel.numbers, reel.survey(reel.numbers))

    def windows(self, numbers: Sequence[int]) -> Iterator[tuple[TemporalWindow, Attenuation]]:
        frames = readable_frames(self.reel, self._sidecars.read(self.reel, numbers))
        for nearby in sliding(pictures(frames, step=self.reel.step), 1, lambda picture: picture.back is None):
            window = TemporalWindow.of(*nearby)
            scan, name = scan_of(window.frame, self._in_alpha), self.reel.name(window.frame.number)
            if scan is None:
                raise BadInput(f"{name}: {Remark.INFRARED_UNREADABLE}")
            if (attenuation := picture_attenuation(scan, window.picture)) is None:
                raise BadInput(f"{name}: {Remark.SILVER}")
            yield window, attenuation

    def relation(self) -> Relation:
        stopped, opacities = [np.empty(0)], [np.empty(0)]
        for window, attenuation in islice(self.windows(self.reel.numbers), FIT_PICTURES):
            _, dirt = lines_in(attenuation, window.frame, window.proxy.step)
            for speck in islice(_telling(window, dirt), FIT_SPECKS):
                patch = btbr_f.remove(window, speck)
                stopped.append(dirt.share[patch.rows, patch.columns])
                opacities.append(patch.opacity)
        return fit_opacity(np.concatenate(stopped), np.concatenate(opacities))

    def truths(self, numbers: Sequence[int], relation: Relation) -> Iterator[Truth]:
        """One for each frame."""
        for window, attenuation in self.windows(numbers):
            opacity, tone = _layer(window, attenuation, relation)
            for copy in window.picture.copies:
                alpha = np.minimum(opacity, INVERTIBLE)[..., None]
                yield Truth(opacity, np.clip((copy.values(copy.box) - alpha * tone[..., None]) / (1 - alpha), 0, 1))


def fit_opacity(stopped: Array, opacities: Array) -> Relation:
    """With too little dirt to fit, opacity is taken to be the share stopped."""
    levels = np.rint(LEVELS * stopped / max(stopped.max(initial=0), 1e-6))
    groups = [where for level in range(LEVELS + 1) if (where := levels == level).sum() >= LEAST_SAMPLES]
    if len(groups) < 4:
        return 0.0, 1.0, 0.0
    x, y = ([np.median(values[where]) for where in groups] for values in (stopped, opacities))
    square, linear, constant = np.polyfit(x, y, 2, w=[where.sum() ** 0.25 for where in groups]).tolist()
    if min(linear, 2 * square * max(x) + linear) <= 0:  # more dirt never hides less
        return 0.0, float(np.median(np.divide(y, np.maximum(x, 1e-6)))), 0.0
    return square, linear, constant


def _telling(window: TemporalWindow, attenuation: Attenuation) -> Iterator[Speck]:
    """Those whose opacity the picture can tell: black on black may have any."""
    for mark in marks_in(attenuation, window.proxy.step):
        seen = look(window, mark)
        if abs(seen.change) > LEAST_ROOM:
            yield Speck(mark.box, mark.matte, seen.change > 0)


def _layer(window: TemporalWindow, attenuation: Attenuation, relation: Relation) -> tuple[Array, Array]:
    """Opacity and F, both (h, w)."""
    lines, dirt = lines_in(attenuation, window.frame, window.proxy.step)
    opacity = np.clip(np.polyval(relation, np.maximum(attenuation.share, 0)), 0, 1).astype(np.float32)
    marked, tone = np.zeros(opacity.shape, bool), np.zeros_like(opacity)
    places = [matte_of(line, half_width(line, 1.5), window.frame.box) for line in lines]
    for box, matte in [*places, *((mark.box, mark.matte) for mark in marks_in(dirt, window.proxy.step))]:
        seen = look(window, Speck(box, matte, False, opacity=opacity[box.slices] * matte))
        marked[box.slices] |= matte
        tone[box.slices][matte] = seen.under + seen.change > 0.5
    return opacity * marked, tone


def write_reference(source: Path, infrared: str, folder: Path, progress: Progress) -> tuple[int, Relation]:
    """As 16-bit PNG sequences in `reference` and `opacity`, by the reel's numbers. Returns their count and the fit."""
    check_vacant(folder)
    scanned = Scanned(open_reel(source, progressive=True), infrared)
    relation, numbers = scanned.relation(), scanned.reel.numbers
    for done, (number, truth) in enumerate(zip(numbers, scanned.truths(numbers, relation), strict=True), 1):
        for name, picture in (("reference", truth.clean), ("opacity", truth.opacity)):
            write_png(folder / name / f"{number:06}.png", np.rint(65535 * picture).astype(np.uint16))
        progress(done, len(numbers))
    return len(numbers), relation
