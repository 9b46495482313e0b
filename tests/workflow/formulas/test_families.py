import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit

import honestfit as hf
from honestfit.options.commands import LadderOptions
from honestfit.workflow.formulas.learners import formula_learners
from honestfit.workflow.opening import open_job


def counts(rows):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, rows))
    years, g = rng.uniform(1, 3, rows), rng.choice(list("abc"), rows)
    case = np.where(rng.random(rows) < expit(x), "yes", "no")
    y = rng.poisson(years * np.exp(x / 2))
    return pl.DataFrame({"x": x, "z": z, "years": years, "g": g, "case": case, "y": y})


def test_each_fold_equals_a_fit_to_its_own_rows():
    table = counts(200)
    job = open_job(
        table, "y", LadderOptions(formula="y ~ x + offset(log(years))", family="poisson")
    )
    (learner,) = formula_learners(job).values()
    rows, design = job.rows, sm.add_constant(table["x"].to_numpy())
    years, y = table["years"].to_numpy(), table["y"].to_numpy()
    for fold, fit in zip(rows.folds, learner.fit(rows, rows.folds), strict=True):
        own = rows.sample.in_cells(fold.train)
        refit = sm.GLM(y[own], design[own], sm.families.Poisson(), exposure=years[own]).fit()
        assert fit.model.predict(rows.sample) == approx(refit.predict(design, exposure=years))


def test_a_target_of_labels_gives_odds_ratios_for_its_positive_level():
    options = {"order": 1, "formula": "case ~ x", "family": "binomial"}
    yes, no = (
        hf.ladder(counts(200), "case", positive=level, **options).formulas[0].coefficients[1]
        for level in ("yes", "no")
    )
    assert yes.estimate > 0.5
    assert (yes.ratio.estimate, yes.ratio.low) == approx((np.exp(yes.estimate), 1 / no.ratio.high))


@pytest.mark.parametrize(
    ("family", "target", "term"),
    [
        ("binomial", pl.col("x") > 0, "x"),
        ("binomial", (pl.col("case") == "yes") | (pl.col("g") == "c"), "gc"),
        ("poisson", pl.col("y") * (pl.col("g") != "b"), "gb"),
    ],
)
def test_separation_is_refused_with_the_term_that_causes_it(family, target, term):
    table = counts(200).with_columns(y=target)
    with pytest.raises(hf.InputError, match=f"separation: in rows picked out by {term}"):
        hf.ladder(table, "y", order=1, formula="y ~ x + z + g", family=family)


def test_a_steep_fit_and_an_ill_conditioned_one_are_not_taken_for_separation():
    rng = np.random.default_rng(1)
    year = rng.uniform(1990, 2020, 400)
    table = {"year": year, "y": rng.random(400) < expit(year - 2005)}
    raw, orthogonal = hf.ladder(
        table,
        "y",
        formula=["y ~ year + I(year^2) + I(year^3)", "y ~ poly(year, 3)"],
        family="binomial",
    ).formulas
    assert raw.deviance == approx(orthogonal.deviance)


def test_a_target_outside_the_family_is_refused():
    with pytest.raises(hf.InputError, match="0 or more"):
        hf.ladder(counts(50), "x", formula="x ~ z", family="poisson")


def test_a_streamed_table_with_many_groups_agrees_with_statsmodels():
    table, group = counts(40_000), np.arange(40_000) % 10_000
    x = table["x"].to_numpy()
    knots = ", ".join(map(str, np.quantile(x, [1 / 3, 2 / 3])))
    by_df, by_knots, plain = hf.ladder(
        table.select("x", "y"),
        "y",
        order=1,
        formula=["y ~ ns(x, 3)", f"y ~ ns(x, knots = c({knots}))", "y ~ x"],
        family="poisson",
        group=group,
    ).formulas
    assert list(by_df.coef.values()) == approx(list(by_knots.coef.values()), rel=1e-9)
    model = sm.GLM(table["y"].to_numpy(), sm.add_constant(x), sm.families.Poisson())
    clustered = {"groups": group, "use_correction": False}
    expected = model.fit(cov_type="cluster", cov_kwds=clustered, tol=1e-12)
    assert [row.estimate for row in plain.coefficients] == approx(expected.params)
    errors = expected.bse * np.sqrt(10_000 / 9_999)
    assert [row.robust_se for row in plain.coefficients] == approx(errors)


def test_a_saved_formula_predicts_the_same(tmp_path):
    table = counts(120).with_columns(later=pl.col("x") + pl.col("years"))
    formula = (
        "y ~ ns(x, 2) + poly(z, 2) * relevel(g, 'b') + I(case == 'yes' & z > median(z))"
        " + log(later - x) + offset(log(years))"
    )
    path = tmp_path / "formula.model"
    result = hf.audit(table, "y", order=1, quick=True, use=formula, family="poisson", save=path)
    assert hf.load(path).predict(table) == approx(result.formulas[0].fitted)
    assert not result.model.contains_rows
    assert result.model.explain(table.head(3))["prediction"].to_list() == approx(
        result.formulas[0].fitted[:3]
    )
    with pytest.raises(hf.InputError, match=r"log\(later - x\) is undefined"):
        hf.load(path).predict(table.with_columns(later=pl.col("x") - 1))


def test_an_offset_that_lacks_its_log_is_not_called_separation():
    with pytest.raises(hf.InputError, match="scale of the link"):
        hf.ladder(
            counts(200), "y", order=1, formula="y ~ x + offset(150 * years)", family="poisson"
        )
