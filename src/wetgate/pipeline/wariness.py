"""A neighbour with damage in the same place, such as a hair in the gate, has nothing to lend. Infrared can tell."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from wetgate.dirt.speck import Remover, Speck, Together
from wetgate.repair import Patch
from wetgate.timeline.scene import Scene

if TYPE_CHECKING:
    from wetgate.infrared.marks import Marks


def wary(remove: Remover, marks: Mapping[int, Marks | None]) -> Remover:
    """The remover, shown for each speck only the neighbours that are clear there. `marks` are theirs, by offset."""

    def hidden(speck: Speck) -> frozenset[int]:
        return frozenset(offset for offset, each in marks.items() if each and each.hide(speck))

    def without(scene: Scene, offsets: frozenset[int]) -> Scene:
        return replace(scene, neighbours=tuple(each for each in scene.neighbours if each.offset not in offsets))

    if not isinstance(remove, Together):
        return lambda scene, speck: remove(without(scene, hidden(speck)), speck)

    def grouped(scene: Scene, specks: Sequence[Speck]) -> list[Patch]:
        groups: dict[frozenset[int], list[int]] = {}
        for place, speck in enumerate(specks):
            groups.setdefault(hidden(speck), []).append(place)
        patches: dict[int, Patch] = {}
        for offsets, places in groups.items():
            patches |= zip(places, remove.all(without(scene, offsets), [specks[at] for at in places]), strict=True)
        return [patches[place] for place in range(len(specks))]

    return Together(grouped)
