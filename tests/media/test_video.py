import json
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reels import (
    HEIGHT,
    WIDTH,
    clean_clip,
    cleaned,
    dirty_clip,
    quantised,
    read_dpx_reel,
    refusal,
    wetgate_says,
    write_dpx_reel,
)

import wetgate
from wetgate.image.coding import YCbCr
from wetgate.image.repair import Patch
from wetgate.media.video import matroska
from wetgate.media.video.planes import PlanarFrame
from wetgate.media.video.reel import VideoReel
from wetgate.media.video.timecode import advanced
from wetgate.record.folder import Record

TAGS = ("color_range", "colorspace", "color_primaries", "color_trc")


def write(path, clip, codec="ffv1", form="yuv420p", options=None, sound=(), times=None, rate=24, **context):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate, options, width=clip.shape[2], height=clip.shape[1], pix_fmt=form)
        for name, value in context.items():
            setattr(stream.codec_context, name, value)
        stream.metadata["timecode"], file.metadata["title"] = "01:00:00:00", "Reel 2"
        tracks = [file.add_stream(each, 48000, layout="mono") for each in sound]
        for number, frame in enumerate(clip):
            picture = av.VideoFrame.from_ndarray(quantised(frame, 8), "rgb24").reformat(format=form)
            picture.pts = times[number] if times else number
            file.mux(stream.encode(picture))
            for place, track in enumerate(tracks):
                noise = np.random.default_rng([number, place]).integers(-9999, 9999, (1, 2000), np.int16)
                samples = av.AudioFrame.from_ndarray(noise, "s16", "mono")
                samples.sample_rate, samples.pts = 48000, 2000 * number
                file.mux(track.encode(samples))
        for each in (stream, *tracks):
            file.mux(each.encode(None))
    return path


def pictures(path):
    with av.open(str(path)) as file:
        return list(file.decode(video=0))


def planes(path):
    return [PlanarFrame.decoded(0, picture).checksum for picture in pictures(path)]


def rgb(path):
    return np.stack([picture.to_ndarray(format="rgb24") for picture in pictures(path)]) / 255


def facts(path):
    with av.open(str(path)) as file:
        stream = file.streams.video[0]
        tags = {key.lower(): value for key, value in (file.metadata | stream.metadata).items()}
        found = {tag: getattr(stream.codec_context, tag) for tag in TAGS}
        found |= {"aspect": stream.sample_aspect_ratio, "rate": stream.guessed_rate, "timecode": tags.get("timecode")}
        return found | {
            "times": [round(each.time, 3) for each in file.decode(stream)],
            "title": file.metadata.get("title"),
        }


def sound(path):
    with av.open(str(path)) as file:
        tracks = {stream.index: [] for stream in file.streams.audio}
        for packet in file.demux(file.streams.audio):
            tracks[packet.stream.index] += [frame.to_ndarray().ravel() for frame in packet.decode()]
    return np.array([np.concatenate(each) for each in tracks.values()])


SOURCES = {
    "420.mkv": ("ffv1", "yuv420p"),
    "411.avi": ("ffv1", "yuv411p"),
    "grey.mkv": ("ffv1", "gray10le"),
    "rgb.mkv": ("ffv1", "bgr0"),
    "rgba.mkv": ("ffv1", "gbrap12le"),
    "prores.mov": ("prores_ks", "yuv422p10le"),
    "v210.mov": ("v210", "yuv422p10le"),
    "packed.mov": ("rawvideo", "uyvy422"),
    "dnxhr.mov": ("dnxhd", "yuv422p", {"profile": "dnxhr_hq"}),
    "h264.MP4": ("libx264", "yuvj420p", {"crf": "8"}),
    "h264.avi": ("libx264", "yuv420p", {"crf": "8"}),
}


