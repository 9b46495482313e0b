"""Deciding from the evidence whether a column holds numbers, dates or categories."""

import re
from dataclasses import replace

from honestfit.errors import InputError
from honestfit.tables import limits
from honestfit.tables.choices import Choices
from honestfit.tables.columns import Column, Kind
from honestfit.tables.inference.evidence import Evidence
from honestfit.tables.inference.notation import Notation
from honestfit.tables.names import is_unnamed, some_of
from honestfit.tables.values.levels import caseless, stray_spellings
from honestfit.tables.values.periods import are_days_without_years
from honestfit.tables.values.reading import Reading
from honestfit.tables.values.words import DATE_FORMS, DATE_ORDERS, MARKERS

_PADDED_FRACTION = re.compile(r"[0-9]+\.[0-9]*[1-9]0+")


def target_kind(seen: Evidence) -> Kind:
    """A target is a category if it has just two labels, and must otherwise hold numbers."""
    if _is_logical(seen) or (seen.all_fit("either") and "declared" not in seen.signs):
        return "number"
    labels = set(map(caseless, seen.spellings or ()))
    return "category" if 2 in (len(labels), len(labels - MARKERS)) else "number"


def _is_logical(seen: Evidence) -> bool:
    return seen.all_fit("truth") and "boolean" in seen.signs


class Decision(Notation):
    """One column's kind and reading. Raises InputError rather than guess."""

    def make(self, wanted: Kind | None) -> tuple[Column, Reading]:
        self._check_cells()
        seen = self.seen
        kind = wanted or ("category" if "declared" in seen.signs else self._natural_kind())
        read = {"number": self.of_numbers, "date": self.of_dates, "category": self._of_labels}
        reading = read[kind]()
        # NaN needs no note, and some parsers never show it as text.
        markers = sorted(word for word in seen.markers if word.lower().strip("-") != "nan")
        if reading.form != "text" and markers:
            self.notes.append(f"{some_of(markers)} read as missing")
        name, note = self.name, "; ".join(self.notes)
        column = Column(name, kind, is_unnamed(name), note, seen.order, _is_logical(seen))
        return replace(column, choices=self.choices), reading

    def _check_cells(self) -> None:
        if cell := self.seen.signs.get("unreadable"):
            raise InputError(
                f"Column {self.name!r} holds {cell.text} values, not numbers, dates or text. "
                f"Leave it out with {self.flag('--drop')}."
            )
        if cell := self.seen.signs.get("too long"):
            raise InputError(
                f"Column {self.name!r} has a cell of over {limits.MAX_CELL_BYTES:,} bytes in "
                f"{self.context.locate(cell)}. Look for an unclosed quote, or leave the column "
                f"out with {self.flag('--drop')}."
            )

    def _natural_kind(self) -> Kind:
        seen = self.seen
        if not seen.filled:
            return "category" if len(seen.markers) > 1 else "number"
        if seen.all_fit("either") or _is_logical(seen):
            return "number"
        if are_days_without_years(seen.spellings or ()):
            return "category"
        form = max(("either", *DATE_FORMS, "clock"), key=lambda form: seen.fits[form])
        strays = seen.filled - seen.fits[form]
        if not strays:
            return "number" if form == "clock" else "date"
        if 2 * strays <= seen.filled and not self._are_codes(form) and not is_unnamed(self.name):
            raise self.stray(form, f", or {self.flag('--categorical')} or {self.flag('--drop')}")
        if 5 * seen.fits[form] >= seen.filled:
            self.notes.append(f"read as categories because of {self.show(seen.misfits[form])}")
        return "category"

    def _are_codes(self, form: str) -> bool:
        """Say whether cells that mostly fit `form` are labels, and not values with some slips."""
        seen = self.seen
        strays = seen.filled - seen.fits[form]
        periods = form == "two years" or (form in DATE_ORDERS and "period" in seen.signs)
        if periods or (form == "clock" and "over a day" in seen.signs):
            # 12/2020 beside 13/2020 is no month, and 60:40 beside 30:70 is no duration.
            return strays >= 3 and any(map(str.isdigit, seen.misfits[form].text))
        # A few small whole numbers beside a common word, as in 0, 1, 2, "3+".
        small = form == "either" and "measured" not in seen.signs
        return small and strays >= max(3, 0.05 * seen.filled)

    def _of_labels(self) -> Reading:
        """Return the reading of a category, in which codes stand for training's value labels."""
        learned, numbers = self.learned, self._labels_are_numbers()
        merges = dict(learned.merges) if numbers else {**learned.merges, **self._merges()}
        self.choices = Choices(verbatim=not numbers and self.seen.filled > 0, merges=merges)
        if learned.value_labels:
            if numbers and "declared" not in self.seen.signs:
                return Reading(".", merges=learned.value_labels)
            # Beside other text, a label that looks like another label's code stands for itself.
            taken = set(learned.levels)
            merges = merges | {k: v for k, v in learned.value_labels.items() if k not in taken}
        return Reading("." if numbers and not learned.verbatim else "text", merges=merges)

    def _labels_are_numbers(self) -> bool:
        """Say whether to label by value, so that 1 and 1.0 are one level.

        Not so where 1.1 and 1.10 both occur, or did perhaps in training: those are codes.
        """
        seen, spellings = self.seen, self.seen.spellings or ()
        padded = [text.rstrip("0") for text in spellings if _PADDED_FRACTION.fullmatch(text)]
        if any(self.context.replaying or text in spellings for text in padded):
            return False
        dressed = ("percent", "brackets", "currency", "grouped .")
        plain = not any(trait.startswith(dressed) for trait in seen.signs)
        return seen.filled > 0 and seen.all_fit(".") and plain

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
