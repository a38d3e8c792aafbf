"""What the simulator draws: picture lasts from frame to frame, and damage is true to its opacity."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import as_bytes, filmed, scenery, speck, stroke

from wetgate.lab.simulation import actors
from wetgate.lab.simulation import dirt as damage
from wetgate.lab.simulation import weather as elements
from wetgate.lab.simulation.real_marks import marks_of
from wetgate.lab.simulation.stock import Stock
from wetgate.lab.simulation.wear import add_wear

GREY = 128
LASTING = [actors.bouncer, actors.flock, elements.lamps, elements.smoke, elements.snow, elements.water]
THROWN = [elements.sparks, elements.splash]


def shown(actor, seed, shape=(200, 300)):
    """Where each of seven frames differs from the empty set."""
    shot = np.full((7, *shape, 3), GREY, np.uint8)
    actor(np.random.default_rng(seed), shot, 1.0)
    return (shot != GREY).any(3)


@pytest.mark.parametrize("actor", actors.CAST | actors.ROUGH)
def test_every_actor_shows_even_on_a_tiny_frame(actor):
    assert sum(shown(actor, seed, (32, 40)).sum() for seed in range(6)) > 0


@pytest.mark.parametrize("actor", LASTING + THROWN)
def test_what_is_drawn_on_one_frame_is_near_on_the_next_or_the_last(actor):
    near = []
    for seed in range(8):
        before, now, after = shown(actor, seed)[2:5]
        distance = cv2.distanceTransform((~(before | after)).astype(np.uint8), cv2.DIST_L2, 3)
        near += list(distance[now] < (100 if actor is actors.bouncer else 30))
    assert np.mean(near) > 0.98


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("blemish", damage.BLEMISHES)
def test_a_blemish_changes_film_by_no_more_than_its_opacity(blemish, channels, monkeypatch):
    monkeypatch.setattr(damage, "BLEMISHES", {blemish: (1, 1)})
    film, opacity = np.full((3, 90, 120, channels), 0.3, np.float32), np.zeros((3, 90, 120), np.float32)
    damage.add_blemishes(np.random.default_rng(0), film, opacity, 10)
    assert 0.1 < opacity.max() <= 1
    assert (np.abs(film - 0.3).max(3) <= 0.7 * opacity + 1e-5).all()


def test_a_stain_is_denser_at_its_rim_than_in_its_middle():
    layers = [damage.stain(np.random.default_rng(seed), 3.0)[0] for seed in range(10)]
    assert np.median([layer[len(layer) // 2, len(layer) // 2] / layer.max() for layer in layers]) < 0.7


@given(st.integers(0, 9999), st.sampled_from([1, 3]))
def test_wear_changes_film_just_where_it_is_opaque_and_by_no_more(seed, channels):
    film, opacity = np.full((3, 40, 50, channels), 0.3, np.float32), np.zeros((3, 40, 50), np.float32)
    add_wear(np.random.default_rng(seed), Stock(marks=[np.eye(5, dtype=np.float32)]), film, opacity, 3, 1)
    assert 0 <= opacity.min() <= opacity.max() <= 1 + 1e-6
    assert (np.abs(film - 0.3).max(3) <= 0.7 * opacity + 1e-5).all()


def test_a_speck_is_lifted_with_its_opacity_and_a_rolling_ball_is_not():
    shot = scenery(5, pan=2)
    for t, frame in enumerate(shot):
        stroke(frame, [(60 + 6 * t, 150)] * 2, 14, 0.97)
    film = filmed(shot, grain=0.004)
    speck(film[2], 200, 80, radius=5, tone=0, opacity=0.6)
    (mark,) = marks_of(as_bytes(film))
    assert mark.max() == pytest.approx(0.6, abs=0.08)
