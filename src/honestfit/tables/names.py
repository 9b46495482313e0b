"""Column names: giving them, and finding the one that a user means."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from honestfit.errors import InputError
from honestfit.phrases import listed

_MADE_UP = re.compile(r"Unnamed: \d+|__index_level_\d+__|unnamed_\d+")


def normalised(name: str) -> str:
    """Return a name without its case, its extra spaces and its Unicode variations."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def matching(names: Collection[str], typed: str) -> list[str]:
    """Return the name that is exactly `typed`, or else all that equal it once normalised."""
    if typed in names:
        return [typed]
    wanted = normalised(str(typed))
    return [name for name in names if normalised(name) == wanted]


def resolve(names: Iterable[str], typed: Iterable[str]) -> dict[str, str]:
    """Map each column's name to how it was typed, for the typed names that mean one column."""
    known = dict.fromkeys(names)
    return {found[0]: name for name in typed if len(found := matching(known, name)) == 1}


def is_unnamed(name: str) -> bool:
    """Say whether the name was made up for a blank header cell, by us or by pandas."""
    return _MADE_UP.fullmatch(name) is not None


def usable_names(header: Sequence[str], table: str, rename_duplicates: bool) -> list[str]:
    """Return distinct names, with blank ones filled in."""
    written = set(header)
    positions: dict[str, int] = {}
    for position, cell in enumerate(header, 1):
        name = first = cell if cell.strip() else f"unnamed_{position}"
        if cell in positions and not rename_duplicates:
            raise InputError(
                f"Columns {positions[cell]} and {position} of {table} are both called {cell!r}. "
                f"Rename one, or add --rename-duplicates to call the second {cell + '_2'!r}."
            )
        copy = 1
        while name in positions or (name != cell and name in written):
            copy += 1
            name = f"{first}_{copy}"
        positions[name] = position
    return list(positions)


def some_of(names: Sequence[str], most: int = 12) -> str:
    """List text from the table for a message, however long or many the entries are."""
    return listed([shortened(name) for name in names], most)


def shortened(text: str) -> str:
    """Cut text from a table to a length that a message can quote."""
    return text if len(text) <= 60 else text[:57] + "..."


def not_found(names: Sequence[str], typed: str, table: str, option: str) -> InputError:
    """Return the error for a name, given with the flag `option`, that fits no column or several."""

    if found := matching(names, typed):
        choices = " or ".join(map(repr, found))
        return InputError(f"{typed!r} ({option}) could be {choices} in {table}. Type one exactly.")
    by_normalised = {normalised(name): name for name in names}
    close = get_close_matches(normalised(str(typed)), by_normalised, n=1)
    hint = f" Did you mean {by_normalised[close[0]]!r}?" if close else ""
    return InputError(
        f"{table} has no column {typed!r} ({option}).{hint} Its columns are {some_of(names)}."
    )