@pytest.mark.parametrize("name", SOURCES)
def test_video_is_cleaned_on_its_own_planes_and_undone_exactly(tmp_path, name):
    clip = (
        dirty_clip(5, 128, 256) if "dnx" in name else dirty_clip(5, HEIGHT + ("420" in name), WIDTH + ("420" in name))
    )
    source, out = write(tmp_path / name, clip, *SOURCES[name]), tmp_path / "out.mkv"
    wetgate_says("restore", source, out)
    assert cleaned(rgb(out))
    (shard,) = Record(out).shards()
    for number, (before, after) in enumerate(zip(pictures(source), pictures(out), strict=True)):
        old, new = (each.samples(each.box) for each in (PlanarFrame.decoded(0, before), PlanarFrame.decoded(0, after)))
        for repair in shard.repairs(number):
            old[repair.rows, repair.columns] = repair.new
        assert np.array_equal(old, new)
    assert np.abs(rgb(out) - rgb(source)).mean() < 0.005
    wetgate_says("undo", out, tmp_path / "back.mkv")
    assert planes(tmp_path / "back.mkv") == planes(source)


@pytest.mark.parametrize(("form", "full"), [("yuv420p", 1), ("yuv422p10le", 2)])
def test_a_clean_clip_comes_back_with_equal_planes_tags_and_times(tmp_path, form, full):
    tags = dict(zip(TAGS, (full, 1, 1, 1), strict=True))
    source = write(tmp_path / "in.mkv", clean_clip(5), form=form, times=[2, 3, 4, 7, 8], **tags)
    wetgate_says("restore", source, tmp_path / "out.mkv")
    assert planes(tmp_path / "out.mkv") == planes(source)
    assert facts(tmp_path / "out.mkv") == facts(source)


def test_mkv_is_ffv1_level_3_with_only_key_frames_and_checksums_that_catch_damage(tmp_path):
    out = tmp_path / "out.mkv"
    wetgate_says("restore", write(tmp_path / "in.mkv", clean_clip(5)), out)
    with av.open(str(out)) as file:
        assert file.streams.video[0].codec_context.extradata  # only level 3 has any
        packets = [(bytes(packet), packet.is_keyframe) for packet in file.demux() if packet.size]
    assert all(key for _, key in packets)
    data = bytearray(out.read_bytes())
    data[data.index(packets[2][0]) + 500] ^= 1
    (tmp_path / "rotten.mkv").write_bytes(data)
    said = wetgate_says("restore", tmp_path / "rotten.mkv", tmp_path / "again.mkv", status=3)
    assert "frame 2 could not be read" in said
    assert len(pictures(tmp_path / "again.mkv")) == 5


@pytest.mark.parametrize("suffix", [".mkv", ".mov", ".mp4"])
def test_prores_keeps_its_time_code_aspect_and_mono_tracks(tmp_path, suffix):
    tags = {"sample_aspect_ratio": Fraction(16, 15), "colorspace": 1, "color_primaries": 1, "color_trc": 1}
    source = write(tmp_path / "in.mov", dirty_clip(6), "prores_ks", "yuv422p10le", sound=["pcm_s24le"] * 3, **tags)
    out = tmp_path / f"out{suffix}"
    said = wetgate_says("restore", source, out)
    assert facts(out) == facts(source)
    assert cleaned(rgb(out))
    assert len(sound(out)) == 3
    assert suffix == ".mp4" or np.array_equal(sound(out), sound(source))
    assert ("lossy and cannot be undone" in said) == (suffix != ".mkv")
    if suffix == ".mkv":
        wetgate_says("undo", out, tmp_path / "back.mkv")
        assert facts(tmp_path / "back.mkv") == facts(source)
        assert matroska.ROOM.encode() not in out.read_bytes()
    else:
        assert "lossy" in refusal("undo", out, tmp_path / f"back{suffix}")


def test_flac_becomes_pcm_in_a_mov(tmp_path):
    source = write(tmp_path / "in.mkv", clean_clip(5), sound=["flac"])
    wetgate_says("restore", source, tmp_path / "out.mov")
    assert np.array_equal(sound(tmp_path / "out.mov") >> 16, sound(source))


