"""One run of `finish`, from files to files: sample the reel, measure every picture, then render them."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

import wetgate
from wetgate.array import Array
from wetgate.errors import BadInput
from wetgate.finishing.corrections import Corrections
from wetgate.finishing.crop import Framing, framing
from wetgate.finishing.destination import Destination, stamp
from wetgate.finishing.film import Film
from wetgate.finishing.measuring import measure
from wetgate.finishing.options import Options
from wetgate.finishing.rendering import rendered
from wetgate.finishing.source import Source
from wetgate.finishing.summary import Finished
from wetgate.finishing.writers import FrameWriter, VideoWriter, Writer
from wetgate.image.box import Box
from wetgate.media.naming import DPX_SUFFIXES
from wetgate.media.outputs import Form
from wetgate.media.reel import Shape, StoredFrame, gaps
from wetgate.pipeline.pool import Progress, WorkerPool

Advance = Callable[[int], None]


@dataclass(frozen=True)
class Run:
    source: Source
    destination: Destination
    options: Options
    pool: WorkerPool

    def finish(self, overwrite: bool, progress: Progress) -> Finished:
        """`progress` counts each frame once, half for being measured and half for being written."""
        began, source, destination = time.perf_counter(), self.source, self.destination
        destination.check(source.reel)
        self._check_crop()
        aspect = self._writer(source.numbers, source.shape).aspect
        files = dict.fromkeys(map(source.reel.file, source.numbers))
        stamps = [stamp(path.resolve()) for path in files if path.exists()]
        job = xxh3_64_hexdigest(ascii((wetgate.__version__, self.options, stamps)).encode())
        halves, total = 0, len(source.numbers)

        def advance(frames: int) -> None:
            nonlocal halves
            halves += frames
            progress(halves // 2, total)

        with destination.claimed():
            if noted := destination.earlier(job, self._names(), overwrite):
                summary = Finished.earlier(noted)
            else:
                advance(0)
                summary = self._make(aspect, advance, began)
                destination.publish(job, asdict(summary))
        progress(total, total)
        return summary

    def _make(self, aspect: float, advance: Advance, began: float) -> Finished:
        source, options, pool = self.source, self.options, self.pool
        film, frames = Film.of(source.samples(pool.map)), source.frames(source.numbers, pool.map)
        rows = measure(frames, film, source.shape.channels, source.levels[1], source.reel.step, pool, advance)
        corrections = Corrections.of(rows, film, source.shape, source.levels, options)
        framed, (shown, taken) = framing(corrections.box, options.size, aspect, self._multiple()), self._sequence(rows)
        with closing(self._writer(shown, Shape(*framed.size, *source.shape[2:]))) as writer:
            self._write(writer, taken, rows["number"], corrections, framed, film.area.scaled(film.step), advance)
        repeats, (top, left, *_) = int(rows["copies"].sum()) - len(rows), framed.box
        return Finished(
            destination=str(self.destination.out),
            frames=len(shown),
            width=framed.size[1],
            height=framed.size[0],
            crop=(left, top, *framed.box.shape[::-1]),
            steadied_by=corrections.guide and corrections.guide.value,
            fps=None if writer.rate is None else str(writer.rate),
            shots=int((~rows["follows"]).sum()),
            repeats=repeats,
            dropped=len(source.numbers) - len(shown),
            unreadable=source.unreadable,
            gaps=gaps(source.numbers, source.reel.step),
            left_out=[*dict.fromkeys([*source.reel.ignored, *writer.left_out])],
            notes=[*source.reel.notes, *writer.notes],
            faults=[*source.reel.damage, *writer.faults],
            seconds=round(time.perf_counter() - began, 3),
        )

    def _sequence(self, rows: Array) -> tuple[list[int], Array]:
        """The frames that the output has, and the one that each is made from: itself, or the last that was read."""
        numbers = np.array(self.source.numbers)
        pictures = np.maximum(np.searchsorted(rows["number"], numbers, "right") - 1, 0)
        firsts, copies = rows["number"][pictures], rows["copies"][pictures].astype(np.int64)
        taken = numbers.clip(firsts, firsts + (copies - 1) * self.source.reel.step)
        kept = (taken != numbers) | (numbers == firsts) | (self.options.rate is None)
        return numbers[kept].tolist(), taken[kept]

    def _write(
        self,
        writer: Writer,
        taken: Array,
        firsts: Array,
        corrections: Corrections,
        framed: Framing,
        area: Box,
        advance: Advance,
    ) -> None:
        def prepared(frame: StoredFrame) -> list[Any]:
            n = np.searchsorted(firsts, frame.number, "right") - 1
            own = corrections.poses[n], corrections.flicker[n], corrections.curves[n]
            samples = rendered(frame, framed, area, self.source.levels, *own)
            places = range(*np.searchsorted(taken, [frame.number, frame.number + 1]))
            return [writer.prepare(frame, samples, place) for place in places]

        written, total = 0, len(self.source.numbers)
        for ready in self.pool.map(prepared, self.source.frames(np.unique(taken).tolist(), self.pool.map)):
            for each in ready:
                writer.append(each)
            advance((written + len(ready)) * total // len(taken) - written * total // len(taken))
            written += len(ready)
        if written < len(taken):
            raise BadInput(f"{self.source.reel.path} changed while it was being read")
        writer.finish()

    def _writer(self, shown: Sequence[int], shape: Shape) -> Writer:
        source, staging = self.source, self.destination.staging
        if not self.destination.form.is_video:
            return FrameWriter(staging, self._names())
        path = staging / self.destination.out.name
        return VideoWriter(path, source.reel, source.numbers, shown, shape, self.options, self.pool.size)

    def _names(self) -> list[str]:
        """Of the files of OUT. Where frames are dropped, the rest take the first of them."""
        if self.destination.form is Form.FOLDER:
            return [*map(self.source.reel.name, self.source.numbers)]
        return [self.destination.out.name]

    def _multiple(self) -> int:
        """Of the output's sides. Players need an .mp4's even, and readers differ on a DPX row that ends mid-word."""
        suffix = Path(self._names()[0]).suffix.lower()
        if self.options.crop != "auto":
            return 2 if suffix == ".mp4" else 1
        return 4 if suffix in DPX_SUFFIXES else 2

    def _check_crop(self) -> None:
        box, (height, width) = self.options.crop, self.source.shape[:2]
        if isinstance(box, Box) and (box.bottom > height or box.right > width):
            given = f"{box.left},{box.top},{box.shape[1]},{box.shape[0]}"
            raise BadInput(f"crop {given} reaches outside the {width}x{height} frames")
