"""Hairs and spots that stay in the gate, end to end on arrays."""

import cv2
import numpy as np
import pytest
from scenes import HEIGHT, as_bytes, error_left, filmed, lay, repairs, restored, scenery, speck, stroke

import wetgate

ALONG = np.linspace(0, 1, 12)
HAIR = np.column_stack([150 + 22 * ALONG**2 + 5 * np.sin(7 * ALONG), HEIGHT - 55 * ALONG])


def hair(film, tremble=1.5):
    for frame, sway in zip(film, np.random.default_rng(0).normal(0, tremble, (len(film), 2)), strict=True):
        stroke(frame, HAIR + sway * ALONG[:, None] ** 2, 1, 0.05)


def spot(film):
    for frame in film:
        lay(frame, cv2.GaussianBlur(cv2.circle(np.zeros(frame.shape[:2]), (90, 80), 3, 0.8, -1), (0, 0), 0.8), 0.05)


def dirtied(dirt, pan, count=10, **how):
    clean = filmed(scenery(count, pan=pan), weave=0.4)
    film = clean.copy()
    dirt(film, **how)
    return (as_bytes(each) / np.float32(255) for each in (film, clean))  # or rounding would count as dirt that is left


@pytest.mark.parametrize(("dirt", "pan"), [(hair, 3), (hair, 0), (spot, 3)])
def test_it_is_removed_on_every_frame(dirt, pan):
    film, clean = dirtied(dirt, pan)
    assert max(map(error_left, restored(film), film, clean)) < 0.1


def test_it_is_a_kind_of_its_own_and_one_track():
    film, _ = dirtied(hair, 3)
    found = repairs(as_bytes(film), only="gate")
    assert [[each.kind for each in frame] for frame in found] == [["gate"]] * 10
    assert [frame[0].follows for frame in found] == [None, *((t, 0) for t in range(9))]


@pytest.mark.parametrize("tone", [0.05, 0.95])
@pytest.mark.parametrize("words", ["The Archive, 1928.", "10:04:17:{:02}"])
def test_a_title_or_a_time_code_over_a_pan_stays(words, tone):
    film = filmed(scenery(10, pan=3), weave=0.4)
    for t, frame in enumerate(film):
        letters = cv2.putText(
            np.zeros(frame.shape[:2], np.uint8), words.format(t), (70, 215), 0, 0.55, 255, 1, cv2.LINE_AA
        )
        lay(frame, letters / 255, tone)
    assert np.array_equal(wetgate.restore(as_bytes(film), only="gate"), as_bytes(film))


@pytest.mark.parametrize("painted", [np.s_[:], np.s_[3:4]])
@pytest.mark.parametrize(("dirt", "how"), [(spot, {}), (hair, {"tremble": 0}), (hair, {"tremble": 1})])
def test_a_mask_on_it_works_in_a_locked_off_shot(dirt, how, painted):
    film, clean = dirtied(dirt, 0, 7, **how)
    mask = np.zeros(film.shape[:3], bool)
    mask[painted] = (np.abs(film - clean).max(3) > 0.01)[painted]
    assert error_left(restored(film, mask=mask, strength=0)[3], film[3], clean[3]) < 0.05


def test_a_mask_on_passing_dirt_over_fine_still_detail_brings_the_detail_back():
    shot = scenery(5)
    for frame in shot:
        for x in range(130, 170, 6):
            stroke(frame, [(x, 90), (x + 9, 130)], 1, 0.1)
    clean = filmed(shot)
    film, mask = clean.copy(), np.zeros(clean.shape[:3], bool)
    speck(film[2], 152, 110, radius=7)
    mask[2, 98:122, 140:164] = True
    assert error_left(restored(film, mask=mask, strength=0)[2], film[2], clean[2]) < 0.03
