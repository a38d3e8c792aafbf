import av
import cv2
import numpy as np
import pytest
from reels import FOOTAGE, clean_clip, cleaned, contents, dirty_clip, needs_footage, quantised, refusal, wetgate_says
from stills import PROFILE, read, write

import wetgate
from wetgate.media.opening import open_reel
from wetgate.media.reel import Unreadable
from wetgate.media.sequence import read_file

DIRT = {"dirt_detector": "srod", "only": "dirt"}
PICTURE = quantised(clean_clip(1, 40, 56)[0], 8)


def by_opencv(path):
    """Upright, as RGB or grey."""
    return np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_ANYCOLOR))[..., ::-1]


@pytest.fixture
def scan(tmp_path):
    """Five frames that are stored on their side."""
    for number, frame in enumerate(quantised(dirty_clip(5), 8)):
        write(tmp_path / "scan" / f"f{number}.JPG", np.rot90(frame), Orientation=6)
    return tmp_path / "scan"


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("channels", "suffix"), [(3, ".png"), (1, ".png"), (3, ".tif")])
def test_a_jpeg_is_saved_upright_and_losslessly_with_its_profile_and_date(tmp_path, orientation, channels, suffix):
    profile = np.frombuffer(PROFILE.tobytes().replace(b"RGB ", b"RGB " if channels == 3 else b"GRAY"), np.uint8)
    options = {"Orientation": orientation, "ICCProfile": profile, "DateTime": "1999:01:02 03:04:05"}
    source = write(tmp_path / "a.jpeg", PICTURE[..., :channels], **options)
    reel = open_reel(source, still_suffix=suffix)
    (frame,), out = reel.read([0]), tmp_path / reel.name(0)
    frame.save(out, [])
    ((pixels, attributes),) = read(out)
    assert (out.name, reel.survey([0])) == (f"a{suffix}", frame.shape)
    assert np.array_equal(pixels, by_opencv(source))
    assert np.array_equal(by_opencv(out), pixels)
    assert (attributes["ICCProfile"], attributes["DateTime"]) == (str(profile), options["DateTime"])
    assert read_file(out, 0).checksum == frame.checksum


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_jpeg_without_a_date_is_given_none(tmp_path, suffix):
    read_file(write(tmp_path / "a.jpg", PICTURE), 0).save(tmp_path / f"a{suffix}", [])
    assert not read(tmp_path / f"a{suffix}")[0][1].get("DateTime")


@pytest.mark.parametrize("progressive", [0, 1])
@pytest.mark.parametrize("stray", [b"", b"\1\2\3"])
def test_a_jpeg_cut_short_is_unreadable_but_stray_bytes_in_its_header_do_no_harm(tmp_path, progressive, stray):
    data = cv2.imencode(".jpg", PICTURE, [cv2.IMWRITE_JPEG_PROGRESSIVE, progressive])[1].tobytes()
    data, path = data.replace(b"\xff\xdb", stray + b"\xff\xdb", 1), tmp_path / "a.jpg"
    path.write_bytes(data)
    assert np.array_equal(read_file(path, 0).array, by_opencv(path))
    for cut in (data[:100], data[:-200], data[:-200] + data[-2:] * (not stray)):
        path.write_bytes(cut)
        assert isinstance(read_file(path, 0), Unreadable)


def test_jpeg_frames_are_restored_resumed_reviewed_and_undone(tmp_path, scan):
    out, names = tmp_path / "out", [f"f{number}.png" for number in range(5)]
    assert wetgate.restore(scan, out, **DIRT).dirt
    assert "JPEG is written as .png" in open_reel(scan).notes[0]
    written = contents(out)
    assert sorted(written) == names
    assert cleaned(by_opencv(out / name) / 255 for name in names)
    (out / names[1]).unlink()
    assert wetgate.restore(scan, out, **DIRT).resumed == 5
    write(scan / names[2], PICTURE)  # a namesake of the restored frame, which is not its source
    (out / names[2]).unlink()
    assert wetgate.apply(out) == 1
    assert contents(out) == written
    wetgate.report(out, tmp_path / "report.html")
    assert wetgate.undo(out, tmp_path / "back").inexact == {}
    for name in names:
        assert np.array_equal(by_opencv(tmp_path / "back" / name), by_opencv((scan / name).with_suffix(".JPG")))


def test_jpeg_frames_make_a_video(tmp_path, scan):
    wetgate.restore(scan, tmp_path / "out.mkv", **DIRT)
    wetgate.report(tmp_path / "out.mkv", tmp_path / "report.html")
    assert wetgate.undo(tmp_path / "out.mkv", tmp_path / "back.mkv").inexact == {}
    with av.open(tmp_path / "back.mkv") as video:
        assert np.array_equal(next(video.decode()).to_ndarray(format="rgb24"), by_opencv(scan / "f0.JPG"))


@pytest.mark.parametrize(("suffix", "magic"), [(".png", b"\x89P"), (".tif", b"II")])
def test_a_jpeg_still_is_repaired_through_a_jpeg_mask_and_never_written_as_jpeg(tmp_path, scan, suffix, magic):
    mask = cv2.circle(np.zeros((96, 128, 1), np.uint8), (20, 20), 4, 255, -1)
    source, mask = scan / "f0.JPG", write(tmp_path / "mask.jpg", mask)
    wetgate_says("restore", source, out := tmp_path / f"clean{suffix}", "--mask", mask)
    out.unlink()
    assert wetgate.apply(out) == 1
    assert out.read_bytes().startswith(magic) and cleaned([by_opencv(out) / 255])
    assert wetgate.undo(out, out.with_stem("back")).inexact == {}
    assert "name a .png or .tif" in refusal("restore", source, tmp_path / "clean.jpg")


@needs_footage
def test_real_scanners_jpegs_are_decoded_as_opencv_decodes_them():
    paths = sorted((FOOTAGE / "scans").rglob("*[124].jpg"))
    assert paths
    for path in paths:
        assert np.array_equal(read_file(path, 0).array, by_opencv(path))
