"""Attributes that are worked out on first use, of objects that threads share.

Python 3.11 makes an object's `__dict__` when it is first asked for, as `functools.cached_property` does. If a garbage
collection just then lets in another thread that asks too, both are given one over the same memory, and the process
crashes later. That version also has all the objects of a class wait on one lock.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

Value = TypeVar("Value")


class Lazy:
    """The base of any class with a `once`."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        self = super().__new__(cls)
        vars(self)  # while no other thread can have it
        return self


class once(Generic[Value]):
    """A property that keeps its value. Two threads that ask at once may both work it out; they get the same one."""

    def __init__(self, work: Callable[[Any], Value]) -> None:
        self._work = work

    def __get__(self, owner: Lazy, kind: type | None = None) -> Value:
        if owner is None:
            return self
        return vars(owner).setdefault(self._work.__name__, self._work(owner))
