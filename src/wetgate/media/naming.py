"""Finds the sequence that a folder or a pattern means, among files as they are really named."""

from __future__ import annotations

import fnmatch
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from wetgate.errors import BadInput

DPX_SUFFIXES = (".dpx", ".cin")
JPEG_SUFFIXES = (".jpg", ".jpeg")
TIFF_SUFFIXES = (".tif", ".tiff")
_KEPT_SUFFIXES = (*DPX_SUFFIXES, ".png", *TIFF_SUFFIXES, ".exr", ".jp2", ".j2k", ".j2c")  # written as they are read
PLACEHOLDER = re.compile(r"%\d*d|#+|@+|\*")
_SURE_PLACEHOLDER = re.compile(r"\*|(%\d*d|(?<![^._-])[#@]+|##+)(?=[._-])")
_DIGITS = re.compile(r"([0-9]+)")
MOST_DIGITS = 18  # of a number that the record can hold
MOST_NAMED = 3  # files of a sequence that is left out; more are given as a pattern

Names = dict[int, str]


class _Sequence(NamedTuple):
    before: str  # the frame number
    after: str  # it, up to the extension
    suffix: str
    members: list[tuple[int, str]]

    @property
    def pattern(self) -> str:
        return f"{self.before}#{self.after}{self.suffix}" if len(self.members) > 1 else self.members[0][1]


def is_still(path: Path) -> bool:
    return path.suffix.lower() in _KEPT_SUFFIXES + JPEG_SUFFIXES


def is_jpeg(name: str) -> bool:
    return name.lower().endswith(JPEG_SUFFIXES)


def is_pattern(name: str) -> bool:
    """By the name alone. `Scan #1.png` and `icon@2x.png` are not."""
    return bool(_SURE_PLACEHOLDER.search(name))


def in_folder(folder: Path, format_1: bool = False) -> tuple[Names, list[str]]:
    """The folder's one sequence, and the pictures beside it."""
    files = _files(folder)
    found = list(_sequences(_stills(files, format_1)))
    if not found:
        raise BadInput(f"{folder} holds no frames ({', '.join(_suffixes(format_1))})")
    first, *rivals = _foremost(found)
    if rivals:
        patterns = f"{first.pattern} and {rivals[0].pattern}{', among others' * (len(rivals) > 1)}"
        raise BadInput(f"{folder} holds more than one sequence: {patterns}; name one, as in '{folder / first.pattern}'")
    return _with_left_out(first, files, [name for each in found if each is not first for _, name in each.members])


def matching(pattern: Path, format_1: bool = False) -> tuple[Names, list[str]]:
    """The frames, and the files that would be among them but for their type.

    The frame number, however it is padded, takes the place of the last placeholder that gives a sequence.
    """
    name, files = _plain(pattern.name), _files(pattern.parent)
    stills = {each: _plain(each) for each in _stills(files, format_1)}
    for hole in reversed(list(PLACEHOLDER.finditer(name))):
        found = _globbed(name, stills) if hole[0] == "*" else _filled(name[: hole.start()], name[hole.end() :], stills)
        kept = [each for each in found if each.suffix not in JPEG_SUFFIXES]
        if len(found) == 1 or (len(kept) == 1 and _foremost(found) == kept):
            chosen = (kept or found)[0]
            others = [other for each in found if each is not chosen for _, other in each.members]
            return _with_left_out(chosen, files, others)
    raise BadInput(f"no one sequence of frames matches {pattern}")


def origins(folder: Path, name: str) -> Iterator[str]:
    """The files that a frame with this name in OUT may have been made from: its namesake, then any JPEG."""
    spellings = (spelt for each in JPEG_SUFFIXES for spelt in (each, each.upper(), each.title()))
    names = (name, *(Path(name).stem + suffix for suffix in spellings))
    return (each for each in names if (folder / each).exists())


def number_of(still: Path) -> int:
    digits = _DIGITS.findall(still.stem)
    return int(digits[-1][-MOST_DIGITS:]) if digits else 0


def _suffixes(format_1: bool) -> tuple[str, ...]:
    """For records of format 1, a JPEG file was no frame."""
    return _KEPT_SUFFIXES if format_1 else _KEPT_SUFFIXES + JPEG_SUFFIXES


