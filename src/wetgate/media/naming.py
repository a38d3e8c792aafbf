"""Finds the sequence that a folder or a pattern means, among files as they are really named."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from wetgate.errors import BadInput

DPX_SUFFIXES = (".dpx", ".cin")
STILL_SUFFIXES = (*DPX_SUFFIXES, ".png", ".tif", ".tiff", ".exr", ".jp2", ".j2k", ".j2c")
PLACEHOLDER = re.compile(r"%\d*d|#+|@+|\*")
_DIGITS = re.compile(r"([0-9]+)")
MOST_DIGITS = 18  # of a number that the record can hold

Names = dict[int, str]


def is_still(path: Path) -> bool:
    return path.suffix.lower() in STILL_SUFFIXES


def in_folder(folder: Path) -> tuple[Names, list[str]]:
    """The folder's one sequence, and the names of any lone pictures beside it."""
    found = sorted(_sequences(_stills(folder)), key=lambda each: -len(each[1]))
    if not found:
        raise BadInput(f"{folder} holds no frames ({', '.join(STILL_SUFFIXES)})")
    rivals = [each for each in found if len(each[1]) > 1] or found
    if len(rivals) > 1:
        patterns = " and ".join(pattern for pattern, _ in rivals[:2]) + (", among others" if len(rivals) > 2 else "")
        raise BadInput(f"{folder} holds more than one sequence: {patterns}; name one, as in '{folder / rivals[0][0]}'")
    return _numbered(found[0][1]), sorted(members[0][1] for _, members in found[1:])


def matching(pattern: Path) -> Names:
    """The last placeholder of the name stands for the frame number, however it is padded."""
    name = _plain(pattern.name)
    hole = list(PLACEHOLDER.finditer(name))[-1]
    if hole[0] == "*":
        found = list(_sequences(each for each in _stills(pattern.parent) if Path(_plain(each)).match(name)))
        members = found[0][1] if len(found) == 1 else []
    else:
        wanted = re.compile(f"{re.escape(name[: hole.start()])}{_DIGITS.pattern}{re.escape(name[hole.end() :])}")
        matches = ((wanted.fullmatch(_plain(each)), each) for each in _stills(pattern.parent))
        members = [(int(match[1]), each) for match, each in matches if match]
    if not members:
        raise BadInput(f"no one sequence of frames matches {pattern}")
    return _numbered(members)


def number_of(still: Path) -> int:
    digits = _DIGITS.findall(still.stem)
    return int(digits[-1][-MOST_DIGITS:]) if digits else 0


def _stills(folder: Path) -> list[str]:
    """A feature has 130,000, so this and `_sequences` make no `Path` and ask the disk nothing of each."""
    with os.scandir(folder) as entries:
        names = [each.name for each in entries if not each.is_dir()]
    return sorted(name for name in names if name.lower().endswith(STILL_SUFFIXES) and name[0] != ".")


def _plain(name: str) -> str:
    """macOS spells accents its own way, and scanners shout their extensions."""
    name = unicodedata.normalize("NFC", name)
    stem, _, extension = name.rpartition(".")
    return f"{stem}.{extension.lower()}" if stem else name


def _sequences(names: Iterable[str]) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    """Each one's pattern and members. Of several numbers in a name, the frame's is the one that varies most."""
    families = defaultdict(list)
    for name in names:
        stem, dot, extension = _plain(name).rpartition(".")
        parts = _DIGITS.split(stem)
        families[(*parts[::2], dot + extension)].append((parts, name))
    for (*_, suffix), family in families.items():
        places = range(len(family[0][0]) - 2, 0, -2)
        if not places:
            yield from ((name, [(0, name)]) for _, name in family)
            continue
        place = max(places, key=lambda place: len({parts[place] for parts, _ in family}))
        found = defaultdict(list)
        for parts, name in family:
            found["".join([*parts[:place], "#", *parts[place + 1 :], suffix])].append((int(parts[place]), name))
        yield from found.items()


def _numbered(members: list[tuple[int, str]]) -> Names:
    names: Names = {}
    for number, name in sorted(members):
        if number >= 10**MOST_DIGITS:
            raise BadInput(f"the frame number of {name} has more than {MOST_DIGITS} digits")
        if number in names:
            raise BadInput(f"{names[number]} and {name} are both frame {number}; move one of them away")
        names[number] = name
    return names
