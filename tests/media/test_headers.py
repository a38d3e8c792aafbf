"""What a file says of where its picture is, which way up, and how it is played."""

import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from reels import clean_clip, cleaned, dirty_clip, dpx_bytes, quantised, refusal, some_edit
from stills import page, read, retag, write, write_pages

import wetgate
from wetgate.image.box import Box
from wetgate.media.files import file_checksum
from wetgate.media.opening import open_reel
from wetgate.media.reel import Playback, Unreadable
from wetgate.media.sequence import read_file
from wetgate.media.stills import frame as image

DIRT = {"dirt_detector": "srod", "only": "dirt"}
VALUES = clean_clip(1, 32, 40)[0]
RGB, GREY = quantised(VALUES, 16), quantised(VALUES[::-1, :, :1], 16)
RGBA = np.dstack([RGB, GREY])


def dpx(path, samples=RGB >> 6, fields=None, **options):
    """`fields` are numbers to put in the header, by their offset and `struct` format."""
    data = bytearray(dpx_bytes(samples, **options))
    for (at, form), value in (fields or {}).items():
        struct.pack_into(f">{form}", data, at, value)
    path.write_bytes(data)
    return path


def by_openimageio(path):
    """Upright, and at 16 bits."""
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    return oiio.ImageBufAlgo.reorient(oiio.ImageBuf(str(path), 0, 0, config)).get_pixels("uint16")


def assert_seen_as(path, expected, **options):
    """Also that an edit lands where it is aimed, and can be taken back. Returns the frame and the edited file."""
    frame, out, back = read_file(path, 0, **options), *(path.with_stem(stem) for stem in ("out", "back"))
    edit, part, repaired = some_edit(frame), Box(1, 2, 7, 13), expected.copy()
    assert np.array_equal(frame.samples(frame.box), expected)
    assert np.array_equal(frame.samples(part), expected[part.slices])
    assert open_reel(path, **options).survey([0]) == frame.shape
    frame.save(out, [edit])
    repaired[edit[:2]] = edit.samples
    assert np.array_equal(read_file(out, 0, **options).samples(frame.box), repaired)
    read_file(out, 0, **options).save(back, [edit._replace(samples=frame.samples_at(*edit[:2]))])
    assert read_file(back, 0, **options).checksum == frame.checksum
    return frame, out


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.dpx"])
def test_a_frame_is_seen_upright_and_saved_as_it_was_stored(tmp_path, name, orientation):
    upright = by_openimageio(write(tmp_path / "oracle.tif", RGBA, Orientation=orientation))
    if name == "a.dpx":
        source = dpx(tmp_path / name, RGBA, {(768, "H"): [1, 2, 4, 3, 5, 6, 8, 7].index(orientation)}, bits=16)
    else:
        source = write(tmp_path / name, RGBA, Orientation=orientation, compression="none")
    frame, _ = assert_seen_as(source, upright[..., :3])
    assert np.array_equal(frame.fourth_channel(), upright[..., 3])
    assert name == "a.png" or source.with_stem("back").read_bytes() == source.read_bytes()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_ycbcr_tiff_is_turned_only_once(tmp_path, orientation):
    luma = quantised(VALUES[..., :1], 8)
    samples, tags = np.dstack([luma, np.full((32, 40, 2), 128, np.uint8)]), {"Orientation": orientation}
    upright = by_openimageio(write(tmp_path / "oracle.tif", luma.repeat(3, 2), **tags)) >> 8
    source = retag(write(tmp_path / "a.tif", samples, compression="none", **tags), 262, 2, 6)
    unused, full_chroma = (struct.pack("<HHIHH", *entry) for entry in ((284, 3, 1, 1, 0), (530, 3, 2, 1, 1)))
    source.write_bytes(source.read_bytes().replace(unused, full_chroma))
    assert_seen_as(source, upright)


