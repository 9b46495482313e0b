"""The views on what the jobs really return."""

import re

import numpy as np
import pytest
from rich.cells import cell_len
from tables_of import mixed

import honestfit as hf
from honestfit.views.plotting.catalogue import drawings

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def check_every_view(result, folder):
    """Return the path of the report."""
    assert max(map(cell_len, repr(result).splitlines())) <= 80
    assert result.to_frame().height > 0
    assert "<table" in result._repr_html_()
    result.to_html(folder / "report.html")
    assert (folder / "report.html").stat().st_size < 3e6
    return folder / "report.html"


def test_an_audit_has_every_figure_and_a_working_slider(visit, tmp_path):
    table = mixed(120, numbers=2)
    result = hf.audit(table, "y", order=2, test_size=0.25, formula=["y ~ x0 * x1"])
    assert len(drawings(result)) == 15
    with visit(check_every_view(result, tmp_path)) as page:
        page.get_by_label("Drag to add flexibility").press("End")
        score = page.locator(".score").last.inner_text()
        assert score == f"Test rows: R² {result.rung(2).test.r2:.3f}"


def test_residuals_sum_to_zero_on_own_rows_only():
    caption = drawings(hf.ladder(mixed(60), "y", order=1, test_size=0.5))["squares"].caption
    assert re.search(r"sum to zero \(own rows\) and average \S+ \(test rows\)", caption)


X = np.random.default_rng(0).normal(size=(12, 30))
AWKWARD = {
    "exact": lambda: hf.ladder(X[:, :2], X[:, 0] - X[:, 1]),
    "wide": lambda: hf.ladder(X[:, 1:], X[:, 0], order=2, repeats=3),
    "log": lambda: hf.ladder(X[:, 1:2], np.exp(X[:, 0]), transform="log"),
    "perfect prediction": lambda: hf.score(truth=X[0], pred=X[0]),
    "constant prediction": lambda: hf.score(truth=X[0], pred=np.zeros(30)),
    "constant truth": lambda: hf.score(truth=np.ones(30), pred=X[0]),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_results_have_every_view(name, tmp_path):
    assert "<svg" in check_every_view(AWKWARD[name](), tmp_path).read_text(encoding="utf-8")


def test_a_real_file(test_data, visit, tmp_path):
    result = hf.ladder(test_data / "wild/insurance.csv", "charges")
    with visit(check_every_view(result, tmp_path)) as page:
        assert page.locator("h1").inner_text().startswith("These rows support pairs")
