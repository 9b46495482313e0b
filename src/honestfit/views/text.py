"""Users' text, made safe to show and measured as it will appear."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells

# Control codes drive terminals, direction overrides reorder what follows them, and lone
# surrogates (from undecodable file names) cannot be encoded.
_UNSAFE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# A space that is not inside a rung's formula or between an option and its placeholder.
_BREAK = re.compile(r"(?<![ (]y)(?<![ (]y ~) (?!COL\b|FILE\b)")


def plain_text(text: str) -> str:
    """Spell out control characters as escapes such as `\\x1b`. Line feeds stay."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], text)


def one_line(text: str) -> str:
    """Do as `plain_text` does, and spell out line feeds too, so a name cannot forge a line."""
    return plain_text(text).replace("\n", "\\n")


def shorten(text: str, width: int) -> str:
    """Cut out the middle of a text that is wider than `width`, since names differ at their ends."""
    if cell_len(text) <= width:
        return text
    end = _whole_words(text[::-1], (width - 1) // 3)[::-1]
    return _whole_words(text, width - 1 - cell_len(end)) + "…" + end


def shorten_apart(texts: Sequence[str], width: int) -> list[str]:
    """Shorten each text, keeping the place where it differs from any that would look the same."""
    short = [shorten(text, width) for text in texts]
    return [
        _around_difference(text, {t for t, s in zip(texts, short, strict=True) if s == own}, width)
        for text, own in zip(texts, short, strict=True)
    ]


def _around_difference(text: str, alike: set[str], width: int) -> str:
    shared = max((_shared_start(text, other) for other in alike - {text}), default=0)
    if not shared or cell_len(text) <= width:
        return shorten(text, width)
    head = _whole_words(text, width // 4)
    start = max(shared - width // 4, len(head))
    if (space := text.find(" ", start, shared)) >= 0:
        start = space + 1
    kept = _whole_words(text[start:], width - cell_len(head) - 2)
    return f"{head}…{kept}{'' if text[start:] == kept else '…'}"


def _whole_words(text: str, width: int) -> str:
    """Return the start of a text, cut at a space if that loses less than a third of the room."""
    start, *rest = chop_cells(text, max(width, 2)) or [""]
    words = start[: start.rfind(" ") + 1]
    return words if rest and 3 * len(words) > 2 * len(start) else start


def _shared_start(text: str, other: str) -> int:
    """Return how many characters two texts have in common at their start."""
    same = [mine == theirs for mine, theirs in zip(text, other, strict=False)]
    return [*same, False].index(False)


def wrap(text: str, width: int) -> list[str]:
    """Break a text into lines, but not inside a rung's formula or an option, as rich would."""
    lines = [""]
    for word in _BREAK.split(text):
        if lines[-1] and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += " " + word
            continue
        if not lines[-1]:
            lines.pop()
        lines += chop_cells(word, width) or [""]
    return lines
