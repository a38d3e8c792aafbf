"""What a record says of the run that made it: enough to repeat it, and to notice a run that differs."""

from __future__ import annotations

import base64
import json
import re
import zlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from wetgate.image.box import Box
from wetgate.kinds import DEFAULT, METHODS, STRENGTHS
from wetgate.media.outputs import Form
from wetgate.settings import ALPHA, TRANSPORTS, VERTICAL, KeepOut, Override, Settings, Span, Tuning

FORMAT = 2


class Redone(NamedTuple):
    """Frames that were made again, with settings of their own."""

    frames: Span
    settings: Settings


@dataclass(frozen=True)
class Job:
    source: str  # where it was; it may have moved since
    picture: str  # size, depth and colour, in words
    form: Form
    settings: Settings
    version: str
    models: str  # SHA-256 over the trained files that come with the package
    format: int = FORMAT
    redone: tuple[Redone, ...] = ()  # in order of frames; no two share one

    @property
    def format_1(self) -> bool:
        """Whether its files are to be read as they were for that format, which saw some of them otherwise."""
        return self.format == 1

    def at(self, number: int) -> Settings:
        """Those that make this frame."""
        return next((each.settings for each in self.redone if each.frames.holds(number)), self.settings)

    def redoing(self, frames: Span, settings: Settings) -> Job:
        """With these settings for these frames. The regions kept out of, and the cuts, of the first run stay."""
        known = list(map(_plain_region, settings.keep_out))
        kept_out = (*(each for each in self.settings.keep_out if _plain_region(each) not in known), *settings.keep_out)
        settings = replace(settings, keep_out=kept_out, cuts=self.settings.cuts | settings.cuts)
        redone = [Redone(part, each.settings) for each in self.redone for part in each.frames.without(frames)]
        redone += [Redone(frames, settings)] * (plain_settings(settings) != plain_settings(self.settings))
        return replace(self, redone=tuple(sorted(redone, key=lambda each: each.frames)))

    def stretches(self, span: Span) -> list[tuple[Span, dict[str, Any]]]:
        """The span, cut wherever the settings change, with those in force on each part as plain values."""
        ranges = [each.frames for each in self.redone]
        for settings in (self.settings, *(each.settings for each in self.redone)):
            ranges += filter(None, [each.frames for each in settings.overrides])
            ranges += filter(None, [each.frames for each in settings.keep_out])
        edges = {edge for each in ranges for edge in (each.first, each.last + 1) if span.holds(edge)}
        parts: list[tuple[Span, dict[str, Any]]] = []
        for first in sorted({span.first, *edges}):
            plain = _in_force(self.at(first), first)
            if not parts or plain != parts[-1][1]:
                parts[-1:] = [(Span(part.first, first - 1), earlier) for part, earlier in parts[-1:]]
                parts.append((Span(first, span.last), plain))
        return parts

    def agrees(self, other: Job, span: Span) -> bool:
        """Whether both make these frames alike, however their settings are divided into ranges."""
        ours, theirs = ([(part, _movable(plain)) for part, plain in job.stretches(span)] for job in (self, other))
        return ours == theirs and not self.differences(replace(other, settings=self.settings))

    def as_json(self) -> str:
        redone = [{"frames": each.frames, "settings": plain_settings(each.settings)} for each in self.redone]
        return json.dumps({"format": self.format, **self._plain(), "redone": redone}, indent=1)

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> Job:
        form, settings = Form(plain["form"]), _settings(plain["settings"])
        if not re.match(r"\d+x\d+ ", plain["picture"]) or not isinstance(plain["source"], str):
            raise ValueError("the picture or the source")
        redone = tuple(Redone(Span(*each["frames"]), _settings(each["settings"])) for each in plain.get("redone", ()))
        made = plain["version"], plain["models"], plain["format"]
        return cls(plain["source"], plain["picture"], form, settings, *made, redone)

    def differences(self, other: Job) -> list[str]:
        """The names of whatever would make the other's frames differ from this one's, apart from those redone."""
        ours, theirs = ({**_movable(plain.pop("settings")), **plain} for plain in (self._plain(), other._plain()))
        return [key for key in ours if key not in ("source", "redone") and ours[key] != theirs[key]]

    def _plain(self) -> dict[str, Any]:
        return {**vars(self), "settings": plain_settings(self.settings)}


def _movable(plain: dict[str, Any]) -> dict[str, Any]:
    """Like the source, these files may move; the shards notice if they change."""
    return plain | {key: plain[key] if plain[key] == ALPHA else bool(plain[key]) for key in ("infrared", "mask")}


def _in_force(settings: Settings, number: int) -> dict[str, Any]:
    regions = tuple(each for each in settings.keep_out if not each.frames or each.frames.holds(number))
    return plain_settings(replace(settings, tuning=settings.at(number), overrides=(), keep_out=regions))


def plain_settings(settings: Settings) -> dict[str, Any]:
    return {
        **{key: value for key, value in vars(settings.tuning).items() if key != "scales"},
        **{key: settings.tuning.scales.get(kind, 1) for key, kind in STRENGTHS.items()},
        **{slot: settings.method(slot) for slot in METHODS},
        "cuts": sorted(settings.cuts),
        "range": [{"frames": each.frames, **each.changes} for each in settings.overrides],
        "keep_out": [_plain_region(each) for each in settings.keep_out],
        "infrared": settings.infrared,
        "mask": settings.mask,
        "model": settings.model,
        "cell": settings.cell,
        "transport": settings.transport,
    }


def _plain_region(region: KeepOut) -> dict[str, Any]:
    bits = None if region.mask is None else base64.b64encode(zlib.compress(np.packbits(region.mask).tobytes())).decode()
    return {"box": region.box, "frames": region.frames, "mask": bits}


def _settings(plain: dict[str, Any]) -> Settings:
    for key, choices in (*METHODS.items(), ("transport", TRANSPORTS)):
        if key in plain and plain[key] not in choices:
            raise ValueError(key)
    return Settings(
        Tuning(plain["only"], float(plain["strength"]), plain["polarity"], plain.get("largest_dirt")).changed(
            {key: float(plain.get(key, 1)) for key in STRENGTHS}
        ),
        {slot: plain[slot] for slot in METHODS if plain.get(slot, DEFAULT) != DEFAULT},
        cuts=frozenset(plain["cuts"]),
        overrides=tuple(Override(Span(*each.pop("frames")), each) for each in plain["range"]),
        keep_out=tuple(_region(**each) for each in plain["keep_out"]),
        infrared=plain["infrared"],
        mask=plain["mask"],
        model=plain.get("model"),
        cell=tuple(plain["cell"]),
        transport=plain.get("transport", VERTICAL),
    )


def _region(box: list[int], frames: list[int] | None, mask: str | None) -> KeepOut:
    extent, marked = Box(*box), None
    if mask is not None:
        bits = np.frombuffer(zlib.decompress(base64.b64decode(mask)), np.uint8)
        marked = np.unpackbits(bits, count=extent.shape[0] * extent.shape[1]).reshape(extent.shape).astype(bool)
    return KeepOut(extent, Span(*frames) if frames else None, marked)
