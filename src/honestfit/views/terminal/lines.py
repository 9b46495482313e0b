"""Wrapping, padding and colouring by terminal cells."""

import re

from honestfit.views.text import head, width

WIDTH = 80
BOLD, RED, YELLOW, GREEN = "1", "1;31", "33", "1;32"

# A space that is not inside a rung's formula or between an option and its placeholder.
_BREAK = re.compile(r"(?<![ (]y)(?<![ (]y ~) (?!COL\b|FILE\b)")


def wrap(text: str, cells: int) -> list[str]:
    lines = [""]
    for word in _BREAK.split(text):
        if lines[-1] and width(lines[-1]) + 1 + width(word) <= cells:
            lines[-1] += " " + word
            continue
        if not lines[-1]:
            lines.pop()
        while width(word) > cells:
            lines.append(head(word, cells))
            word = word[len(lines[-1]) :]
        lines.append(word)
    return lines


def pad(text: str, cells: int, right: bool) -> str:
    space = " " * (cells - width(text))
    return space + text if right else text + space


def paint(text: str, code: str | None) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if code else text
