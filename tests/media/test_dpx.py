import struct

import av
import numpy as np
import OpenImageIO as oiio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reels import FOOTAGE, clean_clip, dpx_bytes, needs_footage, quantised, some_edit

from wetgate import BadInput
from wetgate._compiled import direct_io
from wetgate.image.box import Box
from wetgate.image.frame import brightness
from wetgate.media.dpx import frame as dpx
from wetgate.media.files import file_checksum
from wetgate.media.reel import Edit
from wetgate.media.video.planes import PlanarFrame


def opened(folder, data, name="frame.dpx"):
    (folder / name).unlink(missing_ok=True)
    (folder / name).write_bytes(data)
    return dpx.read(folder / name, 0)


def by_ffmpeg(data):
    (picture,) = av.CodecContext.create("dpx", "r").decode(av.Packet(data))
    return PlanarFrame.decoded(0, picture)


@st.composite
def flavours(draw):
    bits, channels = draw(st.sampled_from([8, 10, 10, 12, 16])), draw(st.sampled_from([1, 3, 4]))
    packing = draw(st.integers(0, 2))
    shape = draw(st.integers(1, 6)), draw(st.integers(1, 13)), channels
    samples = np.random.default_rng(draw(st.integers(0, 99))).integers(0, 2**bits, shape)
    runs_on = (bits, channels) == (10, 1) and packing > 0 and draw(st.booleans())
    options = {"order": draw(st.sampled_from("<>")), "pad_rows": draw(st.booleans()), "junk": draw(st.integers(1, 99))}
    return samples, {"bits": bits, "packing": packing, "runs_on": runs_on, **options}


