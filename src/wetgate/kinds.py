"""The one table of the kinds of damage, with the detectors and removers of each.

A kind's row gives it its stage in the pipeline, its options and settings, its counts in the summary, and its place in
review and the report. A method is imported only when it is chosen.
"""

from __future__ import annotations

from enum import StrEnum
from pkgutil import resolve_name
from typing import Any, NamedTuple

DEFAULT = "default"  # the method that every kind has


class Method(NamedTuple):
    home: str  # module:attribute, under wetgate
    paper: str
    good_for: str

    def load(self) -> Any:
        return resolve_name(f"wetgate.{self.home}")


class Traits(NamedTuple):
    plural: str  # as `--only` and the summary have it
    order: int  # kinds are repaired from the lowest up, each on pictures and neighbours that are free of those before
    reach: int  # pictures each way from which the nearest neighbours come, unless the remover has its own `reach`
    colour: str  # on the review page and in the report
    detectors: dict[str, Method]
    removers: dict[str, Method]
    neighbours: int = 4  # how many of the nearest it sees
    lines: bool = False  # its findings are `Line`s, and not `Speck`s
    lasting: bool = False  # its repairs are linked from picture to picture, and reviewed as one track
    transient: bool = False  # it is found by its absence from the neighbours, so not on a short shot or a held picture
    gross: bool = False  # it misleads the measures of motion and of tone, which are taken again once it is repaired


_DIRT_DETECTORS = {
    "default": Method("dirt.detector:detect", "after Licsár", "Any film: the fewest false alarms, and the fastest."),
    "sdip": Method("papers.elgharib.sdip:detect", "Elgharib", "A simple, eager first guess for the matting removers."),
    "srod": Method("papers.licsar.srod:detect", "Licsár", "Strong dirt, with no training behind it."),
    "licsar": Method("papers.licsar.detector:by_network", "Licsár", "As srod, with far fewer false alarms."),
    "licsar-svm": Method("papers.licsar.detector:by_svm", "Licsár", "As licsar, with the paper's other classifier."),
}
_DIRT_REMOVERS = {
    "default": Method("dirt.remover:remove", "after Elgharib", "Any dirt, opaque or not; keeps grain."),
    "haindl": Method(
        "papers.haindl.dirt_remover:remove", "Haindl", "Stills, hairs and single pixels: needs no neighbours."
    ),
    "temporal": Method("papers.elgharib.temporal:remove", "Elgharib", "Opaque dirt on steady motion; a baseline."),
    "bbm": Method("papers.elgharib.bbm:remove", "Elgharib", "Stills, quickly; can look noisy."),
    "btbr-s": Method("papers.elgharib.btbr_s:remove", "Elgharib", "Stills, and motion too wild to follow."),
    "btbr-t": Method("papers.elgharib.btbr_t:remove", "Elgharib", "Semi-transparent dirt on steady motion."),
    "btbr-f": Method("papers.elgharib.btbr_f:remove", "Elgharib", "Shots whose motion fails in places."),
}
_SCRATCH_DETECTORS = {
    "default": Method("scratches.detector:DETECTOR", "after Joyeux", "Any scratch, faint or slanted ones too."),
    "kalman": Method(
        "papers.joyeux.detector:DETECTOR", "Joyeux", "Faint upright scratches that wander over many frames."
    ),
    "orientation": Method(
        "papers.orientation.detector:DETECTOR", "gradient orientation", "Stills; lines of any slope."
    ),
}
_SCRATCH_REMOVERS = {
    "default": Method("scratches.remover:remove", "after Elgharib", "Keeps the picture and grain under the line."),
    "joyeux": Method("papers.joyeux.remover:remove", "Joyeux", "Wide, faint scratches of any profile; keeps grain."),
    "sinc": Method(
        "papers.orientation.remover:remove", "gradient orientation", "Side lobes; strength that varies by row."
    ),
    "haindl": Method("papers.haindl.scratch_remover:remove", "Haindl", "Thin opaque scratches, curved ones too."),
    "btlr": Method("papers.elgharib.btlr:REMOVER", "Elgharib", "Strong scratches over a moving picture."),
}
_LARGE_DETECTORS = {"default": Method("large.detector:detect", "", "Lost emulsion, stains, tears and splices.")}
_LARGE_REMOVERS = {"default": Method("large.remover:remove", "", "Keeps the picture that shows through.")}
_GATE_DETECTORS = {"default": Method("gate.detector:DETECTOR", "", "Hairs and spots that stay in the gate.")}
_GATE_REMOVERS = {"default": Method("gate.remover:remove", "", "Fills from the frames where that picture was clear.")}


class Kind(StrEnum):
    """Its value is stored in records and taught models."""

    traits: Traits

    def __new__(cls, name: str, *traits: Traits) -> Kind:
        kind = str.__new__(cls, name)
        kind._value_, (kind.traits,) = name, traits
        return kind

    DIRT = (
        "dirt",
        Traits(
            plural="dirt",
            order=4,
            reach=3,
            colour="#f0b040",
            transient=True,
            detectors=_DIRT_DETECTORS,
            removers=_DIRT_REMOVERS,
        ),
    )
    SCRATCH = (
        "scratch",
        Traits(
            plural="scratches",
            order=3,
            reach=1,
            colour="#4cb8e0",
            lines=True,
            lasting=True,
            detectors=_SCRATCH_DETECTORS,
            removers=_SCRATCH_REMOVERS,
        ),
    )
    LARGE = (
        "large",
        Traits(
            plural="large",
            order=1,
            reach=2,
            colour="#e0609c",
            neighbours=2,
            gross=True,
            detectors=_LARGE_DETECTORS,
            removers=_LARGE_REMOVERS,
        ),
    )
    GATE = (
        "gate",
        Traits(
            plural="gate",
            order=2,
            reach=4,
            colour="#b090f8",
            neighbours=8,
            lasting=True,
            detectors=_GATE_DETECTORS,
            removers=_GATE_REMOVERS,
        ),
    )


MARKED = Kind.DIRT  # what a mask, a brush or an infrared scan marks is repaired as this, unless it is a line
IN_ORDER = sorted(Kind, key=lambda kind: kind.traits.order)
METHODS = {
    f"{kind}_{role}": methods
    for kind in Kind
    for role, methods in (("detector", kind.traits.detectors), ("remover", kind.traits.removers))
}
"""By the setting that chooses among them."""
STRENGTHS = {f"{kind}_strength": kind for kind in Kind}
"""By the setting that scales the strength for one kind."""
