"""Tiny videos whose every frame shows its own number, with a beep on one of them, and a way to copy them unrepaired."""

from contextlib import closing
from fractions import Fraction

import av
import numpy as np

from wetgate.media.reel import Unreadable
from wetgate.media.video.output import VideoOutput

RATE, COUNT, BEEP = 25, 36, 30  # the beep starts with this frame
LONG_GOP = {"g": "12", "x264-params": "b-adapt=0:scenecut=0:bframes=3", "crf": "10"}
CODECS = {
    "ffv1": ("ffv1", "yuv420p", {"g": "1", "level": "3"}),
    "dnxhr": ("dnxhd", "yuv422p", {"profile": "dnxhr_lb"}),
    "h264": ("libx264", "yuv420p", LONG_GOP),
    "open": ("libx264", "yuv420p", LONG_GOP | {"x264-params": LONG_GOP["x264-params"] + ":open-gop=1"}),
    "mpeg2": ("mpeg2video", "yuv420p", {"g": "12", "bf": "2", "qmax": "2", "sc_threshold": "1000000000"}),
    "mpeg2 p": ("mpeg2video", "yuv420p", {"g": "12", "qmax": "2"}),
    "vp8": ("libvpx", "yuv420p", {"g": "12", "deadline": "realtime"}),
    "wmv": ("wmv2", "yuv420p", {"g": "12", "qmax": "2"}),
    "raw": ("rawvideo", "yuv420p", {}),
    "mpeg4": ("mpeg4", "yuv420p", {"g": "12", "bf": "2", "qmax": "2", "sc_threshold": "1000000000"}),
}


def numbered(path, codec, sound=None, frames=range(COUNT), offset=0, sound_frames=COUNT, **muxer):
    """`offset` is in frames."""
    name, form, options = CODECS[codec]
    luma = np.random.default_rng(0).integers(100, 116, (128, 256), np.uint8)
    with av.open(str(path), "w", options=muxer) as file:
        stream = file.add_stream(name, RATE, options, width=256, height=128, pix_fmt=form, thread_count=1)
        track = sound and file.add_stream(sound, 48000, layout="mono")
        for number in range(max(frames[-1] + 1, sound_frames)):
            if number in frames:
                luma[:32, :32] = 20 + 5 * number
                planes = np.vstack([luma, np.full((64, 256), 128, np.uint8)])
                picture = av.VideoFrame.from_ndarray(planes, "yuv420p").reformat(format=form)
                picture.pts = number + offset
                file.mux(stream.encode(picture))
            if track and number < sound_frames:
                wave = 20000 * (number == BEEP) * np.sin(np.arange(1920) / 8)
                samples = av.AudioFrame.from_ndarray(wave.astype(np.int16)[None], "s16", "mono")
                samples.sample_rate, samples.pts = 48000, 1920 * (number + offset)
                file.mux(track.encode(samples))
        for each in filter(None, (stream, track)):
            file.mux(each.encode(None))
    return path


def number_on(luma):
    return round((float(luma[8:24, 8:24].mean()) - 20) / 5)


def shown(reel):
    """The number that each frame shows, or None if it is unreadable."""
    return [None if isinstance(each, Unreadable) else number_on(each.planes[0]) for each in reel.read(reel.numbers)]


def copied(reel, path, fps=None, **options):
    with closing(VideoOutput(path, reel, reel.numbers, reel.survey(reel.numbers), fps, 1, **options)) as output:
        for frame in reel.read(reel.numbers):
            output.append(output.prepare(frame, "", []))
        output.finish()
    return output


def beep_lags(path):
    """Seconds from each showing of the beep's frame to its beep."""
    with av.open(str(path)) as file:
        frames = list(file.decode(video=0, audio=0))
    pictures = [each for each in frames if isinstance(each, av.VideoFrame)]
    flashes = [each.time for each in pictures if number_on(each.to_ndarray(format="yuv420p")) == BEEP]
    beeps = []
    for sound in (each for each in frames if isinstance(each, av.AudioFrame)):
        samples = sound.to_ndarray().ravel()
        loud = np.flatnonzero(np.abs(samples) > 0.3 * (1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max))
        if loud.size and (not beeps or sound.time > beeps[-1] + 0.5):
            beeps.append(sound.time + float(Fraction(int(loud[0]), sound.sample_rate)))
    return [beep - flash for flash, beep in zip(flashes, beeps, strict=True)]


def packet_places(path, **which):
    with av.open(str(path)) as file:
        return [(packet.pos, bytes(packet)) for packet in file.demux(**which) if packet.size]


def zeroed(path, start, count):
    data = bytearray(path.read_bytes())
    data[start : start + count] = bytes(count)
    path.write_bytes(data)
    return path


def cut(path, share=0.6):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return path
