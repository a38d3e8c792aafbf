import struct
import time
import zlib
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
from reels import clean_clip, cleaned, dirty_clip, quantised, refusal, some_edit, wetgate_says
from stills import PROFILE, read, retag, write

from wetgate.media.reel import Unreadable
from wetgate.media.sequence import read_file
from wetgate.media.stills import frame as image

PICTURE = clean_clip(1, 40, 50)[0]
WITH_ALPHA = np.dstack([PICTURE, PICTURE[::-1, :, 0]])
FILES = {
    "grey.png": (quantised(PICTURE[..., :1], 8), {}),
    "rgb.png": (quantised(PICTURE, 8), {"ICCProfile": PROFILE, "Artist": "Méliès", "XResolution": 300.0}),
    "rgba16.png": (quantised(WITH_ALPHA, 16), {"oiio:ColorSpace": "Gamma2.2"}),
    "grey-alpha.png": (quantised(WITH_ALPHA[..., 2:], 8), {}),
    "lzw.tif": (quantised(PICTURE, 16), {"compression": "lzw", "ICCProfile": PROFILE, "Make": "Scanity"}),
    "plain.TIFF": (quantised(PICTURE, 8), {"compression": "none", "DateTime": "1999:01:02 03:04:05"}),
    "twelve.tif": (quantised(PICTURE, 16), {"oiio:BitsPerSample": 12}),
    "ten.tif": (quantised(PICTURE, 16), {"oiio:BitsPerSample": 10}),
    "rgba.tif": (quantised(WITH_ALPHA, 16), {"planarconfig": "separate"}),
    "associated.tif": (quantised(WITH_ALPHA, 16), {"oiio:UnassociatedAlpha": 0}),
    "two-pages.tif": (quantised(PICTURE, 16), {"pages": 2}),
    "float.tif": (PICTURE * 2, {}),
    "half.tif": (PICTURE * 2, {"kind": "half", "tiff:half": 1}),
    "plain-float.tif": (WITH_ALPHA * 2, {"compression": "none", "pages": 2}),
    "half.exr": (PICTURE * 40, {"kind": "half", "compression": "piz", "owner": "An archive"}),
    "float.exr": (WITH_ALPHA * 40, {}),
    "depth.exr": (WITH_ALPHA, {"names": {"R": "half", "G": "half", "B": "half", "Z": "float"}}),
    "rgb.jp2": (quantised(PICTURE, 8), {}),
    "rgba.jp2": (quantised(WITH_ALPHA, 16), {}),
    "twelve.j2k": (quantised(PICTURE, 16), {"oiio:BitsPerSample": 12}),
}


@pytest.mark.parametrize("name", FILES)
def test_only_the_edited_samples_change(tmp_path, name):
    pixels, options = FILES[name]
    source, out = write(tmp_path / name, pixels, **options), tmp_path / f"out-{name}"
    frame = image.read(source, 0)
    edit = some_edit(frame)
    frame.save(out, [edit])
    assert np.array_equal(image.read(out, 0).samples_at(edit.rows, edit.columns), edit.samples)
    before, after = read(source), read(out)
    before[0][0][edit.rows, edit.columns, : frame.channels] = after[0][0][edit.rows, edit.columns, : frame.channels]
    for (old, old_attributes), (new, new_attributes) in zip(before, after, strict=True):
        assert np.array_equal(old, new)
        assert old_attributes == new_attributes
    image.read(out, 0).save(tmp_path / f"undone-{name}", [edit._replace(samples=frame.samples_at(*edit[:2]))])
    assert image.read(tmp_path / f"undone-{name}", 0).checksum == frame.checksum


@pytest.mark.parametrize(("name", "compression"), [("a.tif", "jpeg"), ("a.exr", "dwaa"), ("a.exr", "b44")])
def test_a_lossy_file_is_not_compressed_lossily_again(tmp_path, name, compression):
    kind = "half" if name.endswith("exr") else "uint8"
    frame = image.read(write(tmp_path / name, PICTURE, kind, compression=compression), 0)
    edit, expected = some_edit(frame), frame.samples(frame.box).copy()
    frame.save(tmp_path / f"out-{name}", [edit])
    expected[edit.rows, edit.columns] = edit.samples
    assert np.array_equal(image.read(tmp_path / f"out-{name}", 0).samples(frame.box), expected)


