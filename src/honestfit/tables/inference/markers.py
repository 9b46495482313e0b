"""The values of --na, each of which applies to every column or, as COL=VALUE, to one."""

from collections.abc import Sequence

from honestfit.tables.names import matching, not_found
from honestfit.tables.values.reading import Missing


def missing_by_column(
    markers: Sequence[str], names: Sequence[str], table: str, must_match: bool
) -> dict[str, Missing]:
    """Return the values that mean a gap in each column.

    With `must_match`, a marker such as agee=-1 is refused if no column has that name.
    """
    everywhere: list[str] = []
    own: dict[str, list[str]] = {}
    for marker in markers:
        if found := _column_and_value(marker, names):
            own.setdefault(found[0], []).append(found[1])
        elif must_match and "=" in marker and marker[0].isalpha():
            raise not_found(names, marker.rpartition("=")[0], table, "--na")
        else:
            everywhere.append(marker)
    by_column = dict.fromkeys(names, Missing.of(everywhere))
    return by_column | {name: Missing.of([*everywhere, *values]) for name, values in own.items()}


def _column_and_value(marker: str, names: Sequence[str]) -> tuple[str, str] | None:
    """Split at the equals sign that follows a column's name. Names and values may hold others."""
    for position, sign in enumerate(marker):
        if sign == "=" and len(found := matching(names, marker[:position])) == 1:
            return found[0], marker[position + 1 :].strip()
    return None
