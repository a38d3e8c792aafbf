import cv2
import numpy as np
import pytest
from reels import FOOTAGE, clean_clip, cleaned, dirty_clip, needs_footage, quantised

import wetgate
from wetgate.image.box import Box
from wetgate.image.frame import ArrayFrame
from wetgate.record.decisions import Act
from wetgate.review.session import ReviewSession
from wetgate.settings import Span
from wetgate.timeline.area import picture_area

SIZE = 260, 360
PICTURE = Box(28, 84, 232, 318)


def overscanned(picture, seed=0, perforations=True, track="area"):
    """A print with its edges: dark film, clear perforations, a sound track, and slices of the frames around."""
    rng = np.random.default_rng(seed)
    film = np.full(SIZE, 0.04, np.float32)
    film[:22, PICTURE.slices[1]], film[238:, PICTURE.slices[1]] = picture[-22:], picture[:22]
    for top in range(rng.integers(3), 260, 52) if perforations else ():
        film[top : top + 22, 10:38] = film[top : top + 22, 328:354] = 1
    sound = cv2.GaussianBlur(rng.normal(size=(260, 1)), (0, 0), 1) * 1.8
    if track == "area":
        film[:, 48:76] = np.where(np.abs(np.arange(28) - 14) < 7 + 3 * sound, 0.95, 0.04)
    elif track == "density":
        film[:, 48:76] = 0.5 + 0.15 * sound
    film = cv2.GaussianBlur(film, (0, 0), 0.6) + rng.normal(0, 0.006, SIZE).astype(np.float32)
    film[PICTURE.slices] = picture
    return film


def picture(shape=PICTURE.shape):
    return clean_clip(1, *shape)[0, ..., 0].copy()


@pytest.mark.parametrize("negative", [False, True])
@pytest.mark.parametrize(("perforations", "track"), [(True, "area"), (True, "density"), (True, None), (False, "area")])
def test_the_picture_is_found_inside_an_overscan(negative, perforations, track):
    film = overscanned(picture(), perforations=perforations, track=track)
    assert picture_area(0.7 - 0.6 * film if negative else film) == pytest.approx(PICTURE, abs=2)


def test_perforations_and_track_are_left_out_beside_a_picture_too_dark_to_have_an_edge():
    area = picture_area(overscanned(0.04 + 0.03 * picture()))
    assert 72 <= area.left <= PICTURE.left
    assert PICTURE.right <= area.right <= 328


@pytest.mark.parametrize("tone", [0, 1])
def test_bars_are_left_out(tone):
    framed = np.pad(picture(), ((30, 31), (0, 12)), constant_values=tone)
    assert picture_area(framed) == Box(30, 0, 234, 234)


def sky(window):
    window[np.arange(260)[:, None] < 70 + 25 * np.sin(np.arange(360) / 40)] = 1


def dark_side(window):
    window *= np.clip((np.arange(360) - 40) / 150, 0, 1)


def pillar(window):
    window[:, 60:75] = 0.02


def beam(window):
    window[30:40] = 0.02


def scratch_in_the_dark(window):
    dark_side(window)
    window[:, 30:32] = 1


def title_card(window):
    window[:] = 0
    for line in range(4):
        cv2.putText(card := np.zeros(SIZE, np.uint8), "THE HILL MILL", (20, 60 + 50 * line), 0, 1.3, 255, 2)
        window += card / 255


def blank(window):
    window[:] = 0.5


@pytest.mark.parametrize("staged", [sky, dark_side, pillar, beam, scratch_in_the_dark, title_card, blank])
def test_real_picture_is_not_taken_for_overscan(staged):
    window = picture(SIZE)
    staged(window)
    assert picture_area(window) == Box(0, 0, *SIZE)


def test_an_overscan_is_unchanged_and_the_picture_in_it_is_cleaned():
    clip = np.stack([overscanned(frame, seed) for seed, frame in enumerate(dirty_clip(6, *PICTURE.shape)[..., 0])])
    clip[2, 100:106, 2:8] = 1  # dirt, but not on the picture
    restored = wetgate.restore(clip)
    assert cleaned(frame[PICTURE.slices] for frame in restored)
    assert np.mean(restored != clip) < 0.01
    restored[:, *PICTURE.grown(2).slices] = clip[:, *PICTURE.grown(2).slices]
    assert np.array_equal(restored, clip)


GATE = Box(30, 64, 236, 344)
STOCKS = {"reversal": (0.05, 1, 0.8), "negative": (0.85, 1, 0.3)}  # tones of the margin, the holes and the print


def small_gauge(picture, seed, stock="reversal", rows=(2, 208), frame_line=3):
    """With edge print of its own, and jittering perforations that cut into the picture. Also gives those holes."""
    rng, (margin, hole, ink) = np.random.default_rng(seed), STOCKS[stock]
    film, holes, letters = np.full(SIZE, margin, np.float32), np.zeros(SIZE, bool), np.zeros(SIZE, np.uint8)
    film[:, GATE.slices[1]] = np.pad(picture, ((GATE.top, SIZE[0] - GATE.bottom), (0, 0)), "wrap")
    film[GATE.top - frame_line : GATE.top] = film[GATE.bottom : GATE.bottom + frame_line] = margin
    for top in rows:
        down, across = rng.integers(-2, 3, 2)
        holes[top + down : top + down + 48, 20 + across : 73 + across] = True
    cv2.putText(letters, "".join(rng.choice([*"AEKR1368"], 3)), (2, int(rng.integers(72, 100))), 0, 0.8, 1, 2)
    film[letters > 0], film[holes] = ink, hole
    return cv2.GaussianBlur(film, (0, 0), 0.5) + rng.normal(0, 0.008, SIZE).astype(np.float32), holes