def test_the_time_of_writing_does_not_get_into_a_file(tmp_path):
    cv2.imwrite(str(tmp_path / "a.tif"), quantised(PICTURE, 16))
    cv2.imwrite(str(tmp_path / "a.png"), quantised(PICTURE, 16))
    write(tmp_path / "a.exr", PICTURE, DateTime="")
    (tmp_path / "a.exr").write_bytes((tmp_path / "a.exr").read_bytes().replace(b"capDate", b"myNotes"))
    frames = {name: image.read(tmp_path / name, 0) for name in ("a.tif", "a.png", "a.exr")}
    first = {name: frame.save(tmp_path / f"1{name}", [some_edit(frame)]) for name, frame in frames.items()}
    time.sleep(1.01)
    assert first == {name: frame.save(tmp_path / f"2{name}", [some_edit(frame)]) for name, frame in frames.items()}


@pytest.mark.parametrize("name", ["rgb.png", "lzw.tif", "half.exr", "rgb.jp2"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
def test_a_file_cut_short_is_unreadable(tmp_path, name, kept):
    data = write(tmp_path / name, FILES[name][0], **FILES[name][1]).read_bytes()
    (tmp_path / name).write_bytes(data[: int(kept * len(data))])
    assert isinstance(read_file(tmp_path / name, 0), Unreadable)


@pytest.mark.parametrize(("written", "name"), [("a.jp2", "B.JP2"), ("a.j2k", "b.j2c"), ("a.png", "b.tif")])
def test_a_file_keeps_its_true_format_whatever_its_extension(tmp_path, written, name):
    source = write(tmp_path / written, quantised(PICTURE, 8)).rename(tmp_path / name)
    frame = image.read(source, 0)
    frame.save(tmp_path / f"out-{name}", [some_edit(frame)])
    assert (tmp_path / f"out-{name}").read_bytes()[:4] == source.read_bytes()[:4]


@pytest.mark.parametrize("name", ["rgb.png", "lzw.tif", "plain.TIFF", "half.exr", "rgb.jp2"])
@pytest.mark.parametrize("short_by", [1, 100, 2000])
def test_a_file_that_the_disk_cuts_short_is_a_fault(tmp_path, name, short_by):
    resource = pytest.importorskip("resource")
    frame = image.read(write(tmp_path / name, FILES[name][0], **FILES[name][1]), 0)
    frame.save(tmp_path / "whole", [some_edit(frame)])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=r"cannot write|too large"), ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "whole").stat().st_size - short_by, limits[1]))
        frame.save(tmp_path / "cut", [some_edit(frame)])


def test_a_png_keeps_exactly_its_own_chunks(tmp_path):
    private = (3).to_bytes(4) + b"reElTwo" + zlib.crc32(b"reElTwo").to_bytes(4)
    plain = cv2.imencode(".png", quantised(PICTURE, 8))[1].tobytes()
    (tmp_path / "a.png").write_bytes(plain[:33] + private + plain[33:-12] + private + plain[-12:])
    frame = image.read(tmp_path / "a.png", 0)
    frame.save(tmp_path / "out.png", [some_edit(frame)])
    data = (tmp_path / "out.png").read_bytes()
    assert data[: data.index(b"IDAT") - 4] == plain[:33] + private
    assert data.endswith(private + plain[-12:])


def scanners_tiff(pixels, order, word, deflated, strips_last):
    """In one strip, with a private tag that holds an offset to a note. Returns the file, and that tag's entry."""
    offset, count = ("I", "H") if word == 4 else ("Q", "Q")
    samples = pixels.astype(f"{order}u2").tobytes()
    strip = zlib.compress(samples) if deflated else samples
    strip += bytes(len(strip) % 2)
    strip_at, directory_at = (512, 32) if strips_last else (32, 32 + len(strip))
    (height, width, channels), mark = pixels.shape, {"<": b"II", ">": b"MM"}[order]
    tags = {256: width, 257: height, 258: 16, 259: 8 if deflated else 1, 262: 2, 273: strip_at, 277: channels}
    tags |= {278: height, 279: len(strip), 51000: 16}
    entries = [struct.pack(f"{order}HH{offset}I", tag, 4, 1, value) + bytes(word - 4) for tag, value in tags.items()]
    directory = struct.pack(order + count, len(entries)) + b"".join(entries) + bytes(word)
    version = struct.pack(f"{order}H", 42) if word == 4 else struct.pack(f"{order}HHH", 43, 8, 0)
    head = (mark + version + struct.pack(order + offset, directory_at)).ljust(16, b"\0") + b"Keycode KJ 23 12"
    return (head + directory).ljust(512, b"\0") + strip if strips_last else head + strip + directory, entries[-1]


