"""Each predictor's line, curve or levels, as the features of an additive kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.encoding import Encoding
from honestfit.features.ranks import Ranks
from honestfit.models.prior.kernel.additive import Factor, Features
from honestfit.options.models import HIGHEST_ORDER
from honestfit.state import State, StateDict

_COSINES = 16
_MAX_OWN_CURVES = 128  # past this many predictors, curves are coarse and share a weight
MAX_OWN_LINES = 1_500  # past this many, lines share a weight, and there are no curves
_POOLED_COSINES = 2

PartKind = Literal[
    "line", "levels", "curve", "detail", "gap", "factor", "factor curve", "order", "unit", "drift"
]
Drift = Literal["latest", "average"]
SHARED = -1


class Part(NamedTuple):
    """What one weight of the kernel multiplies."""

    kind: PartKind
    predictor: int = SHARED
    order: int = 1


@dataclass(frozen=True)
class BasisShape:
    """The constants that define the basis functions. A saved model keeps its own."""

    own_curves: bool  # whether each predictor's curve has a variance of its own
    own_lines: bool
    smooth_cosines: int = 4  # the lowest frequencies, whose variance is apart from the rest's
    factor_cosines: int = 6  # those that enter products
    decay: float = 1.5  # of the cosines' amplitudes, as a power of their frequency
    rank_share: float = 0.6  # of a number's place along the cosines; the rest is by value
    margin: float = 0.1  # cosines are level at their ends, so the ends are left unused
    factor_limit: float = 6.0  # standard deviations; products of larger values swamp the kernel
    most_contrasts: int = 24  # past this many levels, comparing labels is cheaper than columns

    @classmethod
    def from_state(cls, state: State) -> "BasisShape":
        return cls(
            own_curves=state.flag("own_curves"),
            own_lines=state.flag("own_lines"),
            smooth_cosines=state.integer("smooth_cosines"),
            factor_cosines=state.integer("factor_cosines"),
            decay=state.number("decay"),
            rank_share=state.number("rank_share"),
            margin=state.number("margin"),
            factor_limit=state.number("factor_limit"),
            most_contrasts=state.integer("most_contrasts"),
        )


def column_count(encoding: Encoding) -> int:
    """Return an upper estimate of how many columns the features have."""
    layout = encoding.layout
    per_number = 2 + _cosine_count(encoding) * (_COSINES + BasisShape.factor_cosines) // _COSINES
    contrasts = sum(min(len(levels), BasisShape.most_contrasts) for levels in layout.levels)
    return len(layout.numeric) * per_number + 2 * contrasts


def _cosine_count(encoding: Encoding) -> int:
    predictors = len(encoding.layout.names)
    if predictors > MAX_OWN_LINES:
        return 0
    return _COSINES if predictors <= _MAX_OWN_CURVES else _POOLED_COSINES


@dataclass(frozen=True, eq=False)
class KernelBasis:
    """The basis functions of one fold. Arrays have one entry for each numeric predictor."""

    encoding: Encoding
    means: Floats
    scales: Floats  # 1 / sd, or 0 for a constant
    ranks: Ranks
    cosine_means: Floats  # (numeric predictors, waves)
    multiplied: tuple[int, ...]  # the predictors that enter products
    order: int
    limits: Floats  # (2, numeric predictors): where each line ends, in standard deviations
    shape: BasisShape

    @classmethod
    def learn(cls, encoding: Encoding, inputs: Inputs) -> "KernelBasis":
        """Return the basis of main effects for these training rows."""
        ranks = Ranks.learn(inputs) if _cosine_count(encoding) else Ranks.of_ranges(inputs)
        seen = ~np.isnan(inputs.numbers)
        counts = np.maximum(seen.sum(axis=1), 1)
        means = inputs.numbers.sum(axis=1, where=seen) / counts
        variances = ((inputs.numbers - means[:, None]) ** 2).sum(axis=1, where=seen) / counts
        varies = np.array([len(knots) > 1 for knots in ranks.knots], dtype=bool)
        scales = 1 / np.sqrt(np.where(varies & (variances > 0), variances, np.inf))
        zeros = np.zeros((len(means), _cosine_count(encoding)))
        unlimited = np.outer([-np.inf, np.inf], np.ones(len(means)))
        count = len(encoding.layout.names)
        shape = BasisShape(own_curves=count <= _MAX_OWN_CURVES, own_lines=count <= MAX_OWN_LINES)
        uncentred = cls(encoding, means, scales, ranks, zeros, (), 1, unlimited, shape)
        return replace(uncentred, cosine_means=uncentred._cosine_basis(inputs).mean(axis=2))

    @property
    def varying(self) -> list[int]:
        layout = self.encoding.layout
        spreads = [*self.scales, *self.encoding.level_sd]
        predictors = [*layout.numeric, *layout.categorical]
        return sorted(j for j, spread in zip(predictors, spreads, strict=True) if spread > 0)

    def with_products(self, predictors: Sequence[int], order: int) -> "KernelBasis":
        order = min(order, len(predictors))
        return replace(self, multiplied=tuple(predictors), order=order) if order > 1 else self

    def with_limits(self, limits: Floats) -> "KernelBasis":
        """Return the basis with its lines ending at these values, of shape (2, numbers)."""
        unlimited = np.isinf(limits)
        standardised = self._lines(np.where(unlimited, 0.0, limits).T).T
        return replace(self, limits=np.where(unlimited, limits, standardised))

    def factor_lines(self, inputs: Inputs) -> Floats:
        """Return the lines inside products, which hold far-out values to the training range."""
        low, high = map(self._lines, self._ends)
        low = low.clip(-self.shape.factor_limit, -self.encoding.clamp_sds)
        high = high.clip(self.encoding.clamp_sds, self.shape.factor_limit)
        return self._lines(inputs.numbers).clip(low, high)

    def factor_cosines(self, inputs: Inputs) -> Floats:
        """Return the cosines inside products, in shape (numbers, waves, rows)."""
        return self._cosine_basis(inputs)[:, : self.shape.factor_cosines]

    def features(
        self, inputs: Inputs, units: Ints | None = None, *, drift: Drift | None = None
    ) -> tuple[Features, list[Part]]:
        """Return the rows' features, and what each weight of their kernel stands for.

        `units` adds a random effect per unit. `drift` adds a random walk over the units, and says
        where it is 0, which is the level that a model without it predicts at.
        """
        layout, cosines = self.encoding.layout, self._cosine_basis(inputs)
        contrasts, labelled = {}, {}
        for category, j in enumerate(layout.categorical):
            if 1 < len(layout.levels[category]) <= self.shape.most_contrasts + 1:
                contrasts[j] = self._contrasts(category, inputs.codes[category])
            else:
                labelled[j] = inputs.codes[category]
        groups = list(self._main_effects(inputs, cosines, contrasts))
        labels = [(Part("levels", j), codes) for j, codes in labelled.items()]
        if units is not None:
            labels.append((Part("unit"), units))
            if drift and len(later := np.unique(units)[1:]):
                walk = (units < later[:, None]) / np.sqrt(len(later))
                centre = walk.mean(axis=1, keepdims=True) * (drift == "average")
                groups.append((Part("drift"), walk - centre))
        start, factors = sum(len(columns) for _, columns in groups), []
        lines = self.factor_lines(inputs) if self.multiplied else np.empty(0)
        for j in self.multiplied:
            if layout.kinds[j] == "category":
                own = [(Part("factor", j), contrasts.get(j, np.ones((1, len(inputs)))))]
            else:
                number = layout.numeric.index(j)
                own = [(Part("factor", j), lines[number, None])]
                if self._bends[number]:
                    own.append(
                        (Part("factor curve", j), cosines[number, : self.shape.factor_cosines])
                    )
            stop = start + sum(len(columns) for _, columns in own)
            label = list(labelled).index(j) if j in labelled else None
            factors.append(Factor(slice(start, stop), label))
            groups += own
            start = stop
        features = Features(
            np.ascontiguousarray(
                np.concatenate([np.empty((0, len(inputs))), *(columns for _, columns in groups)])
            ),
            np.array([len(columns) for _, columns in groups], dtype=np.int64),
            np.array([codes for _, codes in labels], dtype=np.int64).reshape(-1, len(inputs)),
            tuple(factors),
        )
        parts = [part for part, _ in (*groups, *labels)]
        return features, parts + [Part("order", order=k) for k in range(2, self.order + 1)]

    def state(self) -> StateDict:
        return {
            "encoding": self.encoding.state(),
            "means": self.means,
            "scales": self.scales,
            "ranks": self.ranks.state(),
            "cosine_means": self.cosine_means,
            "multiplied": np.array(self.multiplied, dtype=np.int64),
            "order": self.order,
            "limits": self.limits,
            "shape": asdict(self.shape),
        }

    @classmethod
    def from_state(cls, state: State) -> "KernelBasis":
        encoding = Encoding.from_state(state.part("encoding"))
        count, predictors = len(encoding.mean), range(len(encoding.layout.names))
        return cls(
            encoding=encoding,
            means=state.floats("means", count),
            scales=state.floats("scales", count),
            ranks=Ranks.from_state(state.parts("ranks", count)),
            cosine_means=state.floats("cosine_means", count, None),
            multiplied=tuple(state.ints("multiplied", None, within=predictors).tolist()),
            order=state.integer("order", 1, HIGHEST_ORDER),
            limits=state.floats("limits", 2, count),
            shape=BasisShape.from_state(state.part("shape")),
        )

    def _main_effects(
        self, inputs: Inputs, cosines: Floats, contrasts: dict[int, Floats]
    ) -> Iterator[tuple[Part, Floats]]:
        layout = self.encoding.layout
        lines = self._lines(inputs.numbers).clip(*self.limits[..., None])
        if not self.shape.own_lines and (len(lines) or contrasts):
            yield Part("line"), np.concatenate([lines, *contrasts.values()])
        else:
            yield from ((Part("line", j), lines[i, None]) for i, j in enumerate(layout.numeric))
            yield from ((Part("levels", j), columns) for j, columns in contrasts.items())
        curved = np.flatnonzero(self._bends).tolist()
        if self.shape.own_curves:
            for number in curved:
                yield (
                    Part("curve", layout.numeric[number]),
                    cosines[number, : self.shape.smooth_cosines],
                )
                yield (
                    Part("detail", layout.numeric[number]),
                    cosines[number, self.shape.smooth_cosines :],
                )
        elif curved:
            yield Part("curve"), cosines[curved].reshape(-1, len(inputs))
        if self.encoding.has_gaps.any():
            yield Part("gap"), self.encoding.gap_codes(inputs)

    def _lines(self, numbers: Floats) -> Floats:
        """Return the standardised values. A gap gets the mean."""
        lines = (numbers - self.means[:, None]) * self.scales[:, None]
        return np.where(np.isnan(lines), 0.0, lines)

    def _contrasts(self, category: int, codes: Ints) -> Floats:
        """Return a category's contrasts, scaled so that their variances sum to 1."""
        shares = self.encoding.frequencies[category]
        rescale = self.encoding.level_sd[category] / (np.sqrt(shares @ (1 - shares)) or 1.0)
        return np.asarray(self.encoding.level_codes(category, codes) * rescale)

    @cached_property
    def _bends(self) -> Bools:
        """Say whether each number takes enough values to have a curve."""
        return np.array([len(knots) > 2 for knots in self.ranks.knots], dtype=bool)

    @cached_property
    def _ends(self) -> tuple[Floats, Floats]:
        ends = np.array([(knots[0], knots[-1]) for knots in self.ranks.knots]).reshape(-1, 2)
        return ends[:, :1], ends[:, 1:]

    def _clamp(self, numbers: Floats) -> Floats:
        return np.clip(numbers, *self._ends)

    def _cosine_basis(self, inputs: Inputs) -> Floats:
        """Return centred cosines, flat outside the range, in shape (numbers, waves, rows).

        They run over a blend of rank and value: ranks resolve where rows crowd, values the tails.
        """
        count = self.cosine_means.shape[1]
        if not count:
            return np.empty((len(self.means), 0, len(inputs)))
        low, high = self._ends
        place = (self._clamp(inputs.numbers) - low) / np.where(high > low, high - low, 1.0)
        place += self.shape.rank_share * (self.ranks.of(inputs) - place)
        cosines = np.empty((count + 1, *place.shape))
        cosines[0] = 1.0
        cosines[1] = np.cos(np.pi * (self.shape.margin + (1 - 2 * self.shape.margin) * place))
        twice = 2 * cosines[1]
        for m in range(2, count + 1):  # Chebyshev's recurrence, far cheaper than cosines
            cosines[m] = twice * cosines[m - 1] - cosines[m - 2]
        amplitudes = np.arange(1.0, count + 1) ** -self.shape.decay
        amplitudes *= np.sqrt(2 / (amplitudes @ amplitudes))
        centred = (
            cosines[1:].transpose(1, 0, 2) * amplitudes[:, None] - self.cosine_means[:, :, None]
        )
        return np.where(np.isnan(centred), 0.0, centred)
