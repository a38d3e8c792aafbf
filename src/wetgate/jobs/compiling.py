"""Compiles the default methods' kernels side by side, on an installation's first run.

Numba compiles one kernel at a time in a process. So other processes each restore a scrap of film with one part of the
pipeline, which leaves that part's kernels in the cache.
"""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numba.core.event import trigger_event

from wetgate._compiled.kernels import COMPILING, is_yet_to_cache
from wetgate.array import Array
from wetgate.jobs.arrays import restore_stream
from wetgate.jobs.processes import process_pool
from wetgate.kinds import DEFAULT, Kind
from wetgate.options.checks import settings_from
from wetgate.pipeline.threads import worker_pool
from wetgate.settings import Settings

SPECK, SCRATCH = np.s_[2, 60:66, 50:56], np.s_[:, :, 120:122]
_PAINTED = np.zeros((5, 120, 160), bool)
_PAINTED[SPECK] = True
PARTS: dict[str, tuple[Kind, dict[str, Any]]] = {  # by a module that it needs; the slowest first
    "wetgate.dirt.streak_match": (Kind.DIRT, {"only": "dirt", "largest_dirt": 1}),
    "wetgate.scratches.layer_fit": (Kind.SCRATCH, {"only": "scratches"}),
    "wetgate.fill.surround": (Kind.DIRT, {"only": "dirt", "strength": 0, "mask": _PAINTED}),
}


def compile_ahead(settings: Settings, workers: int) -> None:
    def wanted(kind: Kind) -> bool:
        return settings.seeks(kind) and settings.detector(kind) == kind.traits.detectors[DEFAULT]

    due = [options for module, (kind, options) in PARTS.items() if wanted(kind) and is_yet_to_cache(module)]
    if (count := min(workers, len(due))) > 1:
        with trigger_event(COMPILING), process_pool(count) as pool:
            list(pool.map(restore_scrap, due))


def restore_scrap(options: dict[str, Any]) -> int:
    """Returns how many repairs and near misses it had."""
    with worker_pool(1) as pool:
        restored = restore_stream(_scrap(), settings_from(None, **options), pool, mask=options.get("mask"))
        return sum(len(each.repairs) for each in restored)


def _scrap() -> Array:
    """A pan, with a speck and a scratch."""
    rng, (count, height, width) = np.random.default_rng(0), _PAINTED.shape
    scene = cv2.resize(rng.uniform(90, 200, (12, 18, 3)), (width + 3 * count, height), interpolation=cv2.INTER_CUBIC)
    film = np.stack([scene[:, 3 * t :][:, :width] for t in range(count)]) + rng.normal(0, 2, (count, height, width, 1))
    film[SPECK] *= 0.2
    film[SCRATCH] *= 0.6
    return film.astype(np.uint8)