def small_gauge_clip(**options):
    pictures = dirty_clip(6, *GATE.shape)[..., 0] * 0.8
    return map(np.stack, zip(*(small_gauge(each, seed, **options) for seed, each in enumerate(pictures)), strict=True))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rows", [(2, 208), (108,)], ids=["corners", "middle"])
@pytest.mark.parametrize("stock", STOCKS)
def test_edge_print_and_jittering_perforations_that_cut_into_the_picture_are_unchanged(stock, rows, mirrored):
    clip, holes = small_gauge_clip(stock=stock, rows=rows)
    clip[3, rows[0] + 33 : rows[0] + 39, 65:70] = 0.05  # fluff in a hole, where it cuts into the picture
    across = slice(None, None, -1 if mirrored else 1)
    restored = wetgate.restore(clip[..., across].copy(), strength=2)[..., across]
    overscan = holes.any(0)
    overscan |= np.pad(np.zeros(GATE.grown(1).shape, bool), ((29, 23), (63, 15)), constant_values=True)
    assert np.array_equal(restored[:, overscan], clip[:, overscan])
    assert cleaned(frame[GATE.slices] for frame in restored)


@pytest.mark.parametrize("stock", STOCKS)
def test_the_picture_between_perforations_that_cut_into_it_is_not_cut_off(stock):
    clip, _ = small_gauge_clip(stock=stock)
    assert [picture_area(frame) for frame in clip] == [pytest.approx(GATE, abs=2)] * len(clip)


def test_frames_that_meet_without_a_line_are_told_apart_but_a_horizon_is_picture():
    shaded = picture(GATE.shape) * np.linspace(1, 0.3, GATE.shape[0], dtype=np.float32)[:, None]
    film, _ = small_gauge(shaded, 0, rows=(108,), frame_line=0)
    assert picture_area(film) == pytest.approx(GATE, abs=2)
    film[:, GATE.slices[1]] = picture((SIZE[0], GATE.shape[1])) * np.where(np.arange(SIZE[0]) < 35, 1, 0.5)[:, None]
    assert picture_area(film) == pytest.approx(GATE._replace(top=0, bottom=SIZE[0]), abs=2)


def test_a_mask_applies_in_the_overscan_unless_it_is_kept_out():
    clip, _ = small_gauge_clip()
    mask = np.zeros(clip.shape, bool)
    mask[2, 150:156, 30:36] = mask[2, 170:176, 30:36] = True
    clip[mask] = 0.9
    restored = wetgate.restore(clip, mask=mask, keep_out=["20,165,30,20"])
    assert restored[2, 150:156, 30:36].max() < 0.2
    restored[2, 150:156, 30:36] = 0.9
    assert np.array_equal(restored[..., :60], clip[..., :60])


def test_a_hand_mark_applies_in_the_overscan(tmp_path):
    film, _ = small_gauge(picture(GATE.shape), 0)
    film[150:156, 30:36] = 0.9
    cv2.imwrite(str(scan := tmp_path / "scan.png"), quantised(film, 8))
    wetgate.restore(scan, out := tmp_path / "out.png", only="dirt")
    session = ReviewSession(out)
    number = int(session.index.numbers[0])
    session.mark(Act.BRUSH, Span(number, number), [(32, 152), (33, 153)], 7)
    wetgate.apply(out)
    assert cv2.imread(str(out))[150:156, 30:36].max() < 50


@needs_footage
@pytest.mark.parametrize(
    ("name", "percent"),  # of the height and width: top, left, bottom, right
    [
        ("35mm-print/frame1", (22, 25.5, 78, 89)),
        ("35mm-print/frame4", (23, 25, 79.5, 89)),
        ("35mm-print/frame6", (23, 25, 79, 88.5)),
        ("super8/test01", (14, 17, 97.5, 100)),
        ("super8/test02", (0, 16.5, 100, 100)),  # too dark to show where its frames meet
        ("super8/test03", (7.5, 9, 89.5, 94.5)),
        ("super8/test04", (11.5, 14, 90.5, 100)),
    ],
)
def test_the_picture_is_found_in_real_scans_of_any_size_polarity_and_orientation(name, percent):
    frame = ArrayFrame(0, cv2.imread(str(FOOTAGE / "scans" / f"{name}.jpg")))
    top, left, bottom, right = percent
    for side in (450, 900, 1400):
        luma = frame.luma(max(1, round(frame.width / side)))
        turned = 100 - bottom, 100 - right, 100 - top, 100 - left
        for proxy, expected in ((luma, percent), (1 - luma, percent), (luma[::-1, ::-1], turned)):
            assert 100 * np.divide(picture_area(proxy), luma.shape * 2) == pytest.approx(expected, abs=1.2)
