"""The methods and results paragraphs say what the run did."""

import numpy as np
import polars as pl
from pytest import approx

import honestfit as hf
from honestfit.views.wording import paper
from honestfit.views.wording.methods import methods_paragraph


def study(rows):
    rng = np.random.default_rng(0)
    x, z, other = rng.normal(size=(3, rows))
    row = np.arange(rows)
    columns = {
        "id": row,
        "x": x,
        "z": np.where(row % 10 == 0, np.nan, z),
        "other": np.where(row % 4 == 1, np.nan, other),
        "y": x + x * z + rng.normal(size=rows),
    }
    return pl.DataFrame(columns)


def test_steps_gaps_and_removed_columns_are_described():
    result = hf.ladder(
        study(120), "y", order=1, formula="y ~ x + z", add="x:z", group=np.arange(120) // 4
    )
    methods, results, step = methods_paragraph(result), paper.results(result), result.steps[1]
    assert "complete in z (12 missing)" in methods
    assert "other (30 missing) were replaced by the training mean" in methods
    assert "Identifiers were removed (id)" in methods
    assert "clustered (CR1) on 30 groups" in methods and "HC3" not in methods
    assert f"Adding x:z changed R² by {step.delta_r2:.3f} (F(1, 29) = {step.f:.2f}" in results
    assert "The simple slope of x was" in results


def test_each_form_of_the_prior_is_described_as_itself():
    small, large = (
        methods_paragraph(hf.audit(study(rows), "y", order=1, quick=True, use="prior"))
        for rows in (60, 1600)
    )
    assert "additive Gaussian process" in small and "larger noise variance" in small
    assert "Gaussian process" not in large and "were capped" in large
    assert "corrected for having chosen" not in small


def test_an_audit_for_mae_is_worded_in_mae():
    result = hf.audit(study(150), "y", order=1, quick=True, metric="mae", formula="y ~ x")
    text, fit = " ".join(str(result).split()), result.formulas[0]
    for phrase in ("y ~ x scores MAE", "MAE saved", "MAE added without each", "changed MAE by"):
        assert phrase in text
    assert "Its reported MAE is corrected" in methods_paragraph(result)
    assert "out-of-sample error was MAE" in paper.results(result)
    candidate = result.candidate("y ~ x")
    assert fit.loss.value == approx(candidate.cv.mae)
    assert candidate.versus_recommended in fit.differences
    assert result.more_rows.curve[-1].loss == approx(result.returned.cv.mae)
    assert result.plot("importance").axes[0].get_xlabel() == "held-out MAE added"
    assert result.plot("learning").axes[0].get_ylabel() == "held-out MAE"


def test_arrays_of_groups_and_weights_are_named_in_words():
    arrays = {"group": np.arange(60) // 2, "weights": 1 + np.arange(60) % 2}
    result = hf.ladder(study(60), "y", order=1, formula="y ~ x", **arrays)
    text = " ".join(f"{result} {methods_paragraph(result)}".split())
    assert "(group)" not in text and "(weights)" not in text
    assert "weighted by the supplied weights" in text and "rows from a new group" in text


def test_a_prior_on_a_log_scale_is_described_as_such():
    table = study(150).with_columns(pl.col("y").exp())
    methods = methods_paragraph(hf.audit(table, "y", order=1, quick=True, use="prior"))
    assert "a fit on a log scale that was mapped back" in methods
