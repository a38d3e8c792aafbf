"""What infrared and masks remove, and what they leave."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reels import FOOTAGE, clean_clip, cleaned, dirty_clip, needs_footage
from scans import HEIGHT, WIDTH, Shot, coded, dusty, film, line, smooth, specks

import wetgate
from wetgate.image.frame import brightness
from wetgate.infrared.register import offset_of
from wetgate.lab.simulation.scanner import Scanner


def restored(shot, **options):
    return wetgate.restore(coded(shot.damaged), workers=1, **options) / np.float32(255)


def applied(shot, **options):
    frames = wetgate.restore_frames(coded(shot.damaged), workers=1, **options)
    return [[repair for repair in each.repairs if repair.state == "applied"] for each in frames]


@pytest.mark.parametrize("tone", [0.02, 0.98])
def test_soft_specks_over_three_per_cent_of_a_grainy_frame_go_without_a_ring(tone):
    shot = film(5, grain=0.025).under(0.8 * specks(5, 14, radius=3, softness=1.8), tone)
    assert (shot.opacity > 0.2).mean() > 0.03
    result = restored(shot, infrared=shot.infrared())
    assert shot.error_left(result) < 0.03
    error = brightness(result - shot.clean)
    for low, high in ((0.01, 0.05), (0.05, 0.15), (0.15, 0.4), (0.4, 1)):
        assert abs(error[(shot.opacity > low) & (shot.opacity <= high)].mean()) < 4 / 255


@pytest.mark.parametrize("tone", [0.02, 0.98])
def test_soft_dust_on_coarse_grain_leaves_a_ring_of_under_two_levels(tone):
    shot = film(5, grain=0.04).under(0.8 * specks(5, 14, radius=3, softness=1.8), tone)
    error = brightness(restored(shot, infrared=shot.infrared()) - shot.clean)
    for low, high in ((0.01, 0.05), (0.05, 0.15), (0.15, 0.4)):
        assert abs(error[(shot.opacity > low) & (shot.opacity <= high)].mean()) < 2 / 255


def test_weak_infrared_removes_the_specks_of_a_still():
    shot = dusty(1)
    assert shot.error_left(restored(shot, infrared=shot.infrared(depth=0.09, noise=0.002, ghost=0.02))) < 0.05


@pytest.mark.parametrize("faults", [{"noise": 0.04}, {"noise": 0.0005, "ghost": 0.25, "falloff": 0.3}])
def test_noise_ghost_and_uneven_light_are_not_taken_for_dust(faults):
    shot = film()
    assert not any(applied(shot, infrared=shot.infrared(**faults)))


@pytest.mark.filterwarnings("error")
def test_much_faint_dust_on_a_blank_picture_is_not_taken_for_silver():
    clean = np.random.default_rng(0).normal(0.7, 0.02, (1, HEIGHT, WIDTH, 3)).astype(np.float32)
    shot = Shot(clean, clean, 0 * clean[..., 0]).under(0.03 * specks(1, 60, seed=1), 0.0).under(0.9 * specks(1), 0.0)
    assert shot.error_left(restored(shot, infrared=shot.infrared(noise=0.01))) < 0.1


@pytest.mark.parametrize("negative", [False, True])
def test_silver_film_is_reported_and_not_erased(negative):
    shot = film(1, grey=True)
    picture = coded(1 - shot.damaged if negative else shot.damaged)
    with pytest.warns(UserWarning, match="silver"):
        result = wetgate.restore(picture, infrared=shot.infrared(ghost=0.95))
    assert np.array_equal(result, wetgate.restore(picture))


def test_a_title_on_plain_silver_film_is_not_erased():
    title = cv2.putText(np.zeros((HEIGHT, WIDTH), np.uint8), "End", (60, 80), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2)
    grain = np.random.default_rng(0).normal(0, 0.03, (3, HEIGHT, WIDTH))
    pictures = (0.75 - 0.65 * title / 255 + smooth(grain))[..., None].astype(np.float32)
    shot = Shot(pictures, pictures, 0 * pictures[..., 0])
    with pytest.warns(UserWarning, match="silver"):
        assert not any(applied(shot, infrared=shot.infrared(ghost=0.95, noise=0.003)))


CONVENTIONS = {
    "inverted": lambda scan, opacity: 1 - scan,
    "graded bright matte": lambda scan, opacity: opacity,
    "binary bright matte": lambda scan, opacity: opacity > 0.1,
    "binary dark matte": lambda scan, opacity: coded(1.0 * (opacity < 0.1)),
    "twelve bits of sixteen": lambda scan, opacity: np.rint(4095 * scan).astype(np.uint16),
    "half size": lambda scan, opacity: np.stack([cv2.resize(each, None, fx=0.5, fy=0.5) for each in scan]),
}


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_convention_is_worked_out_from_the_data(convention):
    shot = dusty(1)
    result = restored(shot, infrared=CONVENTIONS[convention](shot.infrared(), shot.opacity))
    assert shot.error_left(result) < 0.05


@settings(max_examples=15)
@given(st.floats(-4, 4), st.floats(-4, 4), st.sampled_from([0.02, 0.98]), st.integers(0, 99))
def test_any_small_offset_is_found_to_a_third_of_a_pixel(across, down, tone, seed):
    shot = film(1).under(0.9 * specks(1, seed=seed), tone)
    found = offset_of(shot.infrared(offset=(across, down))[0], brightness(shot.damaged[0]), 1)
    assert found == pytest.approx((across, down), abs=1 / 3)


@pytest.mark.filterwarnings("ignore:.*silver")
@settings(max_examples=25)
@given(st.integers(1, 80), st.integers(1, 80), st.sampled_from([0.0, 0.03, 0.5, 1.0]), st.booleans())
def test_any_scan_or_mask_of_any_size_gives_a_picture(height, width, share, graded):
    rng = np.random.default_rng(height * width)
    picture, marked = rng.random((1, height, width, 3), np.float32), rng.random((1, height, width, 1)) < share
    if marked[:, ::3, ::3].mean() < 0.5:
        result = wetgate.restore(picture, mask=marked, strength=0, workers=1)
        assert np.isfinite(result).all() and not (result != picture)[~marked[..., 0]].any()
    scan = 0.9 - 0.8 * marked * (rng.random(marked.shape) if graded else 1)
    assert np.isfinite(wetgate.restore(picture, infrared=scan, workers=1)).all()


@pytest.mark.parametrize(("tone", "slope"), [(0.0, 0.0), (1.0, 0.08)])
def test_a_scratch_goes_to_the_scratch_remover_and_dirt_on_it_to_the_fill(tone, slope):
    blotch = np.zeros((1, HEIGHT, WIDTH), np.float32)
    cv2.circle(blotch[0], (round(90 + 70 * slope), 70), 6, 0.9, -1)
    shot = film(1).under(line(1, 90, slope=slope), tone).under(smooth(blotch), 0.02)
    (repairs,) = applied(shot, infrared=shot.infrared())
    assert [each.kind for each in repairs] == ["scratch", "dirt"]
    assert repairs[0].box.shape[0] == HEIGHT and repairs[1].box.shape[0] < 30
    assert shot.error_left(restored(shot, infrared=shot.infrared())) < 0.05


def test_an_upright_hair_is_dirt():
    hair = np.zeros((1, HEIGHT, WIDTH), np.float32)
    cv2.ellipse(hair[0], (40, 70), (60, 90), 0, -20, 20, 0.9, 2)
    shot = film(1).under(smooth(hair), 0.02)
    assert [each.kind for each in applied(shot, infrared=shot.infrared())[0]] == ["dirt"]


def test_printed_in_dirt_is_still_removed():
    clip, rng = dirty_clip(6), np.random.default_rng(0)
    blind = [Scanner().scan(rng, frame, 0 * frame[..., 0]) for frame in clean_clip(6)]
    assert cleaned(wetgate.restore(clip, infrared=blind))


def test_a_printed_in_scratch_is_still_removed():
    shot = film(7).under(np.concatenate([line(1, 90 + 1.5 * np.sin(t)) for t in range(7)]), 0.0)
    assert shot.error_left(restored(shot, infrared=shot._replace(opacity=0 * shot.opacity).infrared())) < 0.2


@pytest.mark.parametrize("given", ["infrared", "mask"])
def test_a_hair_in_the_gate_is_not_borrowed_from_the_neighbours(given):
    still = film(1)
    clean = (still.clean + np.random.default_rng(0).normal(0, 0.012, (5, HEIGHT, WIDTH, 1))).astype(np.float32)
    shot = Shot(clean, clean, 0 * clean[..., 0]).under(np.repeat(specks(1, 3), 5, 0), 0.02)
    guide = shot.infrared() if given == "infrared" else shot.opacity[0] > 0
    assert shot.error_left(restored(shot, **{given: guide})) < 0.05


@pytest.mark.parametrize("paint", [0.0, 1.0, (0.9, 0.1, 0.1), (0.3, 0.3, 0.3)])
def test_a_hole_in_a_still_is_filled_whatever_it_holds_and_nothing_else_changes(paint):
    hole = specks(1, 4, radius=4) > 0.5
    shot = film(1).under(hole.astype(np.float32), np.float32(paint))
    result = wetgate.restore(shot.damaged[0], mask=hole[0], strength=0)
    assert np.array_equal(result[~hole[0]], shot.damaged[0][~hole[0]])
    assert shot.error_left(result[None]) < 0.1


@pytest.mark.parametrize(("slot", "name"), [("dirt_remover", "temporal"), ("scratch_remover", "joyeux")])
def test_infrared_works_with_the_papers_removers(slot, name):
    shot = dusty().under(line(3, 90), 0.0)
    assert shot.error_left(restored(shot, infrared=shot.infrared(), **{slot: name})) < 0.1


def test_infrared_obeys_the_other_settings():
    shot = dusty(1).under(0.9 * specks(1, seed=5), 0.98)
    scan, whole = shot.infrared(), [f"0,0,{WIDTH},{HEIGHT}"]
    for options in ({"strength": 0}, {"only": "scratches"}, {"keep_out": whole}):
        assert not any(applied(shot, infrared=scan, **options))
    (repairs,) = applied(shot, infrared=scan, polarity="bright")
    assert repairs and all(each.new.mean() < each.old.mean() for each in repairs)


@needs_footage
def test_the_real_still_loses_its_dust_and_keeps_its_bar():
    picture, scan = (cv2.imread(str(FOOTAGE / "infrared" / f"still-{name}.png")) for name in ("rgb", "ir"))
    result = wetgate.restore(picture, infrared=scan)
    dust = cv2.GaussianBlur(scan[..., 0], (0, 0), 1) < 190
    before, after = ((cv2.medianBlur(picture, 21) - each.astype(float))[dust].mean() for each in (picture, result))
    assert before > 50 and abs(after) < 5
    assert (result != picture).any(2).mean() < 0.025
