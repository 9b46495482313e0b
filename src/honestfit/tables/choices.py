"""What a training column showed about how its cells are written, kept for reading new rows.

A few new rows seldom settle what 1,500 or 03/04/2026 means, though the training rows did.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from honestfit.state import State, StateDict
from honestfit.tables.values.words import DATE_FORMS, GROUPING

TIME_FORMS = ("clock", "stopwatch", "days")  # the first two are text, and are read as hours


@dataclass(frozen=True, eq=False)
class Choices:
    """One column's reading choices. None stands for a choice that training did not settle."""

    decimal: str | None = None  # the decimal mark
    grouped: bool = False  # its numbers had thousands separators
    convention: str | None = None  # the `Convention` of the training file
    date_form: str | None = None  # one of `DATE_FORMS`
    century_from: int | None = None  # the earliest year that two digits stand for
    time_form: str | None = None  # one of `TIME_FORMS`
    verbatim: bool = False  # its labels are text, even those that look like numbers
    merges: Mapping[str, str] = field(default_factory=dict)  # stray spelling -> usual spelling
    value_labels: Mapping[str, str] = field(default_factory=dict)  # code -> label
    levels: tuple[str, ...] = ()  # saved with the model's layout, and not here

    def state(self) -> StateDict:
        return {
            "decimal": self.decimal,
            "grouped": self.grouped,
            "convention": self.convention,
            "date_form": self.date_form,
            "century_from": self.century_from,
            "time_form": self.time_form,
            "verbatim": self.verbatim,
            "merges": _mapping_state(self.merges),
            "value_labels": _mapping_state(self.value_labels),
        }

    @classmethod
    def from_state(cls, state: State) -> "Choices":
        has_century = state.has("century_from")
        return cls(
            decimal=state.text("decimal", GROUPING) if state.has("decimal") else None,
            grouped=state.flag("grouped"),
            convention=state.text("convention") if state.has("convention") else None,
            date_form=state.text("date_form", DATE_FORMS) if state.has("date_form") else None,
            century_from=state.integer("century_from", 0, 10_000) if has_century else None,
            time_form=state.text("time_form", TIME_FORMS) if state.has("time_form") else None,
            verbatim=state.flag("verbatim"),
            merges=_mapping(state.part("merges")),
            value_labels=_mapping(state.part("value_labels")),
        )


NO_CHOICES = Choices()


def _mapping_state(mapping: Mapping[str, str]) -> StateDict:
    return {"from": list(mapping), "to": list(mapping.values())}


def _mapping(state: State) -> dict[str, str]:
    return dict(zip(state.texts("from"), state.texts("to"), strict=True))
