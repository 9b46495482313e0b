"""The views on what the jobs really return."""

import re

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from tables_of import mixed

import honestfit as hf
from honestfit.views.plotting.catalogue import drawings
from honestfit.views.wording import paper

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


def test_a_loss_and_its_interval_reach_the_frame_and_the_paper():
    result = hf.score(truth=np.abs(X[0]), pred=np.abs(X[1]), metric="rmsle")
    frame = result.to_frame()
    assert frame["rmsle_low"][0] < frame["rmsle"][0] < frame["rmsle_high"][0]
    assert "rmsle_high" in frame.write_csv()
    assert f"RMSLE {frame['rmsle'][0]:.3f} (95% interval" in paper.score_results(result)


def test_a_truth_that_is_nearly_all_gaps_still_has_a_report(tmp_path):
    truth = np.full(200_000, np.nan)
    truth[[11, 777, 1234, 5001]] = [1, 2, 3, 5]
    report = check_every_view(hf.score(truth=truth, pred=np.ones(200_000)), tmp_path)
    assert "4 rows" in report.read_text(encoding="utf-8")


def test_one_rows_figure_names_a_gap_of_pandas():
    model = hf.InteractionRidge(penalty=1.0).fit(pd.DataFrame({"a": X[0], "b": X[1]}), X[2])
    figure = hf.plot_explanation(model, pd.Series({"a": pd.NA, "b": 1.0}))
    assert "a = (missing)" in [label.get_text() for label in figure.axes[0].get_yticklabels()]
