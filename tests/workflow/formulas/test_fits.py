import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from tables_of import mixed

import honestfit as hf


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    return mixed(120, levels=(3, 2)).with_columns(
        size=rng.lognormal(size=120), code=rng.integers(3, size=120) * 5
    )


def fit(table, formula, **options):
    return hf.ladder(table, "y", order=1, formula=formula, **options).formulas[0]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("y ~ x0 * c0", None),
        ("y ~ 0 + c0 + x1", None),
        ("y ~ x0 + x0:c1 - 1", "y ~ 0 + x0 + I(x0 * (c1 == 'level1'))"),
        ("y ~ c0 / x1", None),
        ("y ~ (x0 + x1 + c1)^2 - x0:x1", "y ~ (x0 + x1 + c1)**2 - x0:x1"),
        ("y ~ log(size) + sqrt(size) + C(code)", "y ~ np.log(size) + np.sqrt(size) + C(code)"),
        ("y ~ I((x0 + 1)^2 / size) + I(-x1^2 + 1)", "y ~ I((x0 + 1)**2 / size) + I(-x1**2 + 1)"),
        ("y ~ poly(x0, 2, raw=TRUE)", "y ~ x0 + I(x0**2)"),
        ("y ~ . - size - code", "y ~ x0 + x1 + x2 + c0 + c1"),
        ("y ~ 1", None),
    ],
)
def test_coefficients_and_hc3_match_statsmodels(table, ours, theirs):
    found, expected = fit(table, ours), smf.ols(theirs or ours, table.to_pandas()).fit()
    assert sorted(found.coef.values()) == approx(sorted(expected.params))
    assert sorted(found.se.values()) == approx(sorted(expected.bse))
    assert sorted(row.robust_se for row in found.coefficients) == approx(sorted(expected.HC3_se))
    assert found.aic == approx(expected.aic + 2)  # R counts the noise variance
    assert found.loo.rss == approx(np.sum(expected.get_influence().resid_press ** 2))


def test_clustered_and_weighted_errors_match_statsmodels(table):
    groups, weights = np.arange(120) // 4, 1 + np.arange(120) % 3 / 2
    found = fit(table, "y ~ x0 + x1", group=groups, weights=weights)
    model = smf.wls("y ~ x0 + x1", table.to_pandas(), weights=weights)
    expected = model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    assert found.errors == "clustered"
    assert [row.robust_se for row in found.coefficients] == approx(list(expected.bse))
    assert [row.p_value for row in found.coefficients] == approx(list(expected.pvalues))
    assert found.aic == approx(expected.aic + 2)


def test_poly_is_orthonormal_as_in_r(table):
    found = fit(table, "y ~ poly(x0, 3)")
    basis, triangle = np.linalg.qr(table["x0"].to_numpy()[:, None] ** np.arange(4))
    expected = table["y"].to_numpy() @ (basis * np.sign(triangle.diagonal()))
    assert list(found.coef)[1:] == [f"poly(x0, 3){k}" for k in (1, 2, 3)]
    assert list(found.coef.values())[1:] == approx(expected[1:])


def test_names_follow_r(table):
    renamed = table.rename({"x0": "floor area", "size": "Lot.Size"})
    found = fit(renamed, "y ~ c1:`floor area` + `floor area` + log(Lot.Size) + I(`floor area`^2)")
    names = ["(Intercept)", "floor area", "log(Lot.Size)", "I(floor area^2)", "c1level1:floor area"]
    assert list(found.coef) == names
    assert found.predict(renamed) == approx(found.fitted)


def test_the_first_rung_as_a_formula_ties_with_itself(table):
    found = fit(table, "y ~ .")
    assert found.r2_low < found.r2 < found.r2_high
    assert [(d.against, d.tie) for d in found.differences] == [("rung 1", True)]


