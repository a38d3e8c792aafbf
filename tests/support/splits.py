"""A reel with everything that makes one frame depend on another, for the tests of splitting the work."""

from functools import cache

import numpy as np
from reels import FIRST, clean_clip, contents, dirty_clip, write_dpx_reel
from scenes import scratch

from wetgate.record.folder import Record
from wetgate.record.shard import Row

SHOTS = [  # how many times each picture is shown
    [1] * 19,
    [2, 3, 2, 3, 4, 4, 4, 4, 4, 4, 4, 1],  # pulldown, then as many copies as are folded
    [1, 1, 7, 1, 1, 1, 1, 2, 1],  # a held picture
]
START = FIRST + 5
LAST = START + sum(map(sum, SHOTS)) - 1


@cache
def awkward_clip():
    """Cuts, repeated frames, dirt, and a scratch that wanders."""
    shots = []
    for seed, shown in enumerate(SHOTS):
        shot = dirty_clip(len(shown), seed=seed)
        shot -= 0.6 * (clean_clip(len(shown), seed=seed).mean(0) - 0.6)  # calmer, so that the scratch stands out
        for place, frame in enumerate(shot):
            scratch(frame, 44 + 8 * seed + np.sin(place), opacity=0.5)
        shots.append(np.repeat(shot, shown, 0))
    return np.concatenate(shots)


def write_awkward_reel(folder):
    return write_dpx_reel(folder, awkward_clip(), range(START, LAST + 1))


def shard_files(out):
    return contents(Record(out).path / "shards")


def stored(repairs):
    return [Row.of(*each) for each in enumerate(repairs)]


def recorded(out):
    """All that the record says of each frame, however it is divided into shards."""
    return [(entry, stored(shard.repairs(entry.number))) for shard in Record(out).shards() for entry in shard.entries()]
