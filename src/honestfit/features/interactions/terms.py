"""A rung's coefficients as R would report them: in the user's units, by treatment contrasts."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from honestfit.arrays import Floats
from honestfit.features.interactions.design import Design
from honestfit.features.layout import GAP_LEVEL, Layout

INTERCEPT = "(Intercept)"


def level_name(level: str) -> str:
    return "(missing)" if level == GAP_LEVEL else level


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number any repeated name, as when level "1" of column x meets a column called x1."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} [{seen[name]}]")
    return distinct


def in_user_units(design: Design, values: Floats) -> tuple[list[str], Floats]:
    """Re-express each column of `values`, whose rows are the intercept and the design's columns.

    Every code is an affine function of the user's number or dummies. Substituting it rescales
    the terms that hold the predictor, and moves the offset to the same terms without it.
    """
    terms = [(), *design.factors()]
    gaps = values[1 : 1 + design.gap_count]
    values = np.delete(values, slice(1, 1 + design.gap_count), axis=0)
    place = {term: index for index, term in enumerate(terms)}
    owner = [j for j, block in enumerate(design.blocks) for _ in range(block.start, block.stop)]
    # For each predictor: the terms that hold it, grouped by the product of their other factors.
    holding: list[dict[tuple[int, ...], list[int]]] = [{} for _ in design.blocks]
    for index, term in enumerate(terms):
        for at, factor in enumerate(term):
            holding[owner[factor]].setdefault(term[:at] + term[at + 1 :], []).append(index)
    for (offset, slopes), by_rest in zip(_affine_codes(design), holding, strict=True):
        if by_rest:
            rows = np.array(list(by_rest.values()))
            values[[place[rest] for rest in by_rest]] += offset @ values[rows]
            values[rows] = slopes @ values[rows]
    labels = _treatment_names(design)
    # R lists terms by predictor, with the first predictor's levels changing fastest.
    order = [term for term in terms if all(labels[factor] for factor in term)]
    order.sort(key=lambda term: (len(term), [owner[factor] for factor in term], term[::-1]))
    names = [":".join(labels[factor] for factor in term) or INTERCEPT for term in order]
    names += gap_names(design)
    return distinct_names(names), np.vstack([values[[place[term] for term in order]], gaps])


def _affine_codes(design: Design) -> list[tuple[Floats, Floats]]:
    """Return each predictor's code at 0 or at its first level, and the change per unit or level."""
    encoding, layout, codes = design.encoding, design.encoding.layout, {}
    for j, shift, factor in zip(layout.numeric, encoding.shift, encoding.factor, strict=True):
        codes[j] = np.array([-shift * factor]), np.array([[factor]])
    for category, j in enumerate(layout.categorical):
        if layout.names[j] in layout.indirect:
            continue
        levels = np.arange(len(layout.levels[category]))
        table = encoding.level_codes(category, levels, contrasts=design.contrasts).T
        codes[j] = table[0], table[int(design.contrasts) :] - table[0]
    return [codes.get(j, (np.empty(0), np.empty(0))) for j in range(len(layout.names))]


def factor_names(layout: Layout) -> list[str]:
    """Return a name for each number, and one for each level of each category."""
    layout = layout.without(layout.indirect)
    levels, names = dict(zip(layout.categorical, layout.levels, strict=True)), []
    for j, name in enumerate(layout.names):
        names += [name + level_name(level) for level in levels[j]] if j in levels else [name]
    return names


def gap_names(design: Design) -> list[str]:
    """Return R's names for the design's indicators of gaps."""
    gappy = np.flatnonzero(design.encoding.has_gaps)[: design.gap_count]
    return [f"is.na({design.encoding.layout.number_names[j]})" for j in gappy]


def _treatment_names(design: Design) -> list[str]:
    """Name the columns under treatment contrasts, which have no term for a first level.

    Where the design has a column for it all the same, the name is blank.
    """
    encoding = design.encoding
    blocks = encoding.blocks(contrasts=False)
    firsts = {
        blocks[j].start for j in encoding.layout.categorical if blocks[j].stop > blocks[j].start
    }
    names = ["" if at in firsts else name for at, name in enumerate(factor_names(encoding.layout))]
    return list(filter(None, names)) if design.contrasts else names