@pytest.mark.parametrize(
    "term",
    [
        "open('{path}', 'w')",
        "I(__import__('pathlib').Path('{path}').touch())",
        "{{open('{path}', 'w')}}",
        "log(x0, open('{path}', 'w'))",
        "poly(x0, open('{path}', 'w'))",
        "C(x0, open('{path}', 'w'))",
        "I([open('{path}', 'w') for _ in x0])",
        "x0.tofile('{path}')",
    ],
)
def test_other_code_is_refused_and_never_runs(table, tmp_path, term):
    with pytest.raises(hf.InputError):
        fit(table, "y ~ x1 + " + term.format(path=tmp_path / "ran"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ log(x0 - 3)", r"undefined .* x0 is .*row"),
        ("y ~ sizes", "size"),
        ("y ~ log(c0)", "holds labels"),
        ("x0 ~ x1", "the target is 'y'"),
        ("log(y) ~ x1", "has no log"),
        ("y ~ x0 + y", "from itself"),
        ("y ~ x0 +", "Cannot read"),
        ("y x0", "has no ~"),
        ("y ~ x0 + (1 | c0)", "--group c0"),
        ("y ~ " + "*".join(f"I(x0 + {k})" for k in range(13)), "too many terms"),
        ("y ~ " + "(" * 200 + "x0" + ")" * 200, "too deeply"),
        ("y ~ I(" + " + ".join(["x0"] * 2000) + ")", "operations in a row"),
        ("y ~ relevel(c0, 'other')", "no level 'other'"),
        ("y ~ poly(code, 3)", "more distinct values"),
        ("y ~ ns(code, 9)", "Lower df"),
        ("y ~ x0:offset(x1)", "multiplies an offset"),
        ("cbind(y, x0) ~ x1", "trials as --weights"),
    ],
)
def test_mistakes_are_named(table, formula, message):
    with pytest.raises(hf.InputError, match=message):
        fit(table, formula)


def test_a_row_of_leverage_one_leaves_its_term_without_a_robust_error(table):
    rare = table.with_columns(c0=pl.Series(["rare"] + ["common"] * 119))
    errors = {row.term: row.robust_se for row in fit(rare, "y ~ x0 + c0").coefficients}
    assert errors["c0rare"] is None
    assert errors["x0"] > 0


@pytest.mark.parametrize("unit", [1e6, 1e12, 1e30])
def test_redundant_terms_in_huge_units_fit_as_in_small_ones(table, unit):
    table = table.with_columns(c0=pl.Series(["rare", *table["c0"][1:]]))
    scaled = table.with_columns(pl.col("size") * unit, pl.col("x0") * 1e7)
    expected, found = (fit(each, "y ~ size * x0 * c0") for each in (table, scaled))
    assert (found.rank, found.train.r2, found.aic) == approx(
        (expected.rank, expected.train.r2, expected.aic)
    )
    assert found.fitted == approx(expected.fitted, abs=1e-6)
    assert [se is None for se in found.se.values()] == [se is None for se in expected.se.values()]


def test_nesting_factor_order_and_baselines_follow_r(table):
    assert fit(table, "y ~ x0 %in% c1").coef == approx(fit(table, "y ~ x0:c1").coef)
    assert "x1:c1level1" in fit(table, "y ~ (x0 + x1 + c1)^2 - x0:x1").coef
    declared = table.with_columns(pl.col("c0").cast(pl.Enum(["level2", "level0", "level1"])))
    assert list(fit(declared.to_pandas(), "y ~ c0").coef) == ["(Intercept)", "c0level0", "c0level1"]


def test_a_cluster_with_its_own_term_has_no_clustered_error(table):
    found = fit(table, "y ~ c0", group="c0", keep="c0")
    assert [row.p_value for row in found.coefficients] == [None] * 3


@pytest.mark.parametrize("form", ["polars", "pandas", "file"])
@pytest.mark.parametrize("terms", ["{} / x0", "{}:x0", "{}:c0", "0 + {}", "{} * x0"])
def test_true_and_false_are_coded_as_r_codes_a_factor(table, terms, form, tmp_path):
    table = table.with_columns(big=pl.col("x1") > 0)
    table.write_csv(path := tmp_path / "table.csv")
    given = {"polars": table, "pandas": table.to_pandas(), "file": path}[form]
    logical = fit(given, "y ~ " + terms.format("big"))
    factor = fit(table, "y ~ " + terms.format("as.factor(big)"))
    assert list(logical.coef.values()) == approx(list(factor.coef.values()))
    assert ("bigFALSE" in "".join(logical.coef)) == ("*" not in terms)


