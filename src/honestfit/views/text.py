"""Users' text, made safe to show and measured as it will appear."""

import re
import unicodedata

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
    """Like `plain_text`, with line feeds spelled out too, so a name cannot forge a line."""
    return plain_text(text).replace("\n", "\\n")


def width(text: str) -> int:
    """The terminal cells that the text fills."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def head(text: str, cells: int) -> str:
    """The longest start of the text that fits in so many cells."""
    used = 0
    for index, character in enumerate(text):
        used += _cells(character)
        if used > cells:
            return text[:index]
    return text


def shorten(text: str, cells: int) -> str:
    """Cut out the middle, since long names tend to differ at their ends."""
    if width(text) <= cells:
        return text
    end = head(text[::-1], (cells - 1) // 3)[::-1]
    return head(text, cells - 1 - width(end)) + "…" + end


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
