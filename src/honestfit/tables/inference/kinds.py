"""Deciding from the evidence whether a column holds numbers, dates or categories."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.tables import limits
from honestfit.tables.columns import Column, Kind
from honestfit.tables.inference.evidence import Cell, Evidence
from honestfit.tables.names import is_unnamed, shortened, some_of
from honestfit.tables.parts import Convention
from honestfit.tables.values.dates import POSIX_CENTURY, century_of
from honestfit.tables.values.levels import stray_spellings
from honestfit.tables.values.periods import are_days_without_years
from honestfit.tables.values.reading import Missing, Reading
from honestfit.tables.values.words import DATE_FORMS, DATE_ORDERS, GROUPING

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_PADDED_FRACTION = re.compile(r"[0-9]+\.[0-9]*[1-9]0+")
_MARK_WORDS = {".": "point", ",": "comma"}
_NOUNS = {"either": "numbers", "clock": "times", **dict.fromkeys(DATE_FORMS, "dates")}


@dataclass(frozen=True, eq=False)
class Context:
    """What the whole table says about a column that is unclear by itself."""

    options: ReadOptions
    convention: Convention
    locate: Callable[[Cell], str]
    replaying: bool  # levels are matched against saved ones later, so spellings must be kept
    marks: frozenset[str]  # decimal marks that some column proves
    orders: frozenset[str]  # date orders that some column proves


def proven(columns: Iterable[Evidence], forms: Iterable[str]) -> frozenset[str]:
    """The forms among `forms` that are the only one to fit some column."""
    fitting = ([form for form in forms if column.all_fit(form)] for column in columns)
    return frozenset(found[0] for found in fitting if len(found) == 1)


class Decision:
    """One column's kind and reading. Raises InputError rather than guess."""

    def __init__(self, name: str, seen: Evidence, context: Context) -> None:
        self.name, self.seen, self.context = name, seen, context
        self.options = context.options
        self.notes: list[str] = []

    def make(self, wanted: Kind | None) -> tuple[Column, Reading]:
        signs = self.seen.signs
        if cell := signs.get("unreadable"):
            raise InputError(
                f"Column {self.name!r} holds {cell.text} values, not numbers, dates or text. "
                f"Leave it out with {self._flag('--drop')}."
            )
        if cell := signs.get("too long"):
            raise InputError(
                f"Column {self.name!r} has a cell of over {limits.MAX_CELL_BYTES:,} bytes in "
                f"{self.context.locate(cell)}. Look for an unclosed quote, or leave the column "
                f"out with {self._flag('--drop')}."
            )
        kind = wanted or ("category" if "declared" in signs else self._natural_kind())
        form = {"number": self._number, "date": self._date, "category": self._category}[kind]()
        merges = self._merges() if form == "text" else {}
        century_from = self._century(form)
        # NaN needs no note, and some parsers never show it as text.
        markers = sorted(word for word in self.seen.markers if word.lower().strip("-") != "nan")
        if form != "text" and markers:
            self.notes.append(f"{some_of(markers)} read as missing")
        note, logical = "; ".join(self.notes), self._is_logical
        column = Column(self.name, kind, is_unnamed(self.name), note, self.seen.order, logical)
        return column, Reading(form, Missing.of(self.options.missing_markers), merges, century_from)

    @property
    def _is_logical(self) -> bool:
        return self.seen.all_fit("truth") and "boolean" in self.seen.signs

    def _natural_kind(self) -> Kind:
        seen = self.seen
        if not seen.filled:
            return "category" if len(seen.markers) > 1 else "number"
        if seen.all_fit("either") or self._is_logical:
            return "number"
        if are_days_without_years(seen.spellings or ()):
            return "category"
        form = max(("either", *DATE_FORMS, "clock"), key=lambda form: seen.fits[form])
        strays = seen.filled - seen.fits[form]
        if not strays:
            return "number" if form == "clock" else "date"
        # A few small whole numbers beside a common word, as in 0, 1, 2, "3+", are levels.
        codes = form == "either" and "measured" not in seen.signs
        levels = codes and strays >= max(3, 0.05 * seen.filled)
        if form == "two years" or (form in DATE_ORDERS and "period" in seen.signs):
            # Some codes look like periods: 12/2020 beside 13/2020 is no month.
            levels = strays >= 3 and any(map(str.isdigit, seen.misfits[form].text))
        if 2 * strays <= seen.filled and not levels and not is_unnamed(self.name):
            raise self._stray(form, f", or {self._flag('--categorical')} or {self._flag('--drop')}")
        if 5 * seen.fits[form] >= seen.filled:
            self.notes.append(f"read as categories because of {self._show(seen.misfits[form])}")
        return "category"

    def _number(self) -> str:
        seen, signs = self.seen, self.seen.signs
        if not seen.all_fit("either"):
            if seen.all_fit("truth"):
                self.notes.append("true or yes read as 1, false or no as 0")
                return "truth"
            if seen.all_fit("clock"):
                self.notes.append("times read as hours")
                return "stopwatch" if "minutes" in signs and "hours" in signs else "clock"
            raise self._stray("either")
        units = [trait for trait in signs if trait == "percent" or trait.startswith("currency")]
        clash = sorted(signs[trait] for trait in (*units, "plain") if trait in signs)
        if len(units) > 1 or (units == ["percent"] and len(clash) > 1):
            raise InputError(
                f"Column {self.name!r} mixes units: {self._show(clash[0])} and "
                f"{self._show(clash[-1])}. Write them in one unit, or add {self._flag('--drop')}."
            )
        mark = self._decimal_mark()
        said = {
            "percent": "percentages read as fractions (5% is 0.05)",
            "brackets": "(5) or 5- read as -5",
            "duration": "durations read as days",
            f"grouped {mark}": "thousands separators removed",
        }
        self.notes += [said[trait] for trait in said if trait in signs]
        self.notes += [f"{unit} removed" for unit in units if unit != "percent"]
        return mark

    def _decimal_mark(self) -> str:
        seen, context = self.seen, self.context
        fitting = [mark for mark in GROUPING if seen.all_fit(mark)]
        unsure = [mark for mark in GROUPING if f"unsure {mark}" in seen.signs]
        if self.options.decimal:
            # A format that stores numbers as numbers has no decimal mark to contradict.
            if self.options.decimal in fitting:
                return self.options.decimal
            if context.convention != "point" or not fitting:
                raise self._stray(self.options.decimal, ", or change --decimal")
        if not fitting:
            raise InputError(
                f"Column {self.name!r} mixes decimal commas and points: "
                f"{self._show(seen.misfits['.'])} and {self._show(seen.misfits[','])}. "
                "Write them all one way."
            )
        if len(fitting) == 1 or not unsure:
            return fitting[0]
        example = seen.signs[f"unsure {unsure[0]}"]
        if context.convention == "point" and unsure == ["."]:
            return "."
        if len(context.marks) == 1:
            (mark,) = context.marks
        elif context.convention == "comma-separated" and len(unsure) == 1:
            mark = "."
        elif context.convention == "tabbed" and unsure == ["."]:
            mark = "."
            self.notes.append(f"{example.text} read as a decimal (--decimal , for thousands)")
        else:
            raise InputError(
                f"Column {self.name!r} has {self._show(example)}, where the "
                f"{_MARK_WORDS[unsure[0]]} could mark decimals or thousands. "
                "Name the decimal mark with --decimal . or --decimal ,"
            )
        if mark not in unsure:
            self.notes.append(f"{example.text} read as thousands (or add --decimal {unsure[0]})")
        elif mark == ",":
            self.notes.append(f"{example.text} read as a decimal, as in the other columns")
        return mark

    def _date(self) -> str:
        seen, asked = self.seen, self.options.date_order
        fitting = [order for order in DATE_ORDERS if seen.all_fit(order)]
        # By itself, 2010-11 is a month.
        if seen.all_fit("two years") and (not fitting or len(seen.spellings or ()) > 2):
            self.notes.append("pairs of years read as the first year")
            return "two years"
        if asked and asked not in fitting:
            raise self._stray(asked, ", or change --date-order")
        if not fitting:
            raise self._stray(max(DATE_ORDERS, key=lambda order: seen.fits[order]))
        order: str = asked or fitting[0]
        rivals = [other for other in fitting[1:] if f"maybe {other}" in seen.signs]
        if rivals and not asked:
            choices = [order, *rivals]
            elsewhere = self.context.orders.intersection(choices)
            if len(elsewhere) != 1:
                raise InputError(
                    f"Column {self.name!r} has {self._show(seen.signs[f'maybe {rivals[0]}'])}, "
                    f"which could be {' or '.join(_ORDER_WORDS[other] for other in choices)}. "
                    f"Add {' or '.join(f'--date-order {other}' for other in choices)}."
                )
            (order,) = elsewhere
        if "ordered" in seen.signs:
            self.notes.append(f"dates read {_ORDER_WORDS[order]}")
        if period := seen.signs.get("period"):
            self.notes.append(f"periods such as {period.text} read as their first days")
        return order

    def _century(self, form: str) -> int:
        """Return the earliest year that two digits stand for."""
        years = {year for order, year in self.seen.short_years if order == form}
        if not years:
            return self.options.century_from or POSIX_CENTURY
        start = self.options.century_from or century_of(years)
        full = sorted(start + (year - start) % 100 for year in years)
        self.notes.append(f"two-digit years read as {full[0]} to {full[-1]} (--century-from)")
        return start

    def _category(self) -> str:
        """Plain numbers are labelled by value, so that 1 and 1.0 are one level.

        Not so where 1.1 and 1.10 both occur, or did perhaps in training: those are codes.
        """
        seen, spellings = self.seen, self.seen.spellings or ()
        padded = [text.rstrip("0") for text in spellings if _PADDED_FRACTION.fullmatch(text)]
        if any(self.context.replaying or text in spellings for text in padded):
            return "text"
        dressed = ("percent", "brackets", "currency", "grouped .")
        plain = not any(trait.startswith(dressed) for trait in seen.signs)
        return "." if seen.filled and seen.all_fit(".") and plain else "text"

    def _merges(self) -> dict[str, str]:
        if self.options.exact_labels or self.context.replaying or not self.seen.spellings:
            return {}
        merges, apart = stray_spellings(self.seen.spellings)
        if merges:
            pairs = some_of([f"{stray!r} as {usual!r}" for stray, usual in merges.items()], 3)
            self.notes.append(f"read {pairs} (--exact-labels keeps them apart)")
        if apart:
            groups = some_of(["/".join(group) for group in apart], 3)
            self.notes.append(f"{groups} differ only in case, which may matter, and stay apart")
        return merges

    def _stray(self, form: str, other_remedies: str = "") -> InputError:
        seen = self.seen
        cell, strays = seen.misfits[form], seen.filled - seen.fits[form]
        noun = _NOUNS.get(form) or f"numbers with a decimal {_MARK_WORDS[form]}"
        found = f"Column {self.name!r} should hold {noun}, but has {self._show(cell)}"
        if strays == seen.filled > 1 and not other_remedies:
            return InputError(f"{found}, and no {noun} at all. Choose another column or recode it.")
        count = f" ({strays:,} such cells in all)" if strays > 1 else ""
        return InputError(
            f"{found}{count}. Correct it, or add --na {shortened(cell.text)!r} to read it as "
            f"missing{other_remedies}."
        )

    def _show(self, cell: Cell) -> str:
        return f"{shortened(cell.text)!r} in {self.context.locate(cell)}"

    def _flag(self, option: str) -> str:
        return f"{option} {self.name if self.name.isidentifier() else repr(self.name)}"
