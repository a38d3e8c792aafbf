"""What a reel's scan shows of the film itself: where its picture is, and what a frame can be registered on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from wetgate.array import Array
from wetgate.finishing.aperture import aperture, bars
from wetgate.finishing.edges import FEWEST, NEAR, NOISE, STRAY, Edges
from wetgate.finishing.perforations import Perforations
from wetgate.finishing.pose import centre_of, moved, shifts
from wetgate.image.box import Box
from wetgate.timeline.area import shows_perforations
from wetgate.timeline.proxy import Proxy

LONGEST_SIDE = 1000  # pixels: a proxy is halved until it is within this
FOUND_ON = 1 / 3  # of the samples: a border that fewer show is something in the picture


class Reduced(NamedTuple):
    """A frame at the size where it is measured. Poses and boxes are in its pixels until the frame is rendered."""

    luma: Array
    step: int  # of the frame's pixels, to each of these
    borders: Array  # pixels outside the picture at the top, left, bottom and right
    contrast: float

    @classmethod
    def of(cls, proxy: Proxy) -> Reduced:
        luma, factor = proxy.luma, 1
        while max(luma.shape) > LONGEST_SIDE and min(luma.shape) > 1:
            height, width = (side // 2 for side in luma.shape)
            luma = cv2.resize(luma[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            factor *= 2
        borders = np.array([*proxy.area[:2], *np.subtract(proxy.shape, proxy.area[2:])]) / factor
        borders = np.maximum(borders, bars(luma, proxy.contrast))
        is_sky = not borders[1:].any() and luma[0].mean() > luma.mean()  # burnt out, over a level horizon
        return cls(luma, proxy.step * factor, borders * (not is_sky), proxy.contrast)


@dataclass(frozen=True)
class Film:
    shape: tuple[int, int]  # of a reduced frame
    step: int
    area: Box  # that is all picture, in a frame that lies as most do
    perforations: Perforations | None = None
    edges: Edges | None = None  # None if nothing shows that moves with the film

    @classmethod
    def of(cls, samples: Sequence[Reduced]) -> Film:
        """From frames spread over the reel."""
        lumas, contrast = [each.luma for each in samples], float(np.median([each.contrast for each in samples]))
        shape, still = (lumas[0].shape[0], lumas[0].shape[1]), np.zeros((len(samples), 3))
        film = cls(shape, samples[0].step, _usual_area(samples, still))
        if film.area == Box(0, 0, *shape):
            return film
        film = replace(film, perforations=Perforations.of(lumas, film.area.left, film.area.right, contrast))
        poses = film._poses(lumas)
        for _ in range(2):
            area, margins = _usual_area(samples, poses), film.perforations.margins if film.perforations else ()
            film = replace(film, edges=Edges.of(_reference(lumas, poses), area, margins, contrast))
            poses = film._poses(lumas)
        film = replace(film, edges=film.edges and _moving_together(film.edges, lumas, poses))
        # What never moves is a transfer's bars, or a caption on them, unless it has the very shape of perforations.
        if not (film.edges and _weaves(film.edges, poses)) and not (film.perforations and _perforated(lumas)):
            film, poses = replace(film, perforations=None, edges=None), still
        return replace(film, area=aperture(_reference(lumas, poses), _usual_area(samples, poses), contrast))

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

    def _poses(self, lumas: Sequence[Array]) -> Array:
        return np.array([np.zeros(3) if (pose := self.pose(luma)) is None else pose for luma in lumas])


def _usual_area(samples: Sequence[Reduced], poses: Array) -> Box:
    borders = np.array([each.borders for each in samples])
    registered = borders + poses[:, [1, 0, 1, 0]] * (-1, -1, 1, 1)
    top, left, bottom, right = (
        max(0, round(np.median(depths[found]))) if found.mean() >= FOUND_ON else 0
        for depths, found in zip(registered.T, borders.T > 0, strict=True)
    )
    height, width = samples[0].luma.shape
    area = Box(top, left, height - bottom, width - right)
    return Box(0, 0, height, width) if area.empty else area


def _reference(lumas: Sequence[Array], poses: Array) -> Array:
    """The median of the registered frames."""
    return np.median([moved(luma, pose) for luma, pose in zip(lumas, poses, strict=True)], 0, overwrite_input=True)


def _moving_together(edges: Edges, lumas: Sequence[Array], poses: Array) -> Edges | None:
    offsets = np.abs([edges.offsets(luma, pose, NEAR) for luma, pose in zip(lumas, poses, strict=True)])
    return edges.only((offsets < STRAY).mean(0) >= 0.5)


def _perforated(lumas: Sequence[Array]) -> bool:
    return bool(np.mean([*map(shows_perforations, lumas)]) >= FOUND_ON)


def _weaves(edges: Edges, poses: Array) -> bool:
    """Whether they move both ways, as the edge of a film's frame does and the bars of a transfer do not."""
    moves = np.abs(shifts(poses - np.median(poses, 0), edges.points)).mean((0, 1)) > NOISE / 2
    return bool((moves & (np.abs(edges.normals).sum(0) >= FEWEST)).all())