def test_a_range_is_a_clip_with_its_own_sound_and_time_code(tmp_path):
    source = write(tmp_path / "in.mov", dirty_clip(40), "libx264", options={"crf": "8", "g": "4"}, sound=["pcm_s16le"])
    wetgate_says("restore", source, tmp_path / "whole.mkv")
    wetgate_says("restore", source, tmp_path / "out.mkv", "--frames", "36-38")
    assert planes(tmp_path / "out.mkv") == planes(tmp_path / "whole.mkv")[36:39]
    assert facts(tmp_path / "out.mkv")["timecode"] == "01:00:01:12"
    assert np.array_equal(sound(tmp_path / "out.mkv")[:, :6000], sound(source)[:, 72000:78000])
    wetgate_says("restore", source, tmp_path / "out.mkv", "--overwrite")
    assert (tmp_path / "out.mkv").read_bytes() == (tmp_path / "whole.mkv").read_bytes()


def test_a_sequence_becomes_a_video_with_the_same_samples(tmp_path, reel):
    wetgate_says("restore", reel, tmp_path / "out.mkv", "--fps", "23.976")
    wetgate_says("undo", tmp_path / "out.mkv", tmp_path / "back.mkv")
    assert cleaned(rgb(tmp_path / "out.mkv"))
    samples = np.stack([picture.to_ndarray() for picture in pictures(tmp_path / "back.mkv")])
    assert np.array_equal(samples / 1023, read_dpx_reel(reel))
    assert facts(tmp_path / "out.mkv")["rate"] == Fraction(24000, 1001)


@pytest.mark.parametrize("suffix", [".mov", ".mp4"])
def test_a_sequence_keeps_its_tones_for_delivery(tmp_path, reel, suffix):
    wetgate_says("restore", reel, tmp_path / f"out{suffix}", "--strength", "0")
    assert rgb(tmp_path / f"out{suffix}").mean((0, 1, 2)) == pytest.approx(
        read_dpx_reel(reel).mean((0, 1, 2)), abs=0.008
    )


def test_a_video_becomes_a_sequence(tmp_path):
    source = write(tmp_path / "my film.mkv", dirty_clip(5), sound=["flac"])
    summary = json.loads(wetgate_says("restore", source, tmp_path / "out", "--json"))
    assert summary["left_out"] == ["sound track 1"]
    wetgate_says("undo", tmp_path / "out", tmp_path / "back")
    out, back = (
        [cv2.imread(str(tmp_path / each / f"my film.{n:06}.png")) / 255 for n in range(5)] for each in ("out", "back")
    )
    assert cleaned(out)
    assert np.abs(np.array(back)[..., ::-1] - dirty_clip(5)).mean() < 0.01


def test_stills_keep_the_videos_colour_and_aspect_through_repair_and_undo(tmp_path):
    tags = {"sample_aspect_ratio": Fraction(4, 3), "colorspace": 9, "color_primaries": 9, "color_trc": 16}
    source = write(tmp_path / "in.mov", dirty_clip(5), "prores_ks", "yuv422p10le", **tags)
    assert wetgate.restore(source, tmp_path / "out").dirt
    wetgate_says("undo", tmp_path / "out", tmp_path / "back")
    heads = [
        path.read_bytes().partition(b"IDAT")[0] for name in ("out", "back") for path in (tmp_path / name).iterdir()
    ]
    assert len(heads) == 10
    assert len(set(heads)) == 1
    assert b"cICP" + bytes((9, 16, 0, 1)) in heads[0]
    assert b"pHYs" + struct.pack(">IIB", 3, 4, 0) in heads[0]
    assert b"sRGB" not in heads[0]


