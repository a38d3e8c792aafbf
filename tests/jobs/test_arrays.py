import itertools
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reels import FIRST, cleaned, dirty_clip, quantised, read_dpx_reel

import wetgate
from wetgate.image.coding import LINEAR_KNEE, Toned
from wetgate.image.frame import ArrayFrame


@pytest.mark.parametrize("kind", ["uint8", ">u2", "float16", "float64"])
@pytest.mark.parametrize("channels", [0, 3, 4])
def test_an_array_comes_back_cleaned_in_its_own_shape_and_type(kind, channels):
    clip, peak = dirty_clip(5)[..., [0, 1, 2, 0][:channels] or 0], {"uint8": 255, ">u2": 65535}.get(kind, 1)
    clip = (clip.clip(0, 1) * peak).astype(kind)
    given = clip.copy()
    restored = wetgate.restore(clip)
    assert (restored.shape, restored.dtype) == (clip.shape, clip.dtype)
    assert cleaned(restored / peak)
    assert np.mean(restored != clip) < 0.03
    assert channels < 4 or np.array_equal(restored[..., 3], clip[..., 3])
    assert np.array_equal(clip, given)


@pytest.mark.parametrize("shape", [(1, 1), (40, 50), (40, 50, 3), (3, 2, 9), (0, 8, 8)])
def test_stills_and_tiny_clips_are_taken(shape):
    assert np.array_equal(wetgate.restore(np.full(shape, 7, np.uint8)), np.full(shape, 7))


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((3, 9, 9, 7)), np.zeros((9, 9), int), np.zeros((2, 16385))])
def test_other_arrays_are_refused(array):
    with pytest.raises(wetgate.BadInput):
        wetgate.restore(array)


def test_an_endless_stream_is_restored_as_it_comes_and_let_go_of():
    clip, buffer = quantised(dirty_clip(15), 8), np.empty((96, 128, 3), np.uint8)

    def camera():
        for frame in itertools.cycle(clip):
            buffer[:] = frame
            yield buffer

    stream = wetgate.restore_frames(camera(), workers=1)
    first = list(itertools.islice(stream, 5))
    assert cleaned(each.frame / 255 for each in first)
    old = weakref.ref(next(repair for each in first for repair in each.repairs))
    del first
    assert len(list(itertools.islice(stream, 20))) == 20
    assert old() is None


def test_a_stream_may_come_from_a_folder_or_a_video(tmp_path, reel):
    wetgate.restore(reel, tmp_path / "out")
    frames, repairs = zip(*wetgate.restore_frames(reel), strict=True)
    assert np.array_equal(np.array(frames) / 1023, read_dpx_reel(tmp_path / "out"))
    assert {each.frame for each in itertools.chain(*repairs)} <= set(range(FIRST, FIRST + 6))
    wetgate.restore(reel, tmp_path / "x.mp4", strength=0)
    frames = np.array([each.frame for each in wetgate.restore_frames(str(tmp_path / "x.mp4"))])
    assert frames.shape == (6, 96, 128, 3) and cleaned(frames / 255)
    max(reel.iterdir()).write_bytes(b"")
    with pytest.raises(wetgate.BadInput, match=f"frame {FIRST + 5} .* it is empty"):
        list(wetgate.restore_frames(reel))


@given(st.sampled_from(["uint8", "uint16", "float32"]), st.sampled_from([1, 3]), st.integers(1, 5), st.integers(5, 70))
def test_luma_is_the_mean_of_each_square(kind, channels, step, height):
    frame = ArrayFrame(0, (np.random.default_rng(0).random((height, 23, channels)) * 200).astype(kind))
    rows, columns = height // step, 23 // step
    squares = frame.values(frame.box)[: rows * step, : columns * step].reshape(rows, step, columns, step, channels)
    assert frame.luma(step) == pytest.approx(squares.mean((1, 3, 4)), rel=1e-5)


def test_every_half_float_survives_the_tone_curve():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves, coding = halves[np.isfinite(halves)], Toned(np.dtype(np.float16), 1.0, knee=LINEAR_KNEE)
    assert np.array_equal(coding.samples(coding.values(halves)), halves)
    assert coding.values(np.array([0, 0.18, 1], np.float16)) == pytest.approx([0, 0.5, 1], abs=0.03)
