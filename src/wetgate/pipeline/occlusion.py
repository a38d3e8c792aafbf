"""A neighbour with damage in the same place has nothing to lend.

Infrared or a mask can tell, and so can a detector that finds dirt on two frames.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from wetgate.findings.speck import LASTING, BatchRemover, Remover, Speck
from wetgate.image.repair import Patch
from wetgate.timeline.window import TemporalWindow

if TYPE_CHECKING:
    from wetgate.infrared.known_damage import KnownDamage


def without_occluded(remove: Remover, known: Mapping[int, KnownDamage | None]) -> Remover:
    """The remover, shown for each speck only the neighbours that are clear there. `known` are theirs, by offset."""

    def hidden(speck: Speck) -> frozenset[int]:
        if LASTING in speck.features and isinstance(remove, BatchRemover):  # it finds for itself where they are clear
            return frozenset()
        return speck.shared.union(offset for offset, each in known.items() if each and each.hide(speck))

    def without(window: TemporalWindow, offsets: frozenset[int]) -> TemporalWindow:
        return replace(window, neighbours=tuple(each for each in window.neighbours if each.offset not in offsets))

    if not isinstance(remove, BatchRemover):
        return lambda window, speck: remove(without(window, hidden(speck)), speck)

    def grouped(window: TemporalWindow, specks: Sequence[Speck]) -> list[Patch]:
        groups: dict[frozenset[int], list[int]] = {}
        for place, speck in enumerate(specks):
            groups.setdefault(hidden(speck), []).append(place)
        patches: dict[int, Patch] = {}
        for offsets, places in groups.items():
            patches |= zip(places, remove.all(without(window, offsets), [specks[at] for at in places]), strict=True)
        return [patches[place] for place in range(len(specks))]

    return BatchRemover(grouped)
