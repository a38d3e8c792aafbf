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
        "sdip": Method("dirt.sdip:detect", "Elgharib", "A simple, eager first guess for the matting removers."),
        "srod": Method("dirt.srod:detect", "Licsár", "Strong dirt, with no training behind it."),
        "licsar": Method("dirt.licsar:by_network", "Licsár", "As srod, with far fewer false alarms."),
        "licsar-svm": Method("dirt.licsar:by_svm", "Licsár", "As licsar, with the paper's other classifier."),
    },
    "dirt_remover": {
        "default": Method("dirt.blend:remove", "after Elgharib", "Any dirt, opaque or not; keeps grain."),
        "haindl": Method("dirt.haindl:remove", "Haindl", "Stills, hairs and single pixels: needs no neighbours."),
        "temporal": Method("dirt.temporal:remove", "Elgharib", "Opaque dirt on steady motion; a baseline."),
        "bbm": Method("dirt.bbm:remove", "Elgharib", "Stills, quickly; can look noisy."),
        "btbr-s": Method("dirt.btbr_s:remove", "Elgharib", "Stills, and motion too wild to follow."),
        "btbr-t": Method("dirt.btbr_t:remove", "Elgharib", "Semi-transparent dirt on steady motion."),
        "btbr-f": Method("dirt.btbr_f:remove", "Elgharib", "Shots whose motion fails in places."),
    },
    "scratch_detector": {
        "default": Method("scratches.ridges:DETECTOR", "after Joyeux", "Any scratch, faint or slanted ones too."),
        "kalman": Method(
            "scratches.kalman:DETECTOR", "Joyeux", "Faint upright scratches that wander over many frames."
        ),
        "orientation": Method("scratches.orientation:DETECTOR", "gradient orientation", "Stills; lines of any slope."),
    },
    "scratch_remover": {
        "default": Method("scratches.inverse:remove", "after Elgharib", "Keeps the picture and grain under the line."),
        "joyeux": Method("scratches.joyeux:remove", "Joyeux", "Wide, faint scratches of any profile; keeps grain."),
        "sinc": Method("scratches.sinc:remove", "gradient orientation", "Side lobes; strength that varies by row."),
        "haindl": Method("scratches.haindl:remove", "Haindl", "Thin opaque scratches, curved ones too."),
        "btlr": Method("scratches.btlr:REMOVER", "Elgharib", "Strong scratches over a moving picture."),
    },
}
