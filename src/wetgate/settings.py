"""What the user asked for. The defaults here are the only table of defaults."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from wetgate.repair import Array


@dataclass(frozen=True)
class Tuning:
    """The settings that may differ from frame to frame."""

    only: Literal["dirt", "scratches"] | None = None
    strength: float = 1.0
    polarity: Literal["dark", "bright"] | None = None


@dataclass(frozen=True)
class Settings:
    tuning: Tuning = Tuning()
    dirt_detector: str = "default"
    dirt_remover: str = "default"
    scratch_detector: str = "default"
    scratch_remover: str = "default"
    cuts: frozenset[int] = frozenset()  # frames known to start a shot

    def at(self, frame: int) -> Tuning:
        return self.tuning

    def kept_out(self, frame: int, rows: Array, columns: Array) -> Array:
        """Which of these pixels must not be changed on this frame."""
        return rows < 0
