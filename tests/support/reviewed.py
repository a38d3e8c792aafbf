"""Reels to review, and a running `wetgate review`."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
from reels import FIRST, HEIGHT, clean_clip, contents, dirty_clip, read_dpx_reel, speck_at, write_dpx_reel

import wetgate
from wetgate.findings.line import Line
from wetgate.kinds import Kind
from wetgate.lab.evaluation.single_method import with_line
from wetgate.pipeline.threads import worker_pool
from wetgate.record.decisions import Act
from wetgate.review.session import ReviewSession
from wetgate.settings import Span

SCRATCH_COLUMN = 66  # the speck of the seventh frame lies on it
DIRT = {"dirt_detector": "srod", "only": "dirt"}  # it finds every planted speck, whatever the networks were taught
BOTH = {"dirt_detector": "srod", "scratch_detector": "orientation"}
SROD = ("--dirt-detector", "srod", "--only", "dirt")


def on(first, last=None):
    return Span(FIRST + first, FIRST + (first if last is None else last))


def assert_undoes_exactly(out, scan):
    back = out.with_name("back")
    assert not wetgate.undo(out, back).inexact
    assert contents(back) == contents(scan)
    shutil.rmtree(back)


def speck_is_gone(out, index):
    return read_dpx_reel(out)[index][speck_at(index)].mean() > 0.25


def two_shots(count):
    return np.concatenate([dirty_clip(count), dirty_clip(2 * count, seed=1)[count:]])


def scratched(clip):
    line = Line(0, np.full(HEIGHT, SCRATCH_COLUMN, np.float32), 2.0, bright=True)
    return np.stack([with_line(frame, line, 0.5) for frame in clip])


def snowy(count, seed=0):
    """Dark specks of dirt, and as many white flakes that are picture."""
    rng, clip = np.random.default_rng(seed), clean_clip(count, seed=seed)
    for frame in clip:
        for place, cell in enumerate(rng.permutation(12)[:6].tolist()):
            centre = 32 * np.array(divmod(cell, 3)) + rng.integers(7, 26, 2)
            cv2.circle(frame, centre, int(rng.integers(2, 4)), (place % 2,) * 3, -1)
    return clip


def restored(tmp_path, clip=None, out="clean", **options):
    """The source's folder, and a session on its restoration."""
    scan = write_dpx_reel(tmp_path / "scan", dirty_clip(7) if clip is None else clip)
    wetgate.restore(scan, tmp_path / out, **(options or DIRT))
    return scan, ReviewSession(tmp_path / out)


def speck_row(session, index):
    """The row of the speck planted on a `dirty_clip`'s frame."""
    found = (
        row for row in np.flatnonzero(session.index.frame == FIRST + index) if session.index.of_kind(Kind.DIRT)[row]
    )
    return np.array([next(row for row in found if session.index.box(row).holds(*speck_at(index)))])


def reject_all(session):
    session.decide(Act.REJECT, session.index.heads)


def apply(session):
    with worker_pool(2) as pool:
        return session.apply(pool, lambda done, total: None)


@contextmanager
def served(out, *options, program=(sys.executable, "-m", "wetgate"), **piped):
    """Gives the page's address and the server's process."""
    command = [*program, "review", str(out), "--no-browser", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **piped) as server:
        try:
            yield server.stdout.readline().split()[-1], server
        finally:
            server.kill()
