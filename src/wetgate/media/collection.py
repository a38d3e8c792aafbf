"""Finds the reels in a folder of them, and names what each is to become."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from wetgate.errors import BadInput
from wetgate.media.naming import is_still

_VIDEO = re.compile(r"\.(mkv|mov|qt|mp4|m4v|avi|mxf|webm|mpe?g|m2v|vob|m2ts|mts|ts|dv|wmv|asf|flv|ogv|nut|y4m|3gp)")
_SYSTEM = ("$recycle.bin", "system volume information", "lost+found", "__macosx", "thumbs.db", "desktop.ini")


class Member(NamedTuple):
    path: Path
    name: str  # that no other has, whatever its case, and with no suffix that could pass for a type of file


def reels_in(folder: Path, but: Collection[Path]) -> tuple[list[Member], list[str]]:
    """Each folder and video in it, in natural order, and the names of the other files. `but` are resolved paths."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder of reels" if folder.exists() else f"{folder} does not exist")
    listed = sorted(folder.iterdir(), key=lambda path: re.sub("[0-9]+", lambda n: n[0].zfill(20), path.name.lower()))
    seen = [
        path
        for path in listed
        if not (
            path.name[0] == "." or path.name.lower() in _SYSTEM or path.suffix == ".wetgate" or path.resolve() in but
        )
    ]
    reels = [path for path in seen if path.is_dir() or _VIDEO.fullmatch(path.suffix.lower())]
    if not reels:
        way_out = "; if it is one reel, use `wetgate restore`" * any(map(is_still, seen))
        raise BadInput(f"{folder} holds no videos and no folders of frames{way_out}")
    stems = Counter(_stem(path).casefold() for path in reels)
    members, taken = [], set()
    for path in reels:
        name = _stem(path) if stems[_stem(path).casefold()] == 1 else path.name.replace(".", "-")
        while name.casefold() in taken:
            name += "-again"
        taken.add(name.casefold())
        members.append(Member(path, name))
    return members, [path.name for path in seen if path not in reels]


def _stem(reel: Path) -> str:
    stem = Path(reel.name if reel.is_dir() else reel.stem)
    return f"{stem.stem}-{stem.suffix[1:]}" if _VIDEO.fullmatch(stem.suffix.lower()) or is_still(stem) else stem.name
