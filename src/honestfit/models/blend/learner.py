"""Fitting a blend: first the members that need no rows, and then neighbours on what they leave."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.average import AverageModel
from honestfit.models.base import Fit, Learner, Model, Tuning
from honestfit.models.blend.model import BlendModel, LocalMember
from honestfit.models.blend.repeats import with_repeats
from honestfit.models.blend.weights import blend_weights
from honestfit.models.composition import fit_by_choice, fit_once
from honestfit.models.cross_fitting import CrossFitted, cross_fitted
from honestfit.models.held_rows import held_rows, lack_of_room, scaled_rows, truncated_weights
from honestfit.models.inner_folds import whole_parts
from honestfit.models.neighbours.learner import Neighbours
from honestfit.models.network.learner import Network, suits_network
from honestfit.models.prior.learner import Prior
from honestfit.models.trees.learner import Trees
from honestfit.runtime.threads import map_list

_FEWEST_ROWS = 30  # with out-of-fold predictions; on fewer, weights would be guesses
_FEWEST_ROWS_BEYOND_PRIOR = 75  # on fewer, the other members cost more than they add
# Before any evidence: the prior's weight over another member's, and all members' over neighbours'.
_PRIOR_SHARE, _MEMBERS_SHARE = 3.0, 8.0


@dataclass(frozen=True, eq=False)
class _Stack:
    """How one fold combines its members. See `BlendModel`."""

    weights: Floats
    baseline_weights: Floats
    neighbours: tuple[LocalMember, ...] = ()
    error: float = 0.0  # the members' out-of-fold mean squared error, if neighbours were tried

    def model(self, members: list[Model]) -> Model:
        if not self.neighbours:
            return AverageModel.of(members, self.weights)
        used = np.flatnonzero(self.weights + self.baseline_weights)
        kept = tuple(members[j] for j in used)
        return BlendModel(kept, self.weights[used], self.baseline_weights[used], self.neighbours)


@dataclass(frozen=True)
class Blend:
    """A weighted average of several learners, weighed on rows that they did not fit.

    The members before `neighbours` may be any learners that predict on the target's scale. The
    weights minimise squared error, or absolute error if `absolute`.
    """

    prior: Learner = field(default_factory=Prior)
    variants: tuple[Learner, ...] = ()  # other forms of the prior, such as one on a log scale
    trees: Learner | None = field(default_factory=Trees)
    network: Learner | None = field(default_factory=Network)
    neighbours: Neighbours | None = field(default_factory=Neighbours)
    absolute: bool = False
    finishes_trees: bool = False  # even hopeless ones, where they are wanted for their own sake

    def without_rows(self) -> "Blend":
        """Return the blend without neighbours. It shares all its members' fits with this one."""
        return replace(self, neighbours=None)

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        def fit_alike(blend: Blend, alike: list[Fold]) -> list[Fit]:
            return self._fit(rows, alike) if blend == self else fit_once(blend, rows, alike)

        return fit_by_choice(folds, [self._suited_to(rows, fold) for fold in folds], fit_alike)

    def _suited_to(self, rows: Rows, fold: Fold) -> "Blend":
        """Return the blend without the members for which this fold has too few rows."""
        if rows.size(fold.train) < _FEWEST_ROWS_BEYOND_PRIOR:
            return replace(self, trees=None, network=None, neighbours=None)
        return self if suits_network(rows, fold) else replace(self, network=None)

    def _fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        if self.network is not None or self.neighbours is not None:
            scaled_rows(rows)  # before the threads, which would each compute it
        by_fold: dict[Fold, list[CrossFitted]] = {fold: [] for fold in folds}
        for name, member in self._members():
            rivals = None if name == "trees" and self.finishes_trees else by_fold
            found = cross_fitted(member, rows, list(by_fold), rivals)
            by_fold = {
                fold: [*by_fold[fold], each] for fold, each in zip(by_fold, found, strict=True)
            }
        # Folds with the same whole parts have the same out-of-fold predictions, and share a stack.
        sharing = {whole_parts(rows, fold): own for fold, own in by_fold.items()}

        def stack(parts: Fold) -> _Stack:
            return self._stack(rows, parts, np.array([each.out_of_fold for each in sharing[parts]]))

        stacks = dict(zip(sharing, map_list(stack, list(sharing), "Blending"), strict=True))
        fits = []
        for fold, prior in zip(folds, fit_once(self.prior, rows, folds), strict=True):
            own = stacks[whole_parts(rows, fold)]
            model = own.model([each.model for each in by_fold[fold]])
            if own.error:
                model = with_repeats(model, rows, fold, own.error)
            fits.append(Fit(model, self._tuning(rows, own, prior.tuning)))
        return fits

    def _members(self) -> list[tuple[str, Learner]]:
        """Return the members that need no rows, by name. The trees come last."""
        members = [("prior", each) for each in (self.prior, *self.variants)]
        if self.network is not None:
            members.append(("network", self.network))
        return members if self.trees is None else [*members, ("trees", self.trees)]

    def _weights(self, rows: Rows, predictions: Floats, first_share: float) -> Floats:
        y, w = held_rows(rows).y, truncated_weights(rows)
        return blend_weights(predictions, y, w, first_share, absolute=self.absolute)

    def _stack(self, rows: Rows, fold: Fold, out_of_fold: Floats) -> _Stack:
        """Weigh the members, fit the neighbours, and weigh those against the members' blend."""
        no_baseline = np.zeros(len(out_of_fold))
        if np.count_nonzero(~np.isnan(out_of_fold[0])) < _FEWEST_ROWS:
            return _Stack(np.eye(len(out_of_fold))[0], no_baseline)
        weights = self._weights(rows, out_of_fold, _PRIOR_SHARE)
        if self.neighbours is None:
            return _Stack(weights, no_baseline)
        # Trees copy a row's target into the predictions for its neighbours in other folds, where
        # the correction would learn to read it back. So they are kept out of the baseline.
        smooth = out_of_fold if self.trees is None else out_of_fold[:-1]
        baseline_weights = no_baseline.copy()
        baseline_weights[: len(smooth)] = self._weights(rows, smooth, _PRIOR_SHARE)
        blended, baseline = weights @ out_of_fold, baseline_weights @ out_of_fold
        plain = self.neighbours.fit_residuals(rows, fold, None, blended)
        # Where plain neighbours help, there is local structure, which a correction finds only late.
        correcting = self.neighbours.fit_residuals(rows, fold, baseline, None if plain else blended)
        found = [each for each in (plain, correcting) if each is not None]
        left_out = np.array([blended, *(each.left_out for each in found)])
        shares = self._weights(rows, left_out, _MEMBERS_SHARE)
        neighbours = tuple(
            LocalMember(each.model, float(share), corrects=each is correcting)
            for each, share in zip(found, shares[1:], strict=True)
            if share
        )
        if not any(local.corrects for local in neighbours):
            baseline_weights = no_baseline
        error = float(np.nanmean((blended - held_rows(rows).y) ** 2))
        return _Stack(shares[0] * weights, baseline_weights, neighbours, error)

    def _tuning(self, rows: Rows, stack: _Stack, prior: Tuning) -> Tuning:
        weights = dict.fromkeys(("prior", "trees", "network"), 0.0)
        for (name, _), weight in zip(self._members(), stack.weights, strict=True):
            weights[name] += float(weight)
        weights["neighbours"] = float(sum(local.weight for local in stack.neighbours))
        lacking = tuple(f"{each}, except in its prior" for each in lack_of_room(rows))
        return Tuning(left_out=prior.left_out + lacking, member_weights=weights)
