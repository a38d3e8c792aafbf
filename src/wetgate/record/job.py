"""What a record says of the run that made it: enough to repeat it, and to notice a run that differs."""

from __future__ import annotations

import base64
import json
import re
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from wetgate.image.box import Box
from wetgate.kinds import DEFAULT, METHODS, STRENGTHS
from wetgate.media.outputs import Form
from wetgate.settings import ALPHA, KeepOut, Override, Settings, Span, Tuning

FORMAT = 2


@dataclass(frozen=True)
class Job:
    source: str  # where it was; it may have moved since
    picture: str  # size, depth and colour, in words
    form: Form
    settings: Settings
    version: str
    models: str  # SHA-256 over the trained files that come with the package
    format: int = FORMAT

    @property
    def format_1(self) -> bool:
        """Whether its files are to be read as they were for that format, which saw some of them otherwise."""
        return self.format == 1

    def as_json(self) -> str:
        return json.dumps({"format": self.format, **self._plain()}, indent=1)

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> Job:
        form, settings = Form(plain["form"]), _settings(plain["settings"])
        if not re.match(r"\d+x\d+ ", plain["picture"]) or not isinstance(plain["source"], str):
            raise ValueError("the picture or the source")
        for slot, methods in METHODS.items():
            if settings.method(slot) not in methods:
                raise ValueError(slot)
        return cls(
            plain["source"], plain["picture"], form, settings, plain["version"], plain["models"], plain["format"]
        )

    def differences(self, other: Job) -> list[str]:
        """The names of whatever would make the other's frames differ from this one's."""
        ours, theirs = ({**plain.pop("settings"), **plain} for plain in (self._plain(), other._plain()))
        for plain in (ours, theirs):  # like the source, these files may move; the shards notice if they change
            plain.update({key: plain[key] if plain[key] == ALPHA else bool(plain[key]) for key in ("infrared", "mask")})
        return [key for key in ours if key != "source" and ours[key] != theirs[key]]

    def _plain(self) -> dict[str, Any]:
        return {**vars(self), "settings": _plain_settings(self.settings)}


def _plain_settings(settings: Settings) -> dict[str, Any]:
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
    }


def _plain_region(region: KeepOut) -> dict[str, Any]:
    bits = None if region.mask is None else base64.b64encode(zlib.compress(np.packbits(region.mask).tobytes())).decode()
    return {"box": region.box, "frames": region.frames, "mask": bits}


def _settings(plain: dict[str, Any]) -> Settings:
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
    )


def _region(box: list[int], frames: list[int] | None, mask: str | None) -> KeepOut:
    extent, marked = Box(*box), None
    if mask is not None:
        bits = np.frombuffer(zlib.decompress(base64.b64decode(mask)), np.uint8)
        marked = np.unpackbits(bits, count=extent.shape[0] * extent.shape[1]).reshape(extent.shape).astype(bool)
    return KeepOut(extent, Span(*frames) if frames else None, marked)
