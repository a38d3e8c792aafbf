"""Reads a settings file, and explains the mistakes that are easily made in TOML."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Any

from wetgate.errors import BadInput

_WINDOWS_PATH = r'"[^"]*\\[^"]*"'
_SINGLE_QUOTES = "in double quotes a backslash starts an escape; put a Windows path in single quotes, as in 'C:\\film'"
_ADVICE = {  # for a line that does not parse. The first that matches is given.
    "[\u2018-\u201f\u00ab\u00bb]": 'curly quotes are not quotes here; type straight ones, as in "dirt"',
    _WINDOWS_PATH: _SINGLE_QUOTES,
    r"(?i)^\s*(\w+[_-])?strength\s*=\s*\d+,\d+": "write a decimal with a point, as in 1.2",
    r"=\s*\d+\s*,": "put a list in brackets, as in [86448, 86520]",
    r"=\s*0\d": "write a number without leading zeros",
    r"""=\s*[^\s"'\[{]""": 'put text, and a range of frames, in quotes, as in "86400-86499"',
    r"^\s*[\w-]+\s*:": "write a setting as key = value",
}


def read_settings(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{file} is not UTF-8 text; save it as UTF-8") from error
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{file}: {_explained(str(error), text.split(chr(10)))}") from error
    if (mangled := _with_escape(table)) is not None:
        raise BadInput(f"{file}: {mangled!r} holds a control character: {_SINGLE_QUOTES}")
    return table


def _explained(complaint: str, lines: list[str]) -> str:
    place = re.search(r"at line (\d+)", complaint)
    number = int(place[1]) if place else len(lines)
    line = lines[number - 1]
    if complaint.startswith("Cannot overwrite"):
        return f"line {number} sets a key for the second time; keep one, and write each range as [[range]]"
    advice = next((each for pattern, each in _ADVICE.items() if re.search(pattern, line)), None)
    return f"line {number} ({line.strip()[:80]}): {advice}" if advice else complaint


def _with_escape(value: Any) -> str | None:
    """A path such as "D:\\takes\\reel" is valid TOML, and holds a tab and a carriage return."""
    if isinstance(value, dict | list):
        return next(filter(None, map(_with_escape, value.values() if isinstance(value, dict) else value)), None)
    return value if isinstance(value, str) and re.search(r"[\b\t\n\f\r]", value) else None
