"""Frames with their rows and columns exchanged, so that film that ran sideways is repaired as any other is."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from wetgate.array import Array
from wetgate.image.box import Box
from wetgate.image.frame import Frame
from wetgate.image.repair import Repair


class TransposedFrame(Frame):
    def __init__(self, under: Frame) -> None:
        self.under, self.number, self.channels = under, under.number, under.channels
        self.height, self.width = under.width, under.height
        self.coding = replace(under.coding, cell=under.coding.cell[::-1])
        infrared, mask = (each and TransposedFrame(each) for each in under.companions[:2])
        self.companions = under.companions._replace(infrared=infrared, mask=mask)

    def samples(self, box: Box) -> Array:
        return _swapped(self.under.samples(box.transposed))

    def samples_at(self, rows: Array, columns: Array) -> Array:
        return self.under.samples_at(columns, rows)

    def samples_in(self, tops: Array, lefts: Array, side: int) -> Array:
        return np.ascontiguousarray(self.under.samples_in(lefts, tops, side).swapaxes(1, 2))

    def luma(self, step: int) -> Array:
        return _swapped(self.under.luma(step))

    def fourth_channel(self) -> Array | None:
        return None if (channel := self.under.fourth_channel()) is None else _swapped(channel)

    def infrared(self) -> Array | None:
        return None if (channel := self.under.infrared()) is None else _swapped(channel)


def transposed_repair(repair: Repair) -> Repair:
    order = np.lexsort((repair.rows, repair.columns))
    rows, columns, matte, old, new = (
        each[order] for each in (repair.columns, repair.rows, repair.matte, repair.old, repair.new)
    )
    return replace(repair, rows=rows, columns=columns, matte=matte, old=old, new=new)


def _swapped(picture: Array) -> Array:
    return np.ascontiguousarray(picture.swapaxes(0, 1))