@given(flavours())
def test_any_flavour_is_read_and_patched_with_every_other_bit_kept(tmp_path, flavour):
    samples, options = flavour
    frame = opened(tmp_path, dpx_bytes(samples, **options))
    assert np.array_equal(frame.samples(frame.box), samples[..., :3])
    assert np.array_equal(frame.fourth_channel(), samples[..., 3] if samples.shape[2] == 4 else None)
    part = Box(frame.height // 3, frame.width // 3, frame.height, frame.width - frame.width // 4)
    assert np.array_equal(frame.samples(part), samples[part.slices][..., :3])
    edit = some_edit(frame)
    assert np.array_equal(frame.samples_at(edit.rows, edit.columns), samples[edit.rows, edit.columns, :3])
    checksum = frame.save(tmp_path / "out.dpx", [edit])
    samples[edit.rows, edit.columns, :3] = edit.samples
    assert (tmp_path / "out.dpx").read_bytes() == dpx_bytes(samples, **options)
    assert checksum == file_checksum(tmp_path / "out.dpx")


@pytest.mark.parametrize("step", [1, 2, 3])
@pytest.mark.parametrize(
    ("bits", "packing", "order"), [(10, 1, ">"), (10, 2, "<"), (12, 0, ">"), (16, 0, ">"), (8, 0, "<")]
)
def test_luma_is_the_mean_of_each_square(tmp_path, step, bits, packing, order):
    samples = quantised(clean_clip(1, 67, 101)[0], bits)
    frame = opened(tmp_path, dpx_bytes(samples, bits, packing, order))
    height, width = 67 // step, 101 // step
    grey = brightness(samples / (2**bits - 1))[: height * step, : width * step]
    assert frame.luma(step) == pytest.approx(grey.reshape(height, step, width, step).mean((1, 3)), abs=1e-6)
    assert np.array_equal(frame.samples(Box(5, 7, 30, 101)), samples[5:30, 7:])


def test_squares_that_reach_beyond_the_frame_repeat_its_edge(tmp_path):
    samples = quantised(clean_clip(1, 20, 30)[0], 10)
    tops, lefts = np.array([[3, -2, 15, 12, 40], [4, -5, 27, 22, -9]], np.int32)
    expected = [Box(top, left, top + 8, left + 8).crop(samples) for top, left in zip(tops, lefts, strict=True)]
    assert np.array_equal(opened(tmp_path, dpx_bytes(samples)).samples_in(tops, lefts, 8), expected)


@pytest.mark.parametrize(("descriptor", "channels"), [(52, 4), (100, 2), (102, 3), (103, 4)])
def test_other_channel_orders_are_read_as_ffmpeg_reads_them(tmp_path, descriptor, channels):
    data = dpx_bytes(np.random.default_rng(0).integers(0, 256, (4, 8, channels)), 8, descriptor=descriptor)
    frame, oracle = opened(tmp_path, data), by_ffmpeg(data)
    assert frame.shape == oracle.shape
    for box in (frame.box, Box(1, 3, 4, 7)):
        assert np.array_equal(frame.samples(box), oracle.samples(box))


def test_floats_are_patched_bit_for_bit(tmp_path):
    samples = clean_clip(1, 5, 7)[0] * 3
    frame = opened(tmp_path, dpx_bytes(samples.view(np.uint32), 32))
    edit = some_edit(frame)
    frame.save(tmp_path / "out.dpx", [edit])
    samples[edit.rows, edit.columns] = edit.samples
    assert (tmp_path / "out.dpx").read_bytes() == dpx_bytes(samples.view(np.uint32), 32)


def test_bottom_up_frames_are_seen_upright(tmp_path):
    samples = quantised(clean_clip(1, 5, 7)[0], 10)
    data = bytearray(dpx_bytes(samples))
    struct.pack_into(">H", data, 768, 2)
    frame = opened(tmp_path, data)
    assert np.array_equal(frame.samples(frame.box), samples[::-1])


def test_cineon_is_read_and_patched_as_openimageio_reads_it(tmp_path):
    samples = quantised(clean_clip(1, 5, 7)[0], 10)
    header = bytearray(2048)
    struct.pack_into(">IIIIII", header, 0, 0x802A5FD7, 2048, 1024, 1024, 0, 2048 + 140)
    header[193], header[681] = 3, 5
    for channel in range(3):
        struct.pack_into(">BBBxII", header, 196 + 28 * channel, 0, channel + 1, 10, 7, 5)
    frame = opened(tmp_path, header + dpx_bytes(samples)[2112:], "frame.cin")
    edit = some_edit(frame)
    frame.save(tmp_path / "out.cin", [edit])
    samples[edit.rows, edit.columns] = edit.samples
    assert np.array_equal(oiio.ImageBuf(str(tmp_path / "out.cin")).get_pixels(oiio.UINT16) >> 6, samples)
    assert (tmp_path / "out.cin").read_bytes()[:2048] == header
    frame.save_with(tmp_path / "part.cin", samples[1:4, 2:6])
    assert np.array_equal(oiio.ImageBuf(str(tmp_path / "part.cin")).get_pixels(oiio.UINT16) >> 6, samples[1:4, 2:6])


@pytest.mark.parametrize(
    ("width", "height", "reason"), [(16385, 1, "16384"), (0, 5, "16384"), (16384, 16384, "cut short")]
)
def test_a_header_that_claims_too_much_is_refused(tmp_path, width, height, reason):
    data = bytearray(dpx_bytes(np.zeros((5, 7, 3))))
    struct.pack_into(">II", data, 772, width, height)
    with pytest.raises(BadInput, match=reason):
        opened(tmp_path, data)


@pytest.mark.parametrize("bits", [10, 16])
@pytest.mark.parametrize(("row", "column"), [(5, 0), (0, 7), (-1, 0), (0, -1)])
def test_nothing_outside_the_frame_can_be_reached(tmp_path, bits, row, column):
    frame, pixel = opened(tmp_path, dpx_bytes(np.zeros((5, 7, 3)), bits)), (np.array([row]), np.array([column]))
    with pytest.raises(IndexError):
        frame.samples(Box(row, column, row + 1, column + 1))
    with pytest.raises(IndexError):
        frame.samples_at(*pixel)
    with pytest.raises(IndexError):
        frame.save(tmp_path / "out.dpx", [Edit(*pixel, np.zeros((1, 3), np.uint16))])


@needs_footage
def test_real_scanners_files_are_read_as_ffmpeg_reads_them_and_come_back_exactly(tmp_path):
    paths = sorted((FOOTAGE / "formats" / "dpx").rglob("*.dpx"))
    differing = []
    for path in paths:
        data, frame = path.read_bytes(), dpx.read(path, 0)
        stored = frame.samples(frame.box)[:: -1 if 2 in data[768:770] else 1]  # FFmpeg ignores the orientation
        try:
            if not np.array_equal(stored, by_ffmpeg(data).samples(frame.box)):
                differing.append(path.name)
        except av.FFmpegError:
            differing.append(f"refused {path.name}")
        edit = some_edit(frame)
        frame.save(tmp_path / "patched.dpx", [edit])
        patched = dpx.read(tmp_path / "patched.dpx", 0)
        assert np.array_equal(patched.samples_at(edit.rows, edit.columns), edit.samples)
        patched.save(tmp_path / "undone.dpx", [edit._replace(samples=frame.samples_at(edit.rows, edit.columns))])
        assert (tmp_path / "undone.dpx").read_bytes() == data
    assert paths
    assert differing == []


@pytest.mark.parametrize("size", [0, 5000, direct_io.LARGE, direct_io.LARGE + 2049])
def test_a_file_of_any_length_is_written_whole_past_the_cache(tmp_path, size):
    data = np.random.default_rng(0).integers(256, size=size, dtype=np.uint8)
    (tmp_path / "frame").write_bytes(bytes(direct_io.LARGE + 9000))
    direct_io.write(tmp_path / "frame", direct_io.aligned_copy(data))
    assert (tmp_path / "frame").read_bytes() == data.tobytes()
