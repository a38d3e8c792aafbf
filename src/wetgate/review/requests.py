"""What the page may send. A request names frames and repairs by number, and never a file."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from wetgate.kinds import Kind
from wetgate.options.checks import MOST_STRENGTH
from wetgate.review.queue import Filter

Number = Annotated[int, Field(ge=0, le=2**62)]
Coordinate = Annotated[float, Field(ge=-20_000, le=40_000)]
Step = Annotated[int, Query(ge=1, le=16)]
Strengths = dict[Kind, Annotated[float, Field(ge=0, le=MOST_STRENGTH)]]
Ruling = Literal["accept", "reject", "promote", "reopen"]


class Verdict(BaseModel):
    act: Ruling
    repairs: list[tuple[Number, Number]] = []
    was: list[Ruling | None] | None = None  # the verdict that the page showed for each; undecided unless told
    matching: Filter | None = None  # in place of `repairs`: all that pass


class Mark(BaseModel):
    act: Literal["click", "brush", "line", "gate", "rebuild", "reveal"]
    frames: tuple[Number, Number]
    on: Number | None = None  # the frame that it was drawn on; the first unless told
    points: Annotated[list[tuple[Coordinate, Coordinate]], Field(max_length=5000)]
    radius: Annotated[float, Field(ge=0, le=256)] = 4
    shape: Literal["brush", "lasso", "frame"] = "brush"  # of an area to rebuild or reveal
    offset: Literal[-3, -2, -1, 1, 2, 3] = -1  # in pictures, of the one that is revealed


class Region(BaseModel):
    frames: tuple[Number, Number]
    box: tuple[int, int, int, int]


class Export(BaseModel):
    what: Literal["html", "csv", "json", "video"]
    operator: str = ""
    notes: str = ""
    log: bool = False
