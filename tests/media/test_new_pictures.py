"""A frame's file can be written again around another picture, and reels in a folder get names of their own."""

import numpy as np
import OpenImageIO as oiio
import pytest
from reels import FOOTAGE, dpx_bytes, needs_footage

from wetgate.image.box import Box
from wetgate.media.collection import reels_in
from wetgate.media.sequence import read_file

PART = Box(1, 2, 6, 5)


def comes_back(source, path):
    frame = read_file(source, 0)
    part = np.ascontiguousarray(frame.samples(PART))
    frame.save_with(path, part)
    new = read_file(path, 0)
    assert (new.height, new.width) == PART.shape and new.fourth_channel() is None
    assert np.allclose(new.values(new.box), frame.decode(part), atol=2e-5)


@pytest.mark.parametrize("orientation", [0, 2, 5])
@pytest.mark.parametrize(
    ("bits", "channels", "order"), [(8, 3, ">"), (10, 1, ">"), (10, 4, "<"), (12, 3, ">"), (16, 1, "<")]
)
def test_dpx_of_any_packing_and_orientation(tmp_path, bits, channels, order, orientation):
    data = bytearray(dpx_bytes(np.random.default_rng(0).integers(0, 2**bits, (7, 9, channels)), bits, order=order))
    data[768 + (order == ">")] = orientation
    (tmp_path / "a.dpx").write_bytes(data)
    comes_back(tmp_path / "a.dpx", tmp_path / "b.dpx")
    if orientation == 0:
        expected = read_file(tmp_path / "a.dpx", 0).values(PART)
        assert np.allclose(oiio.ImageBuf(str(tmp_path / "b.dpx")).get_pixels(), expected, atol=1e-3)


@needs_footage
def test_dpx_as_scanners_write_it(tmp_path):
    frames = [read_file(path, 0) for path in sorted(FOOTAGE.glob("formats/dpx/**/*.dpx"))]
    paths = zip(sorted(FOOTAGE.glob("formats/dpx/**/*.dpx")), frames, strict=True)
    for path in [path for path, frame in paths if min(getattr(frame, "shape", (0, 0))[:2]) > 6]:
        comes_back(path, tmp_path / "b.dpx")


@pytest.mark.parametrize(
    ("name", "kind", "channels", "attributes"),
    [
        ("a.png", "uint16", 4, {}),
        ("a.tif", "uint8", 3, {"Orientation": 6}),
        ("a.tif", "uint16", 1, {"oiio:BitsPerSample": 12}),
        ("a.tif", "float", 3, {"Orientation": 3}),
        ("a.exr", "half", 4, {}),
    ],
)
def test_stills_keep_their_format_and_depth(tmp_path, name, kind, channels, attributes):
    image = oiio.ImageBuf(np.random.default_rng(0).random((7, 9, channels), np.float32))
    for key, value in attributes.items():
        image.specmod().attribute(key, value)
    assert image.write(str(tmp_path / name), kind)
    comes_back(tmp_path / name, tmp_path / f"new-{name}")
    assert read_file(tmp_path / name, 0).coding == read_file(tmp_path / f"new-{name}", 0).coding


def test_reels_with_one_stem_get_two_names_and_records_are_no_reels(tmp_path):
    for name in ("a", "b.mov", "a.wetgate", ".hidden"):
        (tmp_path / name).mkdir()
    for name in ("A.mp4", "c.1962.avi", "Thumbs.db", "poster.jpg"):
        (tmp_path / name).touch()
    members, others = reels_in(tmp_path, ())
    assert ([each.name for each in members], others) == (["a", "A-mp4", "b-mov", "c.1962"], ["poster.jpg"])
