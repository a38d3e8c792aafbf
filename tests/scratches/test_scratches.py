"""The default scratch path, end to end on arrays."""

import numpy as np
import pytest
from scenes import HEIGHT, as_bytes, error_left, filmed, repairs, restored, scenery, scratch, speck, stroke, visible

import wetgate
from wetgate.findings.line import Line, same_scratch
from wetgate.findings.line_matching import descriptor_of, gap_between
from wetgate.image.frame import ArrayFrame
from wetgate.lab.simulation.film import shifted
from wetgate.scratches.remover import remove
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import TemporalWindow


def scratched(clean, x=lambda t: 140.3, **how):
    film = clean.copy()
    for t, frame in enumerate(film):
        scratch(frame, x(t), **how)
    return film


KINDS = {
    "fixed in one column": {},
    "wandering": {"x": lambda t: 140 + 4 * np.sin(t / 2)},
    "slanted": {"slope": 0.11},
    "part-height": {"rows": np.s_[70:200]},
    "one pixel wide": {"width": 1.1, "tone": 1.0, "opacity": 0.5},
    "green": {"tone": (0.2, 1.0, 0.2)},
    "faint": {"opacity": 0.08},
    "opaque": {"opacity": 1.0, "tone": 1.0},
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_line_over_a_pan_is_removed(kind):
    clean = as_bytes(filmed(scenery(5, pan=3))) / np.float32(255)
    film = scratched(clean, **KINDS[kind])
    assert error_left(restored(film), film, clean) < (0.2 if kind == "faint" else 0.06)


def test_a_line_that_weaves_with_a_still_picture_is_removed():
    clean = filmed(scenery())
    jumps = np.random.default_rng(0).integers(-2, 3, (len(clean), 2))
    clean, film = (
        np.stack([shifted(*each) for each in zip(shot, *jumps.T, strict=True)]) for shot in (clean, scratched(clean))
    )
    assert error_left(restored(film), film, clean) < 0.05


def test_a_bright_five_pixel_line_in_16_bit_rgb_is_removed():
    clean = filmed(scenery(5, pan=2))
    film = scratched(clean, width=5, tone=1.0, opacity=0.45)
    assert error_left(wetgate.restore(np.rint(65535 * film).astype(np.uint16)) / 65535, film, clean) < 0.03


def test_the_grain_under_a_line_is_the_true_grain():
    clean = filmed(scenery(5, pan=3), grain=0.02)
    result = restored(scratched(clean, width=4, opacity=0.5))
    true, got = (np.diff(each[2, :, 139:142, 0], axis=0).ravel() for each in (clean, result))
    assert np.corrcoef(true, got)[0, 1] > 0.95
    assert 0.9 < got.std() / true.std() < 1.1


def lamp_post(frame):
    stroke(frame, [(150, 45), (150, 215)], 3, 0.12)
    stroke(frame, [(150, 40)] * 2, 13, 0.9)


def railings(frame):
    for x in range(60, 270, 14):
        stroke(frame, [(x, 90), (x, 225)], 2, 0.1)
    stroke(frame, [(55, 100), (270, 100)], 2, 0.1)


def door_frame(frame):
    stroke(frame, [(110, HEIGHT), (110, 25), (205, 25), (205, HEIGHT)], 4, 0.88)


@pytest.mark.parametrize("upright", [lamp_post, railings, door_frame])
def test_uprights_under_a_still_camera_with_gate_weave_stay(upright):
    shot = scenery()
    for frame in shot:
        upright(frame)
    film = as_bytes(filmed(shot, weave=0.6))
    assert np.array_equal(wetgate.restore(film), film)


def test_a_scratch_is_one_track_through_its_frames():
    found = repairs(as_bytes(scratched(filmed(scenery(pan=3)), lambda t: 140 + 1.5 * t)))
    assert [[repair.follows for repair in each] for each in found] == [[None]] + [[(t, 0)] for t in range(6)]


def test_dozens_of_scratches_go_at_once():
    clean = filmed(scenery(5, pan=3, shape=(HEIGHT, 720)))
    film, rng = clean.copy(), np.random.default_rng(0)
    for x in np.arange(15, 710, 23) + rng.uniform(-5, 5, 31):
        film = scratched(
            film, lambda t, x=x: x, width=rng.uniform(1.3, 3), tone=rng.integers(2), opacity=rng.uniform(0.2, 0.5)
        )
    assert error_left(restored(film), film, clean) < 0.1


def test_dirt_lying_across_a_scratch_goes_with_it():
    clean = filmed(scenery(5, pan=3))
    film = scratched(clean)
    speck(film[2], 141, 100, radius=6, tone=0.97)
    assert visible(restored(film)[2], clean[2]) < 16


def test_a_still_is_descratched():
    clean = filmed(scenery(1))
    film = scratched(clean)
    assert error_left(restored(film[0]), film[0], clean[0]) < 0.05


def test_two_scratches_that_cross_both_go():
    clean = filmed(scenery(5, pan=3))
    film = scratched(scratched(clean, width=3, tone=1.0), lambda t: 128, width=1.6, tone=1.0, opacity=0.3, slope=0.1)
    assert error_left(restored(film), film, clean) < 0.05


def test_a_standing_scratch_that_ends_is_known_by_the_weave_of_a_still_picture():
    clean = filmed(scenery(), weave=0.8)
    film = scratched(clean, rows=np.s_[:150])
    assert error_left(restored(film), film, clean) < 0.05


def test_a_wire_from_top_to_bottom_that_pans_with_the_picture_stays():
    shot = scenery(pan=3)
    for t, frame in enumerate(shot):
        stroke(frame, [(160 - 3 * t, 0), (166 - 3 * t, HEIGHT)], 1, 0.1)
    film = as_bytes(filmed(shot, weave=0.4))
    assert np.array_equal(wetgate.restore(film, only="scratches"), film)


def test_a_row_of_thin_bars_from_top_to_bottom_stays():
    shot = scenery()
    for x in range(40, 300, 30):
        shot = scratched(shot, lambda t, x=x: x, width=1.8, tone=0.1, opacity=0.6)
    film = as_bytes(filmed(shot, weave=0.4))
    assert np.array_equal(wetgate.restore(film, only="scratches"), film)


def removed(frame, line):
    patch, result = remove(TemporalWindow.of(list(pictures([ArrayFrame(0, frame)])), 0), line), frame.copy()
    result[patch.rows, patch.columns] = patch.values
    return result


def given(x, rows=range(HEIGHT), width=2.5):
    return Line(rows.start, np.full(len(rows), x, np.float32), width, bright=False)


def test_the_remover_finds_the_true_ends_track_and_width_of_a_roughly_given_line():
    clean = filmed(scenery(1))
    film = scratched(clean, rows=np.s_[61:183])
    assert error_left(removed(film[0], given(141, range(75, 200), width=3.2)), film[0], clean[0]) < 0.02


def test_the_remover_follows_a_ragged_line():
    clean = filmed(scenery(1))[0]
    film = clean.copy()
    for top, opacity in zip(range(0, HEIGHT, 20), np.random.default_rng(0).uniform(0, 0.5, 12), strict=True):
        scratch(film, 140.3, opacity=opacity, rows=np.s_[top : top + 20])
    assert error_left(removed(film, given(140.3)), film, clean) < 0.06


def test_the_remover_inverts_a_grey_line_that_is_bright_on_shadow_and_dark_on_light():
    clean = filmed(scenery(1))[0, ..., :1] / 2 + np.where(np.arange(HEIGHT) < 130, 0, 0.5).astype("f4")[:, None, None]
    film = scratched(clean[None], tone=0.5)[0]
    assert error_left(removed(film, given(140.3)), film, clean) < 0.05


@pytest.mark.parametrize("x", [-9, 0, 319, 330])
@pytest.mark.parametrize("rows", [range(1), range(237, 240), range(HEIGHT)])
def test_the_remover_takes_a_line_of_any_length_at_or_beyond_the_side(x, rows):
    frame = filmed(scenery(1))[0]
    assert np.abs(removed(frame, given(x, rows)) - frame).max() < 0.1


def test_lines_that_cross_are_paired_by_their_length_and_width():
    long, short = given(100), given(102, range(80, 160), width=5)
    moved = [given(102), given(100, range(80, 160), width=5)]
    assert same_scratch([long, short], moved, 720) == {0: 0, 1: 1}


def test_lines_that_share_one_row_are_compared_on_it_and_on_nothing_beyond_their_outlines():
    upper = np.append(descriptor_of(0, np.full(33, 10.0), 2, False), np.nan)[:-1]
    lower = descriptor_of(32, np.full(33, 12.0), 2, False)
    assert gap_between(upper, lower) == pytest.approx((2, 2, 1 / 65))


def worn(clean, profile, *, gaps=False, level=1.0, x=140.3, seed=0):
    """Its strength changes every other row. `profile` is of the distance from the line."""
    film, rng = clean.copy(), np.random.default_rng(seed)
    for frame in film:
        strength = 0.4 * (1 + 0.3 * np.repeat(rng.normal(size=HEIGHT // 2), 2)).clip(0)
        strength *= np.repeat(rng.random(HEIGHT // 12) > 0.3 * gaps, 12)
        frame += (strength[:, None] * profile(np.arange(frame.shape[1]) - x))[..., None] * (np.float32(level) - frame)
    return film


def bell(away):
    return np.exp(-((away / 0.7) ** 2) / 2)


WORN = {
    "ragged": lambda clean: worn(clean, bell),
    "broken": lambda clean: worn(clean, bell, gaps=True),
    "hard-edged": lambda clean: worn(clean, lambda away: np.clip(3 - np.abs(away), 0, 1)),
    "in a bunch": lambda clean: worn(worn(worn(clean, bell), bell, x=144.6, seed=1), bell, x=148.1, seed=2),
    "a pair": lambda clean: worn(worn(clean, bell), lambda away: 0.6 * bell(away - 1.8), level=0.0),
}


@pytest.mark.parametrize("kind", WORN)
def test_a_worn_line_is_removed_on_every_frame(kind):
    clean = filmed(scenery(5, pan=3))
    film = WORN[kind](clean)
    assert max(map(error_left, restored(film, only="scratches"), film, clean)) < 0.12


def test_a_hard_edged_line_five_pixels_wide_leaves_no_double_line():
    clean = filmed(scenery(5, pan=3))
    film = clean.copy()
    film[:, :, 138:143] += 64 / 255
    assert np.abs((restored(film) - clean).mean((1, 3))).max() < 8 / 255


def test_an_upright_wire_from_top_to_bottom_stays_in_a_pan():
    shot = scenery(pan=3)
    for t, frame in enumerate(shot):
        stroke(frame, [(160 - 3 * t, 0), (160 - 3 * t, HEIGHT)], 1, 0.1)
    film = as_bytes(filmed(shot, weave=0.4))
    assert np.array_equal(wetgate.restore(film, only="scratches"), film)


def test_film_that_ran_sideways_is_repaired_as_upright_film_is():
    film = as_bytes(scratched(filmed(scenery(5, pan=3))))
    speck_at = np.s_[2, 60:66, 200:206]
    film[speck_at] = 5
    upright = wetgate.restore(film, keep_out=[(130, 0, 20, 40)])
    sideways = wetgate.restore(film.swapaxes(1, 2), transport="horizontal", keep_out=[(0, 130, 40, 20)])
    assert np.array_equal(sideways.swapaxes(1, 2), upright) and upright[speck_at].min() > 50
    assert (
        np.array_equal(upright[:, :40, 130:150], film[:, :40, 130:150])
        and (upright[:, 50, 140] != film[:, 50, 140]).all()
    )
