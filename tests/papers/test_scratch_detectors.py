import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import film, line

from wetgate.lab.evaluation.single_method import lines_found, windows_of, with_line
from wetgate.papers.joyeux import detector as kalman
from wetgate.papers.orientation import detector as orientation

both = pytest.mark.parametrize("name", ["kalman", "orientation"])


def found_on_still(name, frame):
    return lines_found(name, windows_of([frame]))[0]


@both
@settings(max_examples=12, derandomize=True, deadline=None)
@given(column=st.floats(20, 230), slope=st.floats(-0.08, 0.08), width=st.floats(2, 5), bright=st.booleans())
def test_a_line_is_placed_within_a_quarter_of_a_pixel(name, column, slope, width, bright):
    planted = line(column, slope, width, bright)
    (found,) = found_on_still(name, with_line(film()[0], planted, 0.35))
    assert found.bright == bright
    assert found.distance(planted) < 0.25
    assert found.width == pytest.approx(width, rel=0.25)


@both
def test_grain_and_a_hard_edge_are_not_lines(name):
    frames = film(7, pan=0, detail=30)
    frames[:, :, 128:] += 0.2
    assert not any(lines_found(name, windows_of(frames)))


@both
def test_a_part_height_line_ends_where_the_scratch_does(name):
    (found,) = found_on_still(name, with_line(film()[0], line(100, top=50), 0.4))
    assert (found.top, found.bottom) == (pytest.approx(50, abs=12), 192)


@both
def test_a_line_on_a_large_colour_frame_is_given_in_the_frames_own_pixels(name):
    planted = line(901.3, 0.02, 6, bottom=400)
    scenes = windows_of([with_line(film(1, (400, 1500), 3, detail=20)[0], planted, 0.3)])
    assert scenes[0].proxy.step == 2
    (found,) = lines_found(name, scenes)[0]
    assert found.distance(planted) < 0.25
    assert found.width == pytest.approx(6, rel=0.25)


@pytest.mark.parametrize("degrees", [-55, -15, 30, 50])
def test_orientation_finds_a_line_of_any_slope(degrees):
    planted = line(200, np.tan(np.radians(degrees)), 3 / np.cos(np.radians(degrees)))
    (found,) = found_on_still("orientation", with_line(film(1, (192, 400))[0], planted, 0.4))
    assert found.distance(planted) < 0.5
    assert found.bottom - found.top > 150


def test_watsons_test_passes_two_opposite_directions_and_rejects_one():
    rng = np.random.default_rng(0)
    edge = rng.vonmises(0.7, 20, (400, 60))
    ridge = edge + np.pi * rng.integers(2, size=edge.shape)

    def rejected(angles, threshold):
        doubled = np.exp(2j * angles).mean(1)
        statistic = orientation.watson(angles, np.ones(angles.shape, bool), np.angle(doubled) / 2, np.abs(doubled))
        return np.mean(statistic >= threshold)

    assert 0.005 < rejected(ridge, orientation.CRITICAL) < 0.06
    paired = ridge[:, :30].repeat(2, 1)  # as neighbouring gradients are
    assert rejected(paired, orientation.CRITICAL) > 0.2
    assert 0.03 < rejected(paired, orientation.MOST_U2) < 0.1
    assert rejected(edge, orientation.MOST_U2) == 1


def test_the_shipped_threshold_marks_the_crest_of_a_line_and_little_else():
    proxy = windows_of([with_line(film()[0], line(100), 0.35)])[0].proxy
    marked, _ = orientation.marked_points(proxy.luma, proxy.grain)
    assert marked[:, 100].mean() > 0.85
    assert np.delete(marked, np.s_[90:110], 1).mean() < 0.03


def test_the_filter_learns_three_harmonics_and_predicts_them():
    def position(time):
        return 80 + np.sin(2 * np.pi * np.arange(1, 4) * time / 50 + [0.3, -0.5, 0.4]) @ [6, 2, 1]

    tracker = kalman.HarmonicFilter(position(0), kalman.FIRST_FREQUENCY)
    for time in range(100):
        tracker.update(time, position(time), 1)
    assert max(abs(tracker.position(time) - position(time)) for time in range(100, 110)) < 2  # of a swing of 14 pixels


def test_kalman_keeps_a_wandering_line_through_a_gap_and_rejects_a_brief_one():
    planted = [line(80 + 4 * np.sin(t / 5)) for t in range(13)]
    frames = [with_line(frame, planted[t], 0 if t == 6 else 0.3) for t, frame in enumerate(film(13))]
    frames[5:7] = [with_line(frame, line(200), 0.3) for frame in frames[5:7]]
    found = lines_found("kalman", windows_of(frames))
    assert [len(each) for each in found] == [1] * 13
    assert max(each[0].distance(true) for each, true in zip(found, planted, strict=True)) < 1
    assert found[3][0].course[1].distance(planted[4]) < 0.25


def test_kalman_finds_a_line_no_stronger_than_the_grain():
    frames = [with_line(frame, line(120, width=2), 0.05) for frame in film(7, detail=40, grain=0.025)]
    assert [round(each.centres.mean()) for each in lines_found("kalman", windows_of(frames))[3]] == [120]
