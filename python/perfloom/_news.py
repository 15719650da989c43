"""Passes on what the library told its callbacks during a call."""

from __future__ import annotations

import sys
import warnings
from types import FrameType

from . import _core
from .errors import LossWarning, with_hint

_FIELDS = 5


def _callers_level() -> int:
    level = 1
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return level


def tell(news: bytes) -> list[list[str]]:
    """Warns of each loss once, logs the notes, and returns every item. An item's first field is its kind."""
    fields = news.decode(errors="surrogateescape").split("\0")
    items = [fields[i : i + _FIELDS] for i in range(0, len(fields) - 1, _FIELDS)]
    for kind, message, hint in dict.fromkeys(tuple(item[:3]) for item in items):
        if kind in ("warning", "failure"):
            warnings.warn(with_hint(message, hint), LossWarning, stacklevel=_callers_level())
        elif kind == "note":
            import logging

            logging.getLogger(__package__).info("%s", message)
    return items


class Listener:
    """Stands around calls of the library. Afterwards `items` has their news."""

    def __init__(self, *handles: _core.Handle) -> None:
        self._handles = handles
        self.items: list[list[str]] = []

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, *_: object) -> None:
        news = b"".join(map(_core.news, self._handles))
        self.items = tell(news) if news else []

    def of_kind(self, kind: str) -> list[list[str]]:
        return [item[1:] for item in self.items if item[0] == kind]