@pytest.mark.parametrize("compression", ["none", "lzw"])
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_white_is_zero_is_seen_as_a_positive_with_its_alpha_as_stored(tmp_path, bits, compression):
    stored = quantised(VALUES[..., :2], 8 if bits == 8 else 16)
    source = write(tmp_path / "a.tif", stored, compression=compression, **{"oiio:BitsPerSample": bits})
    as_stored = read_file(source, 0)
    frame, _ = assert_seen_as(retag(source, 262, 1, 0), 2**bits - 1 - as_stored.array)
    assert np.array_equal(frame.fourth_channel(), as_stored.fourth_channel())
    assert compression == "lzw" or bits == 12 or source.with_stem("back").read_bytes() == source.read_bytes()


def test_a_video_of_flipped_white_is_zero_frames_is_upright_and_positive(tmp_path):
    retag(write(tmp_path / "scan" / "0.tif", ~GREY[::-1], Orientation=4), 262, 1, 0)
    wetgate.restore(tmp_path / "scan", tmp_path / "out.mkv", **DIRT)
    with av.open(tmp_path / "out.mkv") as video:
        assert np.array_equal(next(video.decode()).to_ndarray(), GREY[..., 0])


@pytest.mark.parametrize("compression", ["none", "zip"])
def test_a_tiffs_picture_is_found_after_its_preview_and_turns_with_its_infrared(tmp_path, compression):
    picture = page(RGB[::-1], Orientation=4, compression=compression)
    source = write_pages(tmp_path / "a.tif", page(quantised(VALUES[::2, ::2], 8)), picture, page(GREY[::-1]))
    frame, out = assert_seen_as(source, RGB)
    assert np.array_equal(frame.infrared(), GREY[..., 0])
    for (old, old_attributes), (new, new_attributes) in zip(read(source)[::2], read(out)[::2], strict=True):
        assert np.array_equal(old, new) and old_attributes == new_attributes


def floats(*names):
    return dict.fromkeys(names, "float")


OTHER = VALUES[::-1] * 9
LAYERS = np.dstack([OTHER, VALUES])
EXRS = {
    "depth first": lambda: [page(OTHER[..., :1], names=floats("Z"), name="depth"), page(VALUES, name="rgba")],
    "depth as colour": lambda: [page(OTHER, name="depth"), page(VALUES, name="picture")],
    "layer": lambda: [page(LAYERS, names=floats("A", "Z", "id", "left.R", "left.G", "left.B"))],
    "normals": lambda: [page(LAYERS, names=floats("N.X", "N.Y", "N.Z", "rgba.R", "rgba.G", "rgba.B"))],
    "passes": lambda: [page(LAYERS, names=floats("ao.R", "ao.G", "ao.B", "main.R", "main.G", "main.B"))],
}


@pytest.mark.parametrize("kind", EXRS)
def test_an_exrs_colour_is_found_among_its_parts_and_layers(tmp_path, kind):
    assert_seen_as(write_pages(tmp_path / "a.exr", *EXRS[kind]()), VALUES)


def test_a_repaired_exr_claims_no_smaller_copies_that_it_lacks(tmp_path):
    oiio.ImageBufAlgo.make_texture(oiio.MakeTxTexture, oiio.ImageBuf(VALUES), str(tmp_path / "a.exr"))
    assert oiio.ImageBuf(str(assert_seen_as(tmp_path / "a.exr", VALUES)[1])).nmiplevels == 1


def test_exr_frames_are_aligned_by_their_display_window_and_keep_their_data_windows(tmp_path):
    clip = np.pad(dirty_clip(5), ((0, 0), (4, 4), (4, 4), (0, 0)), "edge")
    windows = [Box(0, 0, 96, 128), Box(3, 5, 96, 128), Box(-4, -2, 99, 130), Box(0, 8, 90, 120), Box(2, -4, 96, 126)]
    for number, (frame, window) in enumerate(zip(clip, windows, strict=True)):
        pixels = frame[window.inside(Box(-4, -4, 100, 132))]
        write(tmp_path / "scan" / f"{number}.exr", pixels, window=(window.left, window.top, 128, 96))
    wetgate.restore(tmp_path / "scan", tmp_path / "out")
    frames = [frame.array for frame in open_reel(tmp_path / "out").read(range(5))]
    assert cleaned(frames)
    for frame, source in zip(frames, clip, strict=True):
        assert np.array_equal(frame[30:40, 30:100], source[34:44, 34:104])
    assert wetgate.undo(tmp_path / "out", tmp_path / "back").inexact == {}
    for name in (f"{number}.exr" for number in range(5)):
        (source,), (out,), (back,) = (read(tmp_path / each / name) for each in ("scan", "out", "back"))
        assert source[1] == out[1] and np.array_equal(source[0], back[0])