@pytest.mark.parametrize(("order", "word"), [("<", 4), (">", 4), (">", 8)])
@pytest.mark.parametrize("deflated", [False, True])
@pytest.mark.parametrize("strips_last", [False, True])
def test_a_tiff_keeps_its_private_tags_and_what_they_point_to(tmp_path, order, word, deflated, strips_last):
    pixels = quantised(clean_clip(1, 600, 50)[0], 16)
    source, private = scanners_tiff(pixels, order, word, deflated, strips_last)
    (tmp_path / "a.tif").write_bytes(source)
    frame = image.read(tmp_path / "a.tif", 0)
    edit, repaired = some_edit(frame), pixels.copy()
    repaired[edit.rows, edit.columns] = edit.samples
    frame.save(tmp_path / "out.tif", [edit])
    image.read(tmp_path / "out.tif", 0).save(tmp_path / "back.tif", [edit._replace(samples=pixels[edit[:2]])])
    for name, expected in (("out.tif", repaired), ("back.tif", pixels)):
        data = (tmp_path / name).read_bytes()
        directory = int.from_bytes(data[word : 2 * word], "big" if order == ">" else "little")
        assert np.array_equal(read(tmp_path / name)[0][0], expected)
        assert private in data[directory:][:400]
        assert (data[:4], data[16:32]) == (source[:4], source[16:32])
        assert len(data) < 1.15 * len(source)
    assert deflated or data == source


@pytest.mark.parametrize("bits", [8, 16])
def test_a_tiff_whose_white_is_zero_stays_so(tmp_path, bits):
    source = retag(write(tmp_path / "a.tif", quantised(PICTURE[..., :1], bits)), 262, 1, 0)
    frame = image.read(source, 0)
    edit = some_edit(frame)
    frame.save(tmp_path / "out.tif", [edit._replace(samples=frame.samples_at(*edit[:2]))])
    ((before, _),), ((after, attributes),) = read(source), read(tmp_path / "out.tif")
    assert attributes["tiff:PhotometricInterpretation"] == "0"
    assert np.array_equal(before, after)


def test_a_picture_past_the_size_limit_is_refused(tmp_path):
    source = write(tmp_path / "wide.png", np.zeros((1, 16385, 1), np.uint8))
    assert "16384" in refusal("restore", source, tmp_path / "out.png")


LOOKS = {
    "8-bit.png": (lambda v: quantised(v, 8), lambda s: s / 255),
    "16-bit.tif": (lambda v: quantised(v, 16), lambda s: s / 65535),
    "float.tif": (lambda v: v, lambda s: s),
    "linear.exr": (lambda v: 4 * np.abs(v) ** 2.4, lambda s: (np.abs(s) / 4) ** (1 / 2.4)),
    "linear.tif": (lambda v: quantised(np.abs(v) ** 2.2, 16), lambda s: (s / 65535) ** (1 / 2.2)),
    "log.tif": (lambda v: quantised(0.09 + 0.58 * v, 16), lambda s: (s / 65535 - 0.09) / 0.58),
    "negative.jp2": (lambda v: quantised(1 - v, 16), lambda s: 1 - s / 65535),
}


@pytest.mark.parametrize("look", LOOKS)
def test_every_kind_of_scan_is_cleaned_and_undone(tmp_path, look):
    stored, seen = LOOKS[look]
    (tmp_path / "scan").mkdir()
    names = [write(tmp_path / "scan" / f"{n}-{look}", stored(frame)).name for n, frame in enumerate(dirty_clip(5))]
    wetgate_says("restore", tmp_path / "scan", tmp_path / "out")
    assert cleaned(seen(read(tmp_path / "out" / name)[0][0]) for name in names)
    wetgate_says("undo", tmp_path / "out", tmp_path / "back")
    for name in names:
        ((source, attributes),), ((back, attributes_back),) = (
            read(tmp_path / each / name) for each in ("scan", "back")
        )
        assert np.array_equal(source, back)
        assert attributes == attributes_back


def test_infinite_and_missing_values_stay_as_they_are(tmp_path):
    clip = dirty_clip(5)
    clip[:, 90, 120], clip[:, 5, 5] = np.inf, np.nan
    (tmp_path / "scan").mkdir()
    for number, frame in enumerate(clip):
        write(tmp_path / "scan" / f"{number}.exr", frame)
    wetgate_says("restore", tmp_path / "scan", tmp_path / "out")
    out = np.stack([read(tmp_path / "out" / f"{number}.exr")[0][0] for number in range(5)])
    assert cleaned(out)
    assert np.array_equal(np.isfinite(out), np.isfinite(clip))


def test_a_still_gives_a_still(tmp_path):
    source = write(tmp_path / "photo 7.png", quantised(clean_clip(1)[0], 8))
    wetgate_says("restore", source, tmp_path / "clean.png")
    wetgate_says("undo", tmp_path / "clean.png", tmp_path / "back.png")
    assert np.array_equal(read(tmp_path / "back.png")[0][0], read(source)[0][0])
    assert "name a folder" in refusal("restore", source, tmp_path / "clean.tif")
