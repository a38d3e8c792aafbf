"""What goes with a video's picture comes through: channels, levels, turning, headers and sound."""

from fractions import Fraction

import av
import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from videos import copied

from wetgate.media.reel import Playback
from wetgate.media.sequence import FileReel
from wetgate.media.stills.png import chunk_of, with_only
from wetgate.media.video.planes import display_matrix
from wetgate.media.video.reel import VideoReel

SUFFIXES = [".mkv", ".mov", ".mp4"]


def still_video(path, pixels, form, codec="ffv1", turn=None, sound=None, **tags):
    """Two frames. `sound` is a layout and a rate: each channel has its own tone."""
    picture = av.VideoFrame.from_ndarray(pixels, form if form != "ya8" else "rgba").reformat(format=form)
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, 4, width=picture.width, height=picture.height, pix_fmt=form)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            setattr(picture, name, value)
        if turn:
            stream.set_display_rotation(*turn)
        if sound:
            track = file.add_stream("pcm_s16le", sound[1], layout=sound[0])
            turns = np.outer(np.arange(sound[1] // 2) / sound[1], tones(track.codec_context.channels))
            wave = (9000 * np.sin(2 * np.pi * turns)).astype(np.int16).reshape(1, -1)
            samples = av.AudioFrame.from_ndarray(wave, "s16", sound[0])
            samples.sample_rate, samples.pts = sound[1], 0
            file.mux(track.encode(samples))
        for picture.pts in range(2):
            file.mux(stream.encode(picture))
        file.mux(stream.encode(None))
    return path


def tones(channels):
    return [300 + 100 * channel for channel in range(channels)]


def sequence(folder, sample, numbers=(0, 1), kind=FileReel):
    for number in numbers:
        image = oiio.ImageBuf(np.full((32, 48, len(sample)), sample, np.uint8))
        image.specmod().attribute("oiio:UnassociatedAlpha", 1)
        assert image.write(str(folder / f"{number}.png"))
    return kind(folder, {number: f"{number}.png" for number in numbers}, as_planes=True)


def first(path):
    with av.open(str(path)) as file:
        return next(file.decode(video=0))


def luma(picture):
    """In 8-bit levels."""
    bits = picture.format.components[0].bits
    return np.frombuffer(picture.planes[0], np.uint8 if bits == 8 else np.uint16)[5] / 2 ** (bits - 8)


def as_still(path, **options):
    frame = next(VideoReel(path, as_stills=True, **options).read([0]))
    return frame.samples(frame.box)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_grey_with_a_second_channel_gives_it_as_infrared_and_names_it_as_left_out(tmp_path, suffix):
    reel = sequence(tmp_path, (90, 200))
    assert (next(reel.read([0])).infrared() == 200).all()
    assert copied(reel, tmp_path / f"out{suffix}", infrared=True).left_out == ["the infrared channel"]


def test_the_alpha_of_a_grey_video_is_named_as_left_out(tmp_path):
    reel = VideoReel(still_video(tmp_path / "in.mkv", np.full((32, 48, 4), 99, np.uint8), "ya8"))
    assert reel.ignored == ["the alpha channel"]
    assert (next(reel.read([0])).infrared() == 99).all()


@pytest.mark.parametrize(
    ("suffix", "infrared", "alpha", "left_out"),
    [
        (".mkv", True, 60, []),
        (".mov", False, 60, []),
        (".mov", True, 255, ["the infrared channel"]),
        (".mp4", False, 255, ["the alpha channel"]),
    ],
)
def test_a_fourth_channel_is_kept_or_named_and_infrared_hides_no_delivery(tmp_path, suffix, infrared, alpha, left_out):
    output = copied(sequence(tmp_path, (200, 100, 50, 60)), tmp_path / f"out{suffix}", infrared=infrared)
    assert output.left_out == left_out
    assert bool(output.notes) == (suffix == ".mkv")
    assert first(tmp_path / f"out{suffix}").to_ndarray(format="rgba")[9, 9] == pytest.approx(
        (200, 100, 50, alpha), abs=2
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("turn", [(0, True, False), (0, False, True), (90, True, False), (90, False, False)])
def test_a_display_matrix_is_kept(tmp_path, suffix, turn):
    source = still_video(tmp_path / "in.mov", np.zeros((32, 48, 3), np.uint8), "rgb24", "png", turn)
    copied(VideoReel(source), tmp_path / f"out{suffix}")
    assert display_matrix(first(tmp_path / f"out{suffix}")) == display_matrix(first(source)) is not None


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_stills_are_turned_as_a_player_turns_them(tmp_path, degrees, mirrored):
    pixels = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
    source = still_video(tmp_path / "in.mov", pixels, "rgb24", "png", (degrees, mirrored))
    assert np.array_equal(as_still(source), np.rot90(pixels, degrees // 90)[:, :: -1 if mirrored else 1])
    assert np.array_equal(as_still(source, format_1=True), pixels)


@pytest.mark.parametrize(("width", "format_1", "red"), [(1280, False, 213), (720, False, 200), (1280, True, 200)])
def test_untagged_hd_is_read_as_bt709_and_sd_as_bt601(tmp_path, width, format_1, red):
    planes = np.stack([np.full((16, width), level, np.uint8) for level in (102, 128, 191)])
    source = still_video(tmp_path / "in.mkv", planes, "yuv444p")
    assert int(as_still(source, format_1=format_1)[8, 8, 0]) == pytest.approx(red, abs=1)


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
@pytest.mark.parametrize(("colour_range", "written", "still"), [(1, 43, 31), (2, 53, 43)])
def test_grey_keeps_its_level_in_either_range(tmp_path, suffix, colour_range, written, still):
    source = still_video(tmp_path / "in.mkv", np.full((32, 48), 43, np.uint8), "gray", color_range=colour_range)
    copied(VideoReel(source), tmp_path / f"out{suffix}")
    assert luma(first(tmp_path / f"out{suffix}")) == pytest.approx(written, abs=0.5)
    assert (as_still(source) == still).all()


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_full_range_colour_is_brought_into_limited_range(tmp_path, suffix):
    planes = np.stack([np.full((32, 48), level, np.uint8) for level in (43, 128, 128)])
    copied(VideoReel(still_video(tmp_path / "in.mkv", planes, "yuv444p", color_range=2)), tmp_path / f"out{suffix}")
    assert luma(first(tmp_path / f"out{suffix}")) == pytest.approx(53, abs=0.5)


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
@pytest.mark.parametrize(("sample", "level"), [((255, 0, 0), 62.6), ((255,), 235), ((0,), 16)])
def test_a_sequence_is_delivered_as_limited_range_bt709(tmp_path, suffix, sample, level):
    copied(sequence(tmp_path, sample), tmp_path / f"out{suffix}")
    picture = first(tmp_path / f"out{suffix}")
    assert luma(picture) == pytest.approx(level, abs=0.6)
    assert (picture.color_range, picture.colorspace, picture.color_primaries, picture.color_trc) == (1, 1, 1, 1)


class MarkedReel(FileReel):
    def playback(self, number):
        return Playback(Fraction(18), "01:02:03:04", Fraction(2))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("fps", "rate"), [(None, 18), ("25", 25)])
def test_a_sequence_in_steps_plays_as_its_headers_say_unless_fps_is_given(tmp_path, suffix, fps, rate):
    copied(sequence(tmp_path, (9, 9, 9), (0, 2, 4, 8), MarkedReel), tmp_path / f"out{suffix}", fps)
    with av.open(str(tmp_path / f"out{suffix}")) as file:
        stream = file.streams.video[0]
        assert {key.lower(): value for key, value in stream.metadata.items()}["timecode"] == "01:02:03:04"
        assert stream.sample_aspect_ratio == 2
        assert [each.time * rate for each in file.decode(stream)] == pytest.approx([0, 1, 2, 4], abs=0.02)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("layout", "rate", "channels"),
    [("downmix", 48000, 2), ("stereo", 192000, 2), ("mono", 37800, 1), ("10 channels", 48000, 10)],
)
def test_every_channel_of_unusual_sound_is_kept(tmp_path, suffix, layout, rate, channels):
    source = still_video(tmp_path / "in.mov", np.zeros((32, 48, 3), np.uint8), "rgb24", "png", sound=(layout, rate))
    output = copied(VideoReel(source), tmp_path / f"out{suffix}")
    assert bool(output.notes) == (suffix == ".mp4" and layout != "downmix")
    heard = []
    with av.open(str(tmp_path / f"out{suffix}")) as file:
        packets = list(file.demux(file.streams.audio))
        for stream in file.streams.audio:
            packer = av.AudioResampler("flt")
            sounds = [each for packet in packets if packet.stream is stream for each in packet.decode()]
            samples = np.hstack([part.to_ndarray() for each in sounds for part in packer.resample(each)])
            spectra = np.abs(
                np.fft.rfft(
                    samples.reshape(-1, stream.codec_context.channels), stream.codec_context.sample_rate, axis=0
                )
            )
            heard += spectra.argmax(0).tolist()
    assert heard == pytest.approx(tones(channels), abs=2)


@pytest.mark.parametrize(("name", "matrix"), [("out.mkv", 0), ("out.mov", 9), ("out.mp4", 9)])
def test_png_frames_give_a_video_their_primaries_and_curve(tmp_path, name, matrix):
    red = np.full((32, 32, 3), (200, 50, 50), np.uint8)
    tagged = with_only(cv2.imencode(".png", red[..., ::-1])[1].tobytes(), chunk_of(b"cICP", bytes((9, 16, 0, 1))))
    (tmp_path / "0.png").write_bytes(tagged)
    copied(FileReel(tmp_path, {0: "0.png"}, as_planes=True), tmp_path / name)
    with av.open(str(tmp_path / name)) as file:
        picture = next(file.decode(video=0))
    assert (picture.color_primaries, picture.color_trc, picture.colorspace) == (9, 16, matrix)
    assert picture.to_ndarray(format="rgb24")[16, 16] == pytest.approx(red[0, 0], abs=3)