@pytest.mark.parametrize(
    ("own", "trailer", "headers"), [(2048, 0, 0), (8192, 0, 0), (8192, 99, 0), (2048, 99, 2480), (100, 99, 0)]
)
def test_of_two_dpx_offsets_the_one_that_fits_is_taken(tmp_path, own, trailer, headers):
    data, path = bytearray(dpx_bytes(RGB >> 6)), tmp_path / "a.dpx"
    data = data[:2112] + bytes(368) + data[2112:] + bytes(trailer)
    for at, value in {4: 2480, 16: len(data), 24: headers, 808: own}.items():
        struct.pack_into(">I", data, at, value)
    path.write_bytes(data)
    assert_seen_as(path, RGB >> 6)


def test_a_dpx_with_only_its_elements_offset_right_is_read_until_it_is_cut_short(tmp_path):
    path = dpx(tmp_path / "a.dpx", fields={(4, "I"): 1664, (808, "I"): 2112})
    assert_seen_as(path, RGB >> 6)
    path.write_bytes(path.read_bytes()[:-4])
    assert "cut short" in read_file(path, 0).problem


def test_a_record_of_format_1_sees_files_as_it_did(tmp_path):
    early = dpx(tmp_path / "b.dpx", fields={(808, "I"): 2112 - 160})  # by a row
    seen = {
        dpx(tmp_path / "a.dpx", fields={(768, "H"): 1}): RGB >> 6,
        early: np.vstack([0 * RGB[:1], RGB[:-1] >> 6]),
        retag(write(tmp_path / "a.tif", GREY, Orientation=6), 262, 1, 0): GREY,
        write_pages(tmp_path / "b.tif", page(RGB[:10]), page(RGB)): RGB[:10],
        write_pages(tmp_path / "a.exr", *EXRS["depth first"]()): OTHER[..., :1],
        write(tmp_path / "b.exr", VALUES, window=(3, 4, 50, 40)): VALUES,
    }
    for path, expected in seen.items():
        assert_seen_as(path, expected, format_1=True)


NTSC = Fraction(30000, 1001)
FILM, TIMECODE, TELEVISION, WIDE, TALL = (1724, "f"), (1920, "I"), (1940, "f"), (1628, "I"), (1632, "I")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, Playback()),
        ({FILM: 18, TELEVISION: 25, TIMECODE: 0x01020317, WIDE: 2, TALL: 1}, Playback(18, "01:02:03:17", 2)),
        ({FILM: np.nan, TELEVISION: 29.97, TIMECODE: 0x10000069}, Playback(NTSC, "10:00:00;29")),
        ({FILM: 23.98}, Playback(Fraction(24000, 1001))),
        ({FILM: 50, TIMECODE: 0x49}, Playback(50, "00:00:00:49")),
        ({FILM: 24, TIMECODE: 0x24, WIDE: 1, TALL: 0}, Playback(24)),
        ({FILM: np.inf, TELEVISION: 1, TIMECODE: 2**32 - 1, WIDE: 2**32 - 1, TALL: 2**32 - 1}, Playback()),
        ({FILM: 24, (4, "I"): 1664}, Playback()),
        ({FILM: 24, (24, "I"): 1664, (28, "I"): 0}, Playback()),
        ({WIDE: 2, TALL: 1, (768, "H"): 5}, Playback(aspect=Fraction(1, 2))),
    ],
)
def test_a_dpx_header_says_how_to_play_it_unless_it_holds_garbage(tmp_path, fields, expected):
    assert open_reel(dpx(tmp_path / "a.dpx", fields=fields)).playback(0) == expected


