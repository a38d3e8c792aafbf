"""Draws a receiver operating characteristic as SVG."""

from __future__ import annotations

from collections.abc import Sequence
from math import log10
from pathlib import Path

from wetgate.errors import BadInput

LEFT, TOP, WIDTH, HEIGHT = 60, 20, 480, 320  # of the axes, in the picture's units
DECADES = range(-4, 3)  # of false alarms, in per cent; fewer are drawn on the left edge


def check_writable(path: Path) -> None:
    if path.suffix.lower() != ".svg":
        raise BadInput(f"the plot is SVG; name it {path.stem or 'roc'}.svg")
    if path.is_dir() or not path.parent.is_dir():
        raise BadInput(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}")


def roc_svg(points: Sequence[tuple[float, float]]) -> str:
    """Of (false alarms, detection), both in per cent."""

    def across(false: float) -> float:
        return LEFT + WIDTH * (log10(max(false, 10.0 ** DECADES[0])) - DECADES[0]) / (len(DECADES) - 1)

    def up(found: float) -> float:
        return TOP + HEIGHT * (1 - found / 100)

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for false in (10.0**decade for decade in DECADES):
        parts.append(f'<path d="M{across(false):.1f} {TOP}v{HEIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="{across(false):.1f}" y="{TOP + HEIGHT + 18}">{false:g}</text>')
    for found in range(0, 101, 20):
        parts.append(f'<path d="M{LEFT} {up(found):.1f}h{WIDTH}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 18}" y="{up(found) + 4:.1f}">{found}</text>')
    parts.append(f'<text x="{LEFT + WIDTH / 2}" y="{TOP + HEIGHT + 42}">Clean pixels changed, %</text>')
    parts.append(f'<text transform="translate(16 {up(50)}) rotate(-90)">Damaged pixels changed, %</text>')
    places = [(across(false), up(found)) for false, found in points]
    course = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
    parts.append(f'<polyline points="{course}" fill="none" stroke="#1f5fa8" stroke-width="2"/>')
    parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="#1f5fa8"/>' for x, y in places]
    size = f'width="{LEFT + WIDTH + 30}" height="{TOP + HEIGHT + 55}"'
    style = 'font-family="sans-serif" font-size="13" text-anchor="middle"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>\n"])
