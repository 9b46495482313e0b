"""Padding and colouring by terminal cells."""

from honestfit.views.text import width

WIDTH = 80
BOLD, RED, YELLOW, GREEN = "1", "1;31", "33", "1;32"


def pad(text: str, cells: int, right: bool) -> str:
    space = " " * (cells - width(text))
    return space + text if right else text + space


def paint(text: str, code: str | None) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if code else text