def test_a_video_cut_short_names_every_lost_frame_and_keeps_its_length(tmp_path):
    data = write(tmp_path / "whole.mkv", dirty_clip(8)).read_bytes()
    (tmp_path / "cut.mkv").write_bytes(data[: len(data) * 11 // 16])
    said = wetgate_says("restore", tmp_path / "cut.mkv", tmp_path / "out.mkv", status=3)
    assert [number for number in range(9) if f"frame {number} could not be read" in said] == [5, 6, 7]
    assert facts(tmp_path / "out.mkv")["times"] == facts(tmp_path / "whole.mkv")["times"]


def test_a_video_made_from_a_sequence_with_a_gap_is_whole_and_undone(tmp_path):
    write_dpx_reel(tmp_path / "scan", dirty_clip(6), [0, 1, 2, 7, 8, 9])
    wetgate_says("restore", tmp_path / "scan", tmp_path / "out.mkv")
    assert "6 of 6 frames" in wetgate_says("undo", tmp_path / "out.mkv", tmp_path / "back.mkv")
    assert wetgate.restore(tmp_path / "out.mkv", tmp_path / "again.mkv").frames == 6


def test_someone_elses_video_is_never_replaced(tmp_path, reel):
    data = write(tmp_path / "theirs.mkv", clean_clip(3)).read_bytes()
    assert "did not write" in refusal("restore", reel, tmp_path / "theirs.mkv", "--overwrite")
    wetgate_says("restore", reel, tmp_path / "ours.mkv")
    (tmp_path / "ours.mkv").write_bytes(data)
    assert "edited" in refusal("restore", reel, tmp_path / "ours.mkv", "--overwrite")
    assert "edited" in refusal("undo", tmp_path / "ours.mkv", tmp_path / "back.mkv")
    assert (tmp_path / "ours.mkv").read_bytes() == (tmp_path / "theirs.mkv").read_bytes() == data


def pan(count):
    return np.stack([np.roll(frame, 5 * number, 1) for number, frame in enumerate(clean_clip(count))])


def woven(first, second):
    return np.where(np.arange(HEIGHT)[:, None, None] % 2, first, second)


@pytest.mark.parametrize(("kind", "mix"), [("interlaced", woven), ("field-blended", lambda a, b: (a + b) / 2)])
def test_pulldown_is_refused_with_the_way_out(tmp_path, kind, mix):
    fours = pan(12).reshape(3, 4, HEIGHT, WIDTH, 3)
    source = write(tmp_path / "in.mkv", np.stack([f for a, b, c, d in fours for f in (a, b, mix(b, c), mix(c, d), d)]))
    line = refusal("restore", source, tmp_path / "out.mkv")
    assert kind in line
    assert "--progressive" in line
    assert wetgate.restore(source, tmp_path / "out.mkv", progressive=True, frames="0-1").frames == 2


def test_whole_frames_flagged_as_interlaced_are_taken_blinds_and_all(tmp_path):
    clip = pan(11)
    clip[:, :40, :60] = 0.7
    clip[:, :40:2, :60] = 0.2
    reel = VideoReel(write(tmp_path / "in.mkv", clip, field_order=2))
    assert reel.survey(reel.numbers).width == WIDTH


@given(st.sampled_from([(1, 2), (2, 2), (1, 4)]), st.integers(0, 999))
def test_a_patch_is_widened_to_whole_chroma_cells(cell, seed):
    rng = np.random.default_rng(seed)
    chroma = rng.integers(100, 150, (2, -(-7 // cell[0]), -(-9 // cell[1])), np.uint8)
    frame = PlanarFrame(0, [rng.integers(50, 200, (7, 9), np.uint8), *chroma], YCbCr(np.dtype(np.uint8), 255, cell))
    matte = rng.random((7, 9)) < 0.2
    matte[-1, -1] = True
    (patch,), samples = frame.encode([Patch.of(frame.box, matte, np.full((7, 9, 3), 0.6, np.float32))])
    expected = frame.samples(frame.box)
    expected[patch.rows, patch.columns] = samples
    assert np.array_equal(frame.edited([(patch.rows, patch.columns, samples)]).samples(frame.box), expected)
    assert np.array_equal(expected[..., 0], np.where(matte, 153, frame.planes[0]))
    assert np.array_equal(frame.coding.samples(frame.values(frame.box)), frame.samples(frame.box))


@pytest.mark.parametrize(
    ("start", "frames", "rate", "end"),
    [
        ("00:59:59:23", 1, 24, "01:00:00:00"),
        ("00:00:59;29", 1, Fraction(30000, 1001), "00:01:00;02"),
        ("00:09:59;29", 1, Fraction(30000, 1001), "00:10:00;00"),
        ("01:00:00;00", 107892, Fraction(30000, 1001), "02:00:00;00"),
    ],
)
def test_time_codes_count_on(start, frames, rate, end):
    assert advanced(start, frames, rate) == end
