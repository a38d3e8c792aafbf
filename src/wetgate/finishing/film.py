"""What a reel's scan shows of the film itself: where its picture is, and what a frame can be registered on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.finishing.aperture import aperture
from wetgate.finishing.borders import borders, within_film
from wetgate.finishing.edges import FEWEST, NEAR, NOISE, STRAY, Edges
from wetgate.finishing.perforations import Perforations
from wetgate.finishing.pose import centre_of, moved, shifts
from wetgate.image.box import Box
from wetgate.image.frame import Frame
from wetgate.timeline.area import shows_perforations
from wetgate.timeline.proxy import Proxy

LONGEST_SIDE = 1000  # pixels: a proxy is halved until it is within this
FOUND_ON = 1 / 3  # of the samples: a border that fewer show is something in the picture


def reduced(proxy: Proxy) -> tuple[Array, int]:
    """A frame's brightness at the size where it is measured, and how many of the frame's pixels each of those spans.

    Poses and boxes are in its pixels until the frame is rendered.
    """
    luma, step = proxy.luma, proxy.step
    while max(luma.shape) > LONGEST_SIDE and min(luma.shape) > 1:
        height, width = (side // 2 for side in luma.shape)
        luma = cv2.resize(luma[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        step *= 2
    return luma, step


class Sample(NamedTuple):
    """One of the frames by which a reel is judged."""

    luma: Array
    step: int
    borders: Array  # pixels outside the picture at the top, left, bottom and right
    contrast: float

    @classmethod
    def of(cls, frame: Frame) -> Sample:
        proxy = Proxy.of(frame)
        luma, step = reduced(proxy)
        known = np.array([*proxy.area[:2], *np.subtract(proxy.shape, proxy.area[2:])]) * proxy.step / step
        return cls(luma, step, borders(luma, known, proxy.contrast), proxy.contrast)


@dataclass(frozen=True)
class Film:
    shape: tuple[int, int]  # of a reduced frame
    step: int
    area: Box  # that is all picture, in a frame that lies as most do
    perforations: Perforations | None = None
    edges: Edges | None = None  # None if nothing shows that moves with the film

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> Film:
        """From frames spread over the reel."""
        lumas, contrast = [each.luma for each in samples], float(np.median([each.contrast for each in samples]))
        shape, still = (lumas[0].shape[0], lumas[0].shape[1]), np.zeros((len(samples), 3))
        film = cls(shape, samples[0].step, _usual_area(samples, still))
        if film.area == Box(0, 0, *shape):
            return film
        perforations = Perforations.of(lumas, film.area.left, film.area.right, contrast)
        film = replace(film, perforations=perforations if perforations and _are_real(perforations, lumas) else None)
        poses = film._poses(lumas)
        for _ in range(2):
            reference, area = film._registered(samples, poses, contrast)
            film = replace(film, edges=Edges.of(reference, area, film._margins, contrast))
            poses = film._poses(lumas)
        film = replace(film, edges=film.edges and _moving_together(film.edges, lumas, poses))
        if not film.perforations and not (film.edges and _weaves(film.edges, poses)):
            film, poses = replace(film, edges=None), still
        return replace(film, area=aperture(*film._registered(samples, poses, contrast), contrast))

    @property
    def centre(self) -> Array:
        return centre_of(self.shape)

    def pose(self, luma: Array) -> Array | None:
        """Of the film in a reduced frame, if that can be told."""
        shift = self.perforations.shift(luma) if self.perforations else None
        if self.perforations and shift is None:
            return None
        rough = None if shift is None else np.append(shift, 0)
        fine = self.edges.pose(luma, rough) if self.edges else None
        return rough if fine is None else fine

    @property
    def _margins(self) -> tuple[slice, ...]:
        return self.perforations.margins if self.perforations else ()

    def _registered(self, samples: Sequence[Sample], poses: Array, contrast: float) -> tuple[Array, Box]:
        """The median of the registered frames, and roughly where its picture is."""
        frames = [moved(each.luma, pose) for each, pose in zip(samples, poses, strict=True)]
        reference, area = np.median(frames, 0, overwrite_input=True), _usual_area(samples, poses)
        return reference, within_film(reference, area, self._margins[0], contrast) if self._margins else area

    def _poses(self, lumas: Sequence[Array]) -> Array:
        return np.array([np.zeros(3) if (pose := self.pose(luma)) is None else pose for luma in lumas])


def _usual_area(samples: Sequence[Sample], poses: Array) -> Box:
    seen = np.array([each.borders for each in samples])
    registered = seen + poses[:, [1, 0, 1, 0]] * (-1, -1, 1, 1)
    top, left, bottom, right = (
        max(0, round(np.median(depths[found]))) if found.mean() >= FOUND_ON else 0
        for depths, found in zip(registered.T, seen.T > 0, strict=True)
    )
    height, width = samples[0].luma.shape
    area = Box(top, left, height - bottom, width - right)
    return Box(0, 0, height, width) if area.empty else area


def _moving_together(edges: Edges, lumas: Sequence[Array], poses: Array) -> Edges | None:
    offsets = np.abs([edges.offsets(luma, pose, NEAR) for luma, pose in zip(lumas, poses, strict=True)])
    return edges.only((offsets < STRAY).mean(0) >= 0.5)


def _are_real(perforations: Perforations, lumas: Sequence[Array]) -> bool:
    """What never moves is a caption on a transfer's bars, unless it has the very shape of perforations."""
    moves = [bool(shift is not None and shift.any()) for shift in map(perforations.shift, lumas)]
    return bool(np.mean(moves) >= FOUND_ON or np.mean([*map(shows_perforations, lumas)]) >= FOUND_ON)


def _weaves(edges: Edges, poses: Array) -> bool:
    """Whether they move, as the edge of a film's frame does and the bars of a transfer do not."""
    moves = np.abs(shifts(poses - np.median(poses, 0), edges.points)).mean((0, 1)) > NOISE / 2
    return bool((moves & (np.abs(edges.normals).sum(0) >= FEWEST)).any())