@pytest.mark.parametrize("name", ["a.exr", "a.tif", "a.png", "a.jpg"])
def test_other_headers_say_what_they_can_of_how_to_play_them(tmp_path, name):
    timing = {"FramesPerSecond": (30000, 1001), "smpte:TimeCode": (0x01020344, 0)} if name == "a.exr" else {}
    playback = open_reel(write(tmp_path / name, RGB, PixelAspectRatio=2.0, **timing)).playback(0)
    assert playback == (Playback(NTSC, "01:02:03;04", 2) if timing else Playback(aspect=2))


def test_a_file_of_many_pictures_is_never_restored_in_part_unsaid(tmp_path):
    reel = open_reel(write(tmp_path / "pair.tif", RGB, pages=2))
    reel.survey([0])
    assert "Of the 2 pictures" in reel.notes[0]
    assert "stack of 5 frames" in refusal("restore", write(tmp_path / "a.tif", GREY, pages=5), tmp_path / "out")
    with av.open(tmp_path / "a.png", "w", "apng") as file:
        stream = file.add_stream("apng", width=40, height=32, pix_fmt="rgb48be")
        for picture in (RGB, ~RGB):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb48be")))
        file.mux(stream.encode())
    assert "animated PNG" in refusal("restore", tmp_path / "a.png", tmp_path / "out")


def test_a_palette_png_keeps_its_other_chunks(tmp_path):
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height, codec.pix_fmt, codec.sample_aspect_ratio = 40, 32, "pal8", Fraction(2)
    palette = np.random.default_rng(0).integers(256, size=(256, 4), dtype=np.uint8)
    indices = quantised(VALUES[..., 0], 8)
    data = bytes(codec.encode(av.VideoFrame.from_ndarray((indices, palette), "pal8"))[0])
    (tmp_path / "a.png").write_bytes(data)
    _, out = assert_seen_as(tmp_path / "a.png", palette[indices, 1:])
    assert out.read_bytes()[33:54] == data[33:54] and data[37:41] == b"pHYs"
    assert out.read_bytes()[58:62] == b"IDAT"
    assert np.array_equal(cv2.imread(str(out), cv2.IMREAD_UNCHANGED)[..., 3], palette[indices, 0])


@pytest.mark.parametrize("name", ["a.dpx", "plain.tif", "lzw.tif", "a.png", "a.jp2"])
def test_a_frame_outlives_its_file_being_cut_short(tmp_path, name):
    source, options = tmp_path / name, {"compression": "none"} if name == "plain.tif" else {}
    data = (dpx(source) if name == "a.dpx" else write(source, RGB, **options)).read_bytes()
    frame, out = read_file(source, 0), source.with_stem("out")
    source.write_bytes(b"")
    assert frame.save(out, []) == file_checksum(out)
    assert out.read_bytes() == data
    frame.save(out, [edit := some_edit(frame)])
    assert np.array_equal(read_file(out, 0).samples_at(*edit[:2]), edit.samples)
    assert isinstance(read_file(source, 0), Unreadable)


def test_a_file_that_changes_while_it_is_read_is_unreadable(tmp_path, monkeypatch):
    source, contents = write(tmp_path / "a.png", RGB), image.contents
    monkeypatch.setattr(image, "contents", lambda path: (contents(path), write(path, GREY))[0])
    assert "changed while" in read_file(source, 0).problem


def test_openimageios_settings_are_left_as_the_caller_has_them(tmp_path):
    state = "[oiio.get_int_attribute(name) for name in ('threads', 'exr_threads', 'imageinput:strict')]"
    program = f"import OpenImageIO as oiio; was = {state}; import wetgate.media.stills.jpeg; assert was == {state}"
    subprocess.run([sys.executable, "-c", program], check=True)
    source, before = write(tmp_path / "a.exr", VALUES), oiio.get_int_attribute("threads")

    def rewrite(number):
        frame = read_file(source, number)
        return frame.save(tmp_path / f"{number}.exr", [some_edit(frame)])

    oiio.attribute("threads", 3)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(rewrite, range(40)))) == 1
    assert oiio.get_int_attribute("threads") == 3
    oiio.attribute("threads", before)
