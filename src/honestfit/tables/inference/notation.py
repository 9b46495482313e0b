"""Deciding how a column writes its numbers, times and dates.

Evidence counts in this order: the user's option, the column's own cells, the training rows, the
table's other columns, and the file's format. A column that is still unclear is refused.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.tables.choices import Choices
from honestfit.tables.inference.evidence import Evidence, Example
from honestfit.tables.names import shortened
from honestfit.tables.parts import Convention
from honestfit.tables.values.dates import POSIX_CENTURY, century_of
from honestfit.tables.values.reading import Reading
from honestfit.tables.values.words import DATE_FORMS, DATE_ORDERS, GROUPING

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MARK_WORDS = {".": "point", ",": "comma"}
_TYPED = ("point", "sheet")  # the conventions of formats that store numbers as numbers
_NOUNS = {"either": "numbers", "clock": "times", **dict.fromkeys(DATE_FORMS, "dates")}


@dataclass(frozen=True, eq=False)
class Context:
    """What the whole table says about a column that is unclear by itself."""

    options: ReadOptions
    convention: Convention
    locate: Callable[[Example], str]
    is_near_end: Callable[[Example], bool]  # whether a cell could be part of a file's footnote
    keep_spellings: bool  # labels will be matched to those of another table
    marks: frozenset[str]  # decimal marks that some column proves
    orders: frozenset[str]  # date orders that some column proves


def proven_forms(
    columns: Mapping[str, Evidence], forms: Collection[str], learned: Mapping[str, str | None]
) -> frozenset[str]:
    """Return those of `forms` that are the only one to fit some column.

    Where training settled a form, a column counts only if it has changed to another, since that
    is what shows new rows to be written differently.
    """
    if any(learned.values()):
        columns = {name: evidence for name, evidence in columns.items() if learned.get(name)}
    found = set()
    for name, evidence in columns.items():
        form = _only(filter(evidence.all_fit, forms))
        if form and form != learned.get(name):
            found.add(form)
    return frozenset(found)


class Notation:
    """Decides one column's notation, and collects notes and choices on the way."""

    def __init__(self, name: str, evidence: Evidence, context: Context, learned: Choices) -> None:
        self.name, self.evidence, self.context, self.learned = name, evidence, context, learned
        self.options = context.options
        self.notes: list[str] = []
        self.choices = Choices()

    def number_reading(self) -> Reading:
        """Return the reading of a column that must give numbers."""
        evidence, traits = self.evidence, self.evidence.traits
        if "duration" in traits or (evidence.all_fit("clock") and not evidence.all_fit("either")):
            return self._time_reading()
        if not evidence.all_fit("either"):
            if not evidence.all_fit("truth"):
                raise self.stray_error("either")
            self.notes.append("true or yes read as 1, false or no as 0")
            return Reading("truth")
        units = [trait for trait in traits if trait == "percent" or trait.startswith("currency")]
        clash = sorted(traits[trait] for trait in (*units, "plain") if trait in traits)
        if len(units) > 1 or (units == ["percent"] and len(clash) > 1):
            raise InputError(
                f"Column {self.name!r} mixes units: {self.quote(clash[0])} and "
                f"{self.quote(clash[-1])}. Write them in one unit, or add {self.flag('--drop')}."
            )
        mark = self._decimal_mark()
        said = {
            "percent": "percentages read as fractions (5% is 0.05)",
            "brackets": "(5) or 5- read as -5",
            f"grouped {mark}": "thousands separators removed",
        }
        self.notes += [said[trait] for trait in said if trait in traits]
        self.notes += [f"{unit} removed" for unit in units if unit != "percent"]
        return Reading(mark or ".")

    def _time_reading(self) -> Reading:
        """Read times as hours and a duration type as days, unless training had the other unit."""
        traits, learned = self.evidence.traits, self.learned.time_form
        if "duration" in traits:
            self.choices = Choices(time_form="days")
            self.notes.append("durations read as days")
            return Reading(factor=24.0 if learned in ("clock", "stopwatch") else 1.0)
        looks_like_stopwatch = "minutes" in traits and "hours" in traits
        stopwatch = learned == "stopwatch" if learned else looks_like_stopwatch
        form = "stopwatch" if stopwatch else "clock"
        self.choices = Choices(time_form=form)
        self.notes.append("times read as hours")
        return Reading(form, factor=1 / 24 if learned == "days" else 1.0)

    def _decimal_mark(self) -> str | None:
        """Return the decimal mark, or None if nothing shows one and no cell depends on it."""
        evidence, context, asked = self.evidence, self.context, self.options.decimal
        fitting = [mark for mark in GROUPING if evidence.all_fit(mark)]
        ambiguous = [mark for mark in GROUPING if f"ambiguous {mark}" in evidence.traits]
        # A format that stores numbers as numbers has no decimal mark to contradict.
        if asked and asked not in fitting and (context.convention not in _TYPED or not fitting):
            raise self.stray_error(asked, ", or change --decimal")
        if not fitting:
            raise InputError(
                f"Column {self.name!r} mixes decimal commas and points: "
                f"{self.quote(evidence.misfits['.'])} and {self.quote(evidence.misfits[','])}. "
                "Write them all one way."
            )
        if len(fitting) == 1:
            mark: str | None = fitting[0]
        elif asked or not ambiguous:
            mark = asked or _only(context.marks)
        else:
            mark = self._ambiguous_mark(ambiguous)
        grouped = f"grouped {mark}" in evidence.traits
        self.choices = Choices(decimal=mark, grouped=grouped, convention=context.convention)
        return mark

    def _ambiguous_mark(self, ambiguous: list[str]) -> str:
        """Decide cells such as 1,234, each of which has one of the marks in `ambiguous`."""
        context, learned = self.context, self.learned
        example = self.evidence.traits[f"ambiguous {ambiguous[0]}"]
        if learned.decimal and not context.marks:
            # New rows in another format may have another mark, so thousands need a second reason.
            alike = learned.convention == context.convention and context.convention not in _TYPED
            if learned.decimal in ambiguous or learned.grouped or alike:
                return learned.decimal
        if not (mark := _only(context.marks)):
            if context.convention == "comma-separated":
                suggests_point = len(ambiguous) == 1
            else:
                suggests_point = context.convention in ("point", "tabbed") and ambiguous == ["."]
            if not suggests_point:
                raise InputError(
                    f"Column {self.name!r} has {self.quote(example)}, where the "
                    f"{_MARK_WORDS[ambiguous[0]]} could mark decimals or thousands. "
                    "Name the decimal mark with --decimal . or --decimal ,"
                )
            mark = "."
            if context.convention == "tabbed":
                self.notes.append(f"{example.text} read as a decimal (--decimal , for thousands)")
        if mark not in ambiguous:
            self.notes.append(f"{example.text} read as thousands (or add --decimal {ambiguous[0]})")
        elif mark == ",":
            self.notes.append(f"{example.text} read as a decimal, as in the other columns")
        return mark

    def date_reading(self) -> Reading:
        """Return the reading of a column that must give dates."""
        evidence = self.evidence
        fitting = [order for order in DATE_ORDERS if evidence.all_fit(order)]
        # By itself, 2010-11 is a month.
        seasons = self.learned.date_form == "two years" or len(evidence.spellings or ()) > 2
        if evidence.all_fit("two years") and (seasons or not fitting):
            self.notes.append("pairs of years read as the first year")
            self.choices = Choices(date_form="two years")
            return Reading("two years")
        order = self._date_order(fitting)
        if "ordered" in evidence.traits:
            self.notes.append(f"dates read {_ORDER_WORDS[order]}")
        if period := evidence.traits.get("period"):
            self.notes.append(f"periods such as {period.text} read as their first days")
        shown = "day and month" in evidence.traits or order == "ymd"
        self.choices = Choices(date_form=order if shown else self.options.date_order)
        return Reading(order, century_from=self._century(order))

    def _date_order(self, fitting: list[str]) -> str:
        """Choose among the orders that fit every cell, or refuse if two give different dates."""
        evidence, asked = self.evidence, self.options.date_order
        if asked and asked not in fitting:
            raise self.stray_error(asked, ", or change --date-order")
        if not fitting:
            raise self.stray_error(max(DATE_ORDERS, key=lambda order: evidence.fits[order]))
        if asked:
            return asked
        if self.learned.date_form in fitting and not self.context.orders.intersection(fitting):
            return str(self.learned.date_form)
        rivals = [other for other in fitting[1:] if f"maybe {other}" in evidence.traits]
        orders = [fitting[0], *rivals]
        if order := _only(self.context.orders.intersection(orders) if rivals else orders):
            return order
        raise InputError(
            f"Column {self.name!r} has {self.quote(evidence.traits[f'maybe {rivals[0]}'])}, "
            f"which could be {' or '.join(_ORDER_WORDS[other] for other in orders)}. "
            f"Add {' or '.join(f'--date-order {other}' for other in orders)}."
        )

    def _century(self, order: str) -> int:
        """Return the earliest year that two digits stand for."""
        years = {year for form, year in self.evidence.short_years if form == order}
        start = self.options.century_from or self.learned.century_from
        if years:
            start = start or century_of(years)
            full = sorted(start + (year - start) % 100 for year in years)
            self.notes.append(f"two-digit years read as {full[0]} to {full[-1]} (--century-from)")
        self.choices = replace(self.choices, century_from=start)
        return start or POSIX_CENTURY

    def stray_error(self, form: str, other_remedies: str = "") -> InputError:
        """Return the error for a column in which some cells do not fit `form`."""
        evidence = self.evidence
        cell, strays = evidence.misfits[form], evidence.filled - evidence.fits[form]
        noun = _NOUNS.get(form) or f"numbers with a decimal {_MARK_WORDS[form]}"
        found = f"Column {self.name!r} should hold {noun}, but has {self.quote(cell)}"
        if cell.text == self.name:
            return InputError(
                f"{found}, where the header seems to be repeated. Remove that row, or give the "
                "files that were joined as a folder."
            )
        if strays == evidence.filled > 1 and not other_remedies:
            return InputError(
                f"{found}, and no {noun} at all. Choose another column, or recode it if its values "
                "have a natural order."
            )
        count = f" ({strays:,} such cells in all)" if strays > 1 else ""
        if self.context.is_near_end(cell):
            other_remedies += ". If notes follow the table, add --skip-footer N"
        return InputError(
            f"{found}{count}. Correct it, or add --na {shortened(cell.text)!r} to read it as "
            f"missing{other_remedies}."
        )

    def quote(self, cell: Example) -> str:
        """Return a cell's text and its place, for a message."""
        return f"{shortened(cell.text)!r} in {self.context.locate(cell)}"

    def flag(self, option: str) -> str:
        """Return an option applied to this column, as the user would type it."""
        return f"{option} {self.name if self.name.isidentifier() else repr(self.name)}"


def _only(forms: Iterable[str]) -> str | None:
    """Return the form, if there is exactly one."""
    found = list(forms)
    return found[0] if len(found) == 1 else None
