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
from honestfit.tables.values.levels import caseless
from honestfit.tables.values.periods import are_days_without_years
from honestfit.tables.values.reading import Reading
from honestfit.tables.values.spellings import stray_spellings
from honestfit.tables.values.words import DATE_FORMS, DATE_ORDERS, MARKERS

_PADDED_FRACTION = re.compile(r"[0-9]+\.[0-9]*[1-9]0+")  # such as 1.10
# Cells that do not fit are labels, and not slips, from this count and this share of the column up.
_FEWEST_LABELS, _LEAST_LABEL_SHARE = 3, 0.05


def target_kind(evidence: Evidence) -> Kind:
    """Return "category" for a target with just two labels. Any other must hold numbers."""
    if _is_logical(evidence) or (evidence.all_fit("either") and "declared" not in evidence.traits):
        return "number"
    labels = set(map(caseless, evidence.spellings or ()))
    return "category" if 2 in (len(labels), len(labels - MARKERS)) else "number"


def _is_logical(evidence: Evidence) -> bool:
    return evidence.all_fit("truth") and "boolean" in evidence.traits


class ColumnDecision(Notation):
    """Decides one column's kind and reading, and raises InputError rather than guess."""

    def make(self, wanted: Kind | None) -> tuple[Column, Reading]:
        """Return the column and its reading, as the `wanted` kind if the job asks for one."""
        self._check_cells()
        evidence = self.evidence
        kind = wanted or ("category" if "declared" in evidence.traits else self._natural_kind())
        read = {
            "number": self.number_reading,
            "date": self.date_reading,
            "category": self._label_reading,
        }
        reading = read[kind]()
        # NaN needs no note, and some parsers never show it as text.
        markers = sorted(word for word in evidence.markers if word.lower().strip("-") != "nan")
        if reading.form != "text" and markers:
            self.notes.append(f"{some_of(markers)} read as missing")
        name, note = self.name, "; ".join(self.notes)
        column = Column(name, kind, is_unnamed(name), note, evidence.order, _is_logical(evidence))
        return replace(column, choices=self.choices), reading

    def _check_cells(self) -> None:
        """Refuse cells that no kind of column can hold."""
        if cell := self.evidence.traits.get("unreadable"):
            raise InputError(
                f"Column {self.name!r} holds {cell.text} values, not numbers, dates or text. "
                f"Leave it out with {self.flag('--drop')}."
            )
        if cell := self.evidence.traits.get("too long"):
            raise InputError(
                f"Column {self.name!r} has a cell of over {limits.MAX_CELL_BYTES:,} bytes in "
                f"{self.context.locate(cell)}. Look for an unclosed quote, or leave the column "
                f"out with {self.flag('--drop')}."
            )

    def _natural_kind(self) -> Kind:
        """Return the kind that the cells suggest.

        A column in which half the cells or more are numbers or dates is refused if the others are
        not. If a fifth or more are, it is a category, with a note on why.
        """
        evidence = self.evidence
        if not evidence.filled:
            return "category" if len(evidence.markers) > 1 else "number"
        if evidence.all_fit("either") or _is_logical(evidence):
            return "number"
        if are_days_without_years(evidence.spellings or ()):
            return "category"
        form = max(("either", *DATE_FORMS, "clock"), key=lambda form: evidence.fits[form])
        strays = evidence.filled - evidence.fits[form]
        if not strays:
            return "number" if form == "clock" else "date"
        if (
            2 * strays <= evidence.filled
            and not self._are_codes(form)
            and not is_unnamed(self.name)
        ):
            raise self.stray_error(
                form, f", or {self.flag('--categorical')} or {self.flag('--drop')}"
            )
        if 5 * evidence.fits[form] >= evidence.filled:
            self.notes.append(f"read as categories because of {self.quote(evidence.misfits[form])}")
        return "category"

    def _are_codes(self, form: str) -> bool:
        """Say whether cells that mostly fit `form` are labels, and not values with some slips."""
        evidence = self.evidence
        strays = evidence.filled - evidence.fits[form]
        periods = form == "two years" or (form in DATE_ORDERS and "period" in evidence.traits)
        if periods or (form == "clock" and "over a day" in evidence.traits):
            # 12/2020 beside 13/2020 is no month, and 60:40 beside 30:70 is no duration.
            return strays >= _FEWEST_LABELS and any(map(str.isdigit, evidence.misfits[form].text))
        # A few small whole numbers beside a common word, as in 0, 1, 2, "3+".
        small = form == "either" and "measured" not in evidence.traits
        return small and strays >= max(_FEWEST_LABELS, _LEAST_LABEL_SHARE * evidence.filled)

    def _label_reading(self) -> Reading:
        """Return the reading of a category, in which codes stand for training's value labels."""
        learned, numbers = self.learned, self._labels_are_numbers()
        merges = dict(learned.merges) if numbers else {**learned.merges, **self._merges()}
        self.choices = Choices(verbatim=not numbers and self.evidence.filled > 0, merges=merges)
        if learned.value_labels:
            if numbers and "declared" not in self.evidence.traits:
                return Reading(".", merges=learned.value_labels)
            # Beside other text, a label that looks like another label's code stands for itself.
            taken = set(learned.levels)
            merges = merges | {k: v for k, v in learned.value_labels.items() if k not in taken}
        return Reading("." if numbers and not learned.verbatim else "text", merges=merges)

    def _labels_are_numbers(self) -> bool:
        """Say whether to label by value, so that 1 and 1.0 are one level.

        Not so where 1.1 and 1.10 both occur, or did perhaps in training: those are codes.
        """
        evidence, spellings = self.evidence, self.evidence.spellings or ()
        padded = [text.rstrip("0") for text in spellings if _PADDED_FRACTION.fullmatch(text)]
        if any(self.context.keep_spellings or text in spellings for text in padded):
            return False
        decorations = ("percent", "brackets", "currency", "grouped .")
        plain = not any(trait.startswith(decorations) for trait in evidence.traits)
        return evidence.filled > 0 and evidence.all_fit(".") and plain

    def _merges(self) -> dict[str, str]:
        """Return the usual spelling of each stray one, and note what is merged or kept apart."""
        if self.options.exact_labels or self.context.keep_spellings or not self.evidence.spellings:
            return {}
        merges, apart = stray_spellings(self.evidence.spellings)
        if merges:
            pairs = some_of([f"{stray!r} as {usual!r}" for stray, usual in merges.items()], 3)
            self.notes.append(f"read {pairs} (--exact-labels keeps them apart)")
        if apart:
            groups = some_of(["/".join(group) for group in apart], 3)
            self.notes.append(f"{groups} differ only in case, which may matter, and stay apart")
        return merges
