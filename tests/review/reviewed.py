"""Reels to review, and a running `wetgate review`."""

import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
from reels import FIRST, HEIGHT, clean_clip, dirty_clip, speck_at, write_dpx_reel

import wetgate
from wetgate.kinds import Kind
from wetgate.lab.trial import drawn
from wetgate.pipeline.workers import hired
from wetgate.record.decisions import Act
from wetgate.review.desk import Desk
from wetgate.scratches.line import Line

SCRATCH_COLUMN = 66  # the speck of the seventh frame lies on it
DIRT = {"dirt_detector": "srod", "only": "dirt"}  # it finds every planted speck, whatever the networks were taught
BOTH = {"dirt_detector": "srod", "scratch_detector": "orientation"}


def scratched(clip):
    line = Line(0, np.full(HEIGHT, SCRATCH_COLUMN, np.float32), 2.0, bright=True)
    return np.stack([drawn(frame, line, 0.5) for frame in clip])


def snowy(count, seed=0):
    """Dark specks of dirt, and as many white flakes that are picture."""
    rng, clip = np.random.default_rng(seed), clean_clip(count, seed=seed)
    for frame in clip:
        for place, cell in enumerate(rng.permutation(12)[:6].tolist()):
            centre = 32 * np.array(divmod(cell, 3)) + rng.integers(7, 26, 2)
            cv2.circle(frame, centre, int(rng.integers(2, 4)), (place % 2,) * 3, -1)
    return clip


def restored(tmp_path, clip=None, out="clean", **options):
    """The source's folder, and a desk on its restoration."""
    scan = write_dpx_reel(tmp_path / "scan", dirty_clip(7) if clip is None else clip)
    wetgate.restore(scan, tmp_path / out, **(options or DIRT))
    return scan, Desk(tmp_path / out)


def speck_row(desk, index):
    """The row of the speck planted on a `dirty_clip`'s frame."""
    found = (row for row in np.flatnonzero(desk.index.frame == FIRST + index) if desk.index.of_kind(Kind.DIRT)[row])
    return np.array([next(row for row in found if desk.index.box(row).holds(*speck_at(index)))])


def reject_all(desk):
    desk.decide(Act.REJECT, desk.index.heads)


def apply(desk):
    with hired(2) as crew:
        return desk.apply(crew, lambda done, total: None)


@contextmanager
def served(out):
    """Gives the page's address and the server's process."""
    command = [sys.executable, "-m", "wetgate", "review", str(out), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1], server
        finally:
            server.kill()
