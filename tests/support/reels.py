"""Small reels for the tests of everything around the algorithms, and a plain DPX writer as their reference."""

import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from wetgate.cli import app
from wetgate.media.reel import Edit

FOOTAGE = Path(__file__).parents[3] / "shared" / "footage"
needs_footage = pytest.mark.skipif(not FOOTAGE.is_dir(), reason="the third-party sample footage is not here")

FIRST = 86400
HEIGHT, WIDTH = 96, 128


def speck_at(index):
    """Row and column. Like their shapes, the places follow no path that could pass for a ball in flight."""
    return [(20, 20), (76, 104), (18, 84), (78, 26), (46, 110), (50, 16), (74, 66)][index % 7]


def clean_clip(count, height=HEIGHT, width=WIDTH, seed=0):
    """(count, height, width, 3) from 0 to 1: a still, textured, grainy shot."""
    rng = np.random.default_rng(seed)
    texture = sum(size * cv2.GaussianBlur(rng.normal(size=(height, width)), (0, 0), size) for size in (1.5, 3, 6))
    picture = (0.6 + 0.1 * texture / texture.std()).clip(0.35, 0.9)[..., None] * (1, 0.95, 0.85)
    return (picture + rng.normal(0, 0.01, (count, height, width, 3))).astype(np.float32)


def dirty_clip(count, height=HEIGHT, width=WIDTH, seed=0):
    clip = clean_clip(count, height, width, seed)
    for index, frame in enumerate(clip):
        axes = [(2, 2), (6, 2), (4, 3), (5, 1), (3, 3)][index % 5]
        matte = cv2.ellipse(
            np.zeros((height, width), np.float32), speck_at(index)[::-1], axes, 67 * index, 0, 360, 1, -1
        )
        frame += (0.03 - frame) * cv2.GaussianBlur(matte, (0, 0), 0.6)[..., None]
    return clip


def cleaned(frames):
    """Whether a fair share of a `dirty_clip`'s specks are gone. How many should go is tested with the detector."""
    return np.mean([frame[speck_at(index)].mean() > 0.22 for index, frame in enumerate(frames)]) >= 0.4


def quantised(values, bits):
    return np.rint(np.clip(values, 0, 1) * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16)


def some_edit(frame, count=12, seed=0):
    """Random samples for random pixels, the last of the frame among them."""
    rng, pixels = np.random.default_rng(seed), frame.height * frame.width
    rows, columns = np.divmod(np.unique([*rng.integers(0, pixels, count), pixels - 1]), frame.width)
    samples = frame.coding.samples(rng.random((len(rows), frame.channels), np.float32))
    return Edit(rows, columns, samples)


def dpx_bytes(
    samples, bits=10, packing=1, order=">", descriptor=None, width=None, pad_rows=True, runs_on=False, junk=None
):
    """From (h, w, channels). With a seed as `junk`, user data, spare bits, padding and a trailer are random."""
    height, rows = len(samples), samples.reshape(len(samples), -1).astype(np.uint64)
    descriptor = descriptor or {1: 6, 3: 50, 4: 51}[samples.shape[2]]
    rng = np.random.default_rng(junk or 0)

    def filler(count):
        return bytes(count) if junk is None else rng.bytes(count)

    def pack(row):
        place = np.arange(len(row))
        if bits in (10, 12) and packing == 0:
            size, starts = 4, place * bits
        elif bits == 10:
            slot = place % 3 if descriptor == 6 else 2 - place % 3
            size, starts = 4, place // 3 * 32 + 10 * slot + 2 * (packing == 1)
        else:
            size = -(-bits // 8)
            starts = place * 8 * size + 4 * (bits == 12 and packing == 1)
        length = -(-(starts.max() + bits) // (8 * size)) * size
        stream = np.unpackbits(np.frombuffer(filler(length), np.uint8))
        stream[starts[:, None] + np.arange(bits)] = row[:, None] >> np.arange(bits, dtype=np.uint64) & 1
        packed = np.packbits(stream, bitorder="little").view(f"<u{size}").astype(f"{order}u{size}").tobytes()
        return packed + filler(-length % 4 * pad_rows)

    if (bits, packing, descriptor, junk) == (10, 1, 50, None):
        red, green, blue = np.moveaxis(samples.astype(np.uint32), 2, 0)
        pixels = (red << 22 | green << 12 | blue << 2).astype(f"{order}u4").tobytes()
    else:
        pixels = b"".join(map(pack, [rows.ravel()] if runs_on else rows))
    header = bytearray(1664) + filler(448)
    struct.pack_into(f"{order}II8sI", header, 0, 0x53445058, len(header), b"V2.0", len(header) + len(pixels))
    struct.pack_into(f"{order}I", header, 660, 0xFFFFFFFF)
    struct.pack_into(f"{order}HHII", header, 768, 0, 1, width or samples.shape[1], height)
    struct.pack_into(f"{order}BBBBHHII", header, 800, descriptor, 1, 1, bits, packing, 0, 0, 0xFFFFFFFF)
    header[1556:1563] = b"Scanity" if runs_on else b"Generic"
    return bytes(header) + pixels + filler(40 * (junk is not None and pad_rows))


def write_dpx_reel(folder, clip, numbers=None, name="reel.{:07}.dpx"):
    folder.mkdir(exist_ok=True)
    for number, frame in zip(numbers or range(FIRST, FIRST + len(clip)), clip, strict=True):
        (folder / name.format(number)).write_bytes(dpx_bytes(quantised(frame, 10)))
    return folder


def read_dpx_reel(folder):
    """Of `write_dpx_reel`'s files, in order of name, from 0 to 1."""
    words = np.stack(
        [np.fromfile(path, ">u4", offset=2112).reshape(HEIGHT, WIDTH) for path in sorted(folder.iterdir())]
    )
    return np.stack([words >> shift & 1023 for shift in (22, 12, 2)], -1) / 1023


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wetgate_says(*words, status=0):
    """Runs the command line in this process, and returns all that it printed."""
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def refusal(*words):
    """The one line with which the command line refuses."""
    (line,) = wetgate_says(*words, status=2).splitlines()
    return line
