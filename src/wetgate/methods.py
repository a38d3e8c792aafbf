"""The name of every detector and remover, and where to find it. A method is imported only when chosen."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Method(NamedTuple):
    home: str  # module:attribute, under wetgate
    paper: str
    good_for: str

    def load(self) -> Any:
        return resolve_name(f"wetgate.{self.home}")


METHODS: dict[str, dict[str, Method]] = {
    "dirt_detector": {
        "default": Method("dirt.cascade:detect", "after Licsár", "Any film: the fewest false alarms, and the fastest."),
    },
    "dirt_remover": {
        "default": Method("dirt.blend:remove", "after Elgharib", "Any dirt, opaque or not; keeps grain."),
    },
    "scratch_detector": {
        "default": Method("scratches.ridges:DETECTOR", "after Joyeux", "Any scratch, faint or slanted ones too."),
    },
    "scratch_remover": {
        "default": Method("scratches.inverse:remove", "after Elgharib", "Keeps the picture and grain under the line."),
    },
}