@pytest.mark.parametrize("options", [{}, {"group": "c0", "keep": "c0"}, {"standardize": False}])
def test_a_formula_with_the_terms_of_a_rung_has_its_scores_and_criteria(table, options):
    table = table.select("x0", "c0", "c1", "y", size=pl.col("size") * 1000)
    result = hf.ladder(table, "y", order=2, formula=["y ~ .", "y ~ .^2"], **options)
    for found, rung in zip(result.formulas, result.ladder, strict=True):
        assert (found.loo.r2, found.log_evidence, found.waic, found.aic) == approx(
            (rung.loo.r2, rung.log_evidence, rung.waic, rung.aic)
        )


def test_evidence_does_not_depend_on_units(table):
    grams = table.with_columns(pl.col("size") * 1000)
    formula = "y ~ x0 + x1:size + I(size^2)"
    assert fit(grams, formula).log_evidence == approx(fit(table, formula).log_evidence)


def test_columns_may_be_named_like_keywords_and_constants(table):
    renamed = table.rename({"size": "yield", "x0": "T", "x1": "lambda"})
    found = fit(renamed, "y ~ log(yield) + T + I(lambda * pi)")
    expected = fit(table, "y ~ log(size) + x0 + I(x1 * 3.141592653589793)")
    assert list(found.coef.values()) == approx(list(expected.coef.values()))


def test_simple_slopes_by_level_are_those_of_the_nested_formula(table):
    slopes = fit(table, "y ~ c0 * log(size)").moderation[0].slopes
    nested = fit(table, "y ~ c0 / log(size)").coefficients[3:]
    assert [slope.at for slope in slopes] == [{"c0": f"level{k}"} for k in range(3)]
    for slope, row in zip(slopes, nested, strict=True):
        assert (slope.estimate, slope.low, slope.high) == approx((row.estimate, row.low, row.high))


@pytest.mark.parametrize(
    ("column", "options"), [("id", {}), ("size", {"weights": "size"}), ("c0", {"group": "c0"})]
)
def test_a_column_that_is_no_predictor_may_be_subtracted(table, column, options):
    numbered = table.with_columns(id=pl.int_range(120))
    assert fit(numbered, f"y ~ . - {column}", **options).coef == fit(table, "y ~ .", **options).coef


@pytest.mark.parametrize(
    "formula", ["y ~ as.numeric(c1 == 'level1') * x0", "y ~ ifelse(c1 == 'level1', 1, 0) * c0"]
)
def test_a_number_made_from_labels_has_the_simple_slopes_of_the_factor(table, formula):
    as_factor = f"y ~ c1 * {formula.split()[-1]}"
    found, expected = (fit(table, each).moderation[0].slopes for each in (formula, as_factor))
    assert [(s.term, s.at) for s in found] == [(s.term, s.at) for s in expected]
    assert [s.estimate for s in found] == approx([s.estimate for s in expected])


def test_a_long_list_of_numbers_may_follow_in(table):
    listed = ", ".join(map(str, range(5, 2000)))
    found, expected = fit(table, f"y ~ I(code %in% c({listed}))"), fit(table, "y ~ I(code > 0)")
    assert list(found.coef.values()) == approx(list(expected.coef.values()))


def test_constants_keep_their_names_in_coefficients_as_in_r(table):
    named = fit(table, "y ~ sin(2*pi*x0) + poly(x1, 1, raw = T)").coef
    assert list(named)[1:] == ["sin(2 * pi * x0)", "poly(x1, 1, raw = T)"]
    spelled_out = fit(table, f"y ~ sin({2 * np.pi}*x0) + x1").coef
    assert list(named.values()) == approx(list(spelled_out.values()))
