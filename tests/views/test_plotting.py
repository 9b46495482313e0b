import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import matplotlib.style
import numpy as np
import pytest
from matplotlib.figure import Figure
from views import made_up

from honestfit.errors import InputError
from honestfit.views.plotting import save_figures
from honestfit.views.plotting.catalogue import drawings

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
RESULTS = made_up.every_kind()


def line(ax, label):
    return next(each for each in ax.lines if each.get_label() == label)


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_each_result_offers_the_figures_that_apply():
    shared = ["r2", "error", "fits", "predictions", "residuals", "squares"]
    more = ["candidates", "penalty", "lasso", "importance", "effects", "pairs", "learning"]
    assert list(drawings(RESULTS["ladder"])) == shared
    assert list(drawings(RESULTS["audit"])) == shared + more
    assert list(drawings(RESULTS["score"])) == [*shared[3:], "differences"]
    assert list(drawings(RESULTS["simulation"])) == ["bias_variance", "theory"]


def test_a_collapse_leaves_room_for_the_scores_above_zero():
    ax = RESULTS["ladder"].plot("r2").axes[0]
    assert list(line(ax, "test rows").get_ydata()) == [0.6, 0.7, -3.0, -27.8, -1.5e7]
    to_axes = ax.transData + ax.transAxes.inverted()
    worst, zero, one = to_axes.transform([(5, -1.5e7), (1, 0), (1, 1)])[:, 1]
    assert 0 < worst < zero < 0.45 < 0.9 < one < 1
    assert "p = n" in texts(ax)
    assert len(ax.collections) == 2  # the bands over repeated splits


def test_errors_are_on_log_axes_even_for_an_exact_fit():
    for ax in RESULTS["audit"].plot("error").axes:
        assert ax.get_yscale() == "log"
        assert min(line(ax, "own rows").get_ydata()) > 0
        assert "≈ 0" in texts(ax)
        assert len(line(ax, "ridge, leave-one-out").get_ydata()) == 5


def test_an_exact_fit_does_not_lift_small_held_out_errors():
    result = made_up.ladder((0.9999,))
    result = replace(result, ladder=(replace(result.rung(1), train=made_up.scores(1.0)),))
    ax = result.plot("error").axes[0]
    assert line(ax, "leave-one-out").get_ydata() == pytest.approx([0.02])


def test_squares_are_squares_on_shared_axes():
    total, residual = RESULTS["score"].plot("squares").axes
    assert (total.get_xlim(), total.get_ylim()) == (residual.get_xlim(), residual.get_ylim())
    assert residual.get_aspect() == 1
    predicted, truth = residual.lines[0].get_data()
    sides = np.array([path.get_extents().size for path in residual.collections[0].get_paths()])
    assert sides == pytest.approx(np.abs(truth - predicted)[:, None] * [1, 1])


def test_given_axes_take_the_leading_panels():
    figure = Figure()
    one, *two = figure.subplots(1, 3)
    assert RESULTS["ladder"].plot("error", ax=one) is figure
    RESULTS["ladder"].plot("error", ax=two)
    assert [ax.get_title("left").split()[0] for ax in figure.axes] == ["RMSE", "RMSE", "MAE"]


def test_mistakes_are_explained(tmp_path):
    with pytest.raises(InputError, match="Choose from: r2, error"):
        RESULTS["ladder"].plot("lasso")
    with pytest.raises(InputError, match="nothing to plot"):
        RESULTS["nothing fitted"].plot()
    with pytest.raises(InputError, match="matplotlib Axes"):
        RESULTS["ladder"].plot("r2", ax=Figure())
    with pytest.raises(InputError, match="png, svg, pdf"):
        save_figures(RESULTS["score"], tmp_path, "gif")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot make the folder"):
        save_figures(RESULTS["score"], tmp_path / "file", "png")


@pytest.mark.parametrize(
    ("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figures_are_saved_in_each_format(tmp_path, format, start):
    paths = save_figures(RESULTS["simulation"], tmp_path / "new", format)
    assert sorted((tmp_path / "new").iterdir()) == paths
    assert [path.read_bytes()[: len(start)] for path in paths] == [start] * 2


@pytest.mark.parametrize("kind", ["r2", "lasso", "importance", "pairs"])
def test_any_script_is_drawn_without_a_warning(kind, caplog):
    figure = RESULTS["hostile"].plot(kind)
    figure.savefig(io.BytesIO(), format="pdf" if kind == "pairs" else "png", dpi=40)
    assert not caplog.records


def test_dollar_signs_are_not_mathematics():
    figure, stream = made_up.audit(names=("$a_b$", "_x\\$")).plot("lasso"), io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(stream, format="svg")
    words = {text.strip() for text in ElementTree.fromstring(stream.getvalue()).itertext()}
    assert {"$a_b$", "_x\\$"} <= words


def test_the_users_style_does_not_reach_a_figure():
    def drawn():
        stream = io.BytesIO()
        RESULTS["audit"].plot("pairs").savefig(stream, format="png", dpi=40)
        return stream.getvalue()

    own = {"font.family": "serif", "axes.grid": True, "text.usetex": True, "lines.linewidth": 9}
    with matplotlib.style.context(["dark_background", own]):
        styled = drawn()
    assert styled == drawn()


def test_a_figure_shows_in_jupyter_without_pyplot_or_changed_settings():
    code = (
        "import sys, matplotlib; from views import made_up\n"
        "before = dict(dict.items(matplotlib.rcParams))\n"
        "assert made_up.ladder().plot()._repr_png_().startswith(b'\\x89PNG')\n"
        "assert 'matplotlib.pyplot' not in sys.modules\n"
        "assert dict(dict.items(matplotlib.rcParams)) == before"
    )
    folder = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