def _files(folder: Path) -> list[str]:
    """A feature has 130,000, so this and `_sequences` make no `Path` and ask the disk nothing of each."""
    with os.scandir(folder) as entries:
        return sorted(each.name for each in entries if each.name[0] != "." and not each.is_dir())


def _stills(files: Iterable[str], format_1: bool) -> list[str]:
    suffixes = _suffixes(format_1)
    return [name for name in files if name.lower().endswith(suffixes)]


def _foremost(found: list[_Sequence]) -> list[_Sequence]:
    """Sequences go before lone pictures, and then any other type before JPEG, unless that is too long for its proxy."""
    proxy = 2 * max((len(each.members) for each in found if each.suffix not in JPEG_SUFFIXES), default=0)
    ranks = [(len(each.members) > 1, each.suffix not in JPEG_SUFFIXES or len(each.members) > proxy) for each in found]
    best = max(ranks)
    foremost = (each for each, rank in zip(found, ranks, strict=True) if rank == best)
    return sorted(foremost, key=lambda each: -len(each.members))


def _globbed(name: str, stills: dict[str, str]) -> list[_Sequence]:
    """Brackets are a set of characters only if no file has them in its name."""
    for glob in (name.replace("[", "[[]"), name):
        if matches := [each for each, plain in stills.items() if fnmatch.fnmatch(plain, glob)]:
            return list(_sequences(matches))
    return []


def _filled(before: str, end: str, stills: dict[str, str]) -> list[_Sequence]:
    wanted = re.compile(f"{re.escape(before)}{_DIGITS.pattern}{re.escape(end)}")
    members = [(int(match[1]), each) for each, plain in stills.items() if (match := wanted.fullmatch(plain))]
    after, dot, extension = end.rpartition(".")
    return [_Sequence(before, after, dot + extension, members)] if members else []


def _with_left_out(sequence: _Sequence, files: list[str], beside: list[str]) -> tuple[Names, list[str]]:
    """A file of any type that is named as one of the missing frames would be comes first."""
    names = _numbered(sequence.members)
    alike = re.compile(rf"{re.escape(sequence.before)}{_DIGITS.pattern}{re.escape(sequence.after)}\.[^.]+")
    matches = ((alike.fullmatch(_plain(each)), each) for each in set(files).difference(names.values()))
    missed = {each for match, each in matches if match and int(match[1]) not in names}
    return names, [*_briefly(missed), *_briefly(set(beside) - missed)]


def _briefly(names: Iterable[str]) -> Iterator[str]:
    for each in _sequences(sorted(names)):
        if len(each.members) > MOST_NAMED:
            yield f"{each.pattern} ({len(each.members)} files)"
        else:
            yield from (name for _, name in each.members)


def _plain(name: str) -> str:
    """macOS spells accents its own way, and scanners shout their extensions."""
    name = unicodedata.normalize("NFC", name)
    stem, _, extension = name.rpartition(".")
    return f"{stem}.{extension.lower()}" if stem else name


def _sequences(names: Iterable[str]) -> Iterator[_Sequence]:
    """Of several numbers in a name, the frame's is the one that varies most."""
    families = defaultdict(list)
    for name in names:
        stem, dot, extension = _plain(name).rpartition(".")
        parts = _DIGITS.split(stem)
        families[(*parts[::2], dot + extension)].append((parts, name))
    for (*_, suffix), family in families.items():
        places = range(len(family[0][0]) - 2, 0, -2)
        if not places:
            yield from (_Sequence(parts[0], "", suffix, [(0, name)]) for parts, name in family)
            continue
        place = max(places, key=lambda place: len({parts[place] for parts, _ in family}))
        found = defaultdict(list)
        for parts, name in family:
            found["".join(parts[:place]), "".join(parts[place + 1 :])].append((int(parts[place]), name))
        yield from (_Sequence(before, after, suffix, members) for (before, after), members in found.items())


def _numbered(members: list[tuple[int, str]]) -> Names:
    names: Names = {}
    for number, name in sorted(members):
        if number >= 10**MOST_DIGITS:
            raise BadInput(f"the frame number of {name} has more than {MOST_DIGITS} digits")
        if number in names:
            raise BadInput(f"{names[number]} and {name} are both frame {number}; move one of them away")
        names[number] = name
    return names
