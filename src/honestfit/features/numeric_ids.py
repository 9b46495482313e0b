"""Whole numbers that are codes, such as a user's id or a postcode, read as levels as well."""

import re
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import AnyInputs, Chunk
from honestfit.features.layout import Layout
from honestfit.features.rows import Rows
from honestfit.features.selection import names_subjects
from honestfit.features.survey import most_labels
from honestfit.state import State, StateDict, require

NAMED_LIKE_A_CODE = re.compile(
    r"(?i:(^|[\W_])(id|code|zip|zipcode|postcode|sku|type|category))$|[a-z](Id|ID|Code)$"
)
_FEW_VALUES = 8  # the prior's curves can follow each of so few, so they need no levels


@dataclass(frozen=True, eq=False)
class NumericIds:
    """The fitted step that appends a category for each of some numbers, which it also keeps."""

    values: dict[int, Floats]  # by row of `Inputs.numbers`: its sorted distinct values

    @classmethod
    def learn(cls, rows: Rows) -> "NumericIds":
        """Find the whole numbers that are named like codes, and repeat among many values."""
        names, most = rows.encoding.layout.number_names, most_labels(rows.memory)
        found = [
            row
            for row, name in enumerate(names)
            if (NAMED_LIKE_A_CODE.search(name) or names_subjects(name))
            and _repeats_many(rows.sample.numbers[row])
        ]
        if not found:
            return cls({})

        def distinct(chunk: Chunk) -> list[Floats]:
            return [np.unique(values[~np.isnan(values)]) for values in chunk.numbers[found]]

        def merge(earlier: list[Floats], later: list[Floats]) -> list[Floats]:
            return [np.union1d(a, b)[: most + 1] for a, b in zip(earlier, later, strict=True)]

        pairs = zip(found, rows.reduce(distinct, merge, "Listing codes"), strict=True)
        return cls({row: values for row, values in pairs if len(values) <= most})

    def __call__(self, inputs: AnyInputs) -> AnyInputs:
        codes = [inputs.codes]
        for row, values in self.values.items():
            position = np.searchsorted(values, inputs.numbers[row])
            known = values.take(position, mode="clip") == inputs.numbers[row]
            codes.append(np.where(known, position, -1))
        return replace(inputs, codes=np.vstack(codes))

    def layout(self, before: Layout) -> Layout:
        """Return the layout of what this step returns, given that of what it takes."""
        after = before
        for row, values in self.values.items():
            labels = tuple(f"{value:.0f}" for value in values.tolist())
            after = after.with_predictor(f"{before.number_names[row]} as a code", labels)
        return after

    def state(self) -> StateDict:
        numbers = [{"row": row, "values": values} for row, values in self.values.items()]
        return {"kind": "numeric_ids", "numbers": numbers}

    @classmethod
    def from_state(cls, state: State) -> "NumericIds":
        parts = state.parts("numbers")
        values = {part.integer("row"): part.floats("values", None) for part in parts}
        require(all((np.diff(own) > 0).all() for own in values.values()), "code")
        return cls(values)


def _repeats_many(values: Floats) -> bool:
    """Say whether the values are whole numbers, of which there are many and some repeat."""
    values = values[~np.isnan(values)]
    is_whole = np.array_equal(values, values.round())
    return is_whole and _FEW_VALUES < len(np.unique(values)) < len(values)
