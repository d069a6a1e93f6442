import subprocess
import sys

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from lrl_jax import analysis
from lrl_jax.core.errors import InputError

BY_METHOD = [analysis.plot_comparison, analysis.plot_learning_curves, analysis.plot_survival, analysis.plot_lifetime]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_the_heat_map_shows_medians_and_censoring(make_result, ax):
    result = make_result(learning_rate=[0.1, 0.5, 1.0], epsilon=[1, 4], limit=850)
    assert analysis.plot_heat_map(result, ax=ax) is ax
    summary = analysis.summarise(result).transpose("epsilon", "learning_rate")
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), summary.estimate)
    assert ax.texts[0].get_text() == f"undefined\n({100 * summary.censored[0, 0].item():g}%)"
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["0.1", "0.5", "1"]


def test_learning_curves_count_censored_runs_as_zero(make_result, ax):
    result = make_result(curves=6, limit=1500)
    analysis.plot_learning_curves(result, ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), result.performance.fillna(0).mean("seed"), rtol=1e-5)
    assert "censored" in ax.get_legend().get_texts()[0].get_text()


def test_a_comparison_says_when_its_means_are_restricted(make_result, ax):
    result = make_result(method=["none", "vpc"], limit=1500)
    analysis.plot_comparison(result, statistic="mean", ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), result.steps.mean("seed"))
    assert ax.get_xlabel().startswith("restricted mean steps")


def test_a_metric_can_be_plotted(make_result, ax):
    jumpstart = analysis.jumpstart(make_result(method=["none", "vpc"], curves=2))
    analysis.plot_comparison(jumpstart, statistic="mean", ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), jumpstart.mean("seed"), rtol=1e-5)


def test_a_lifetime_has_a_line_for_each_method(make_result, ax):
    result = make_result(method=["none", "vpc"], within={"task": 5})
    analysis.plot_lifetime(result, ax=ax)
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], result.steps.median("seed"))


def test_the_performance_matrix_has_a_row_for_each_task(make_result):
    ax = analysis.plot_performance_matrix(make_result(within={"task": 2}, retention=True))
    np.testing.assert_allclose(ax.images[0].get_array().filled(np.nan), [[1, np.nan], [0.9, 1]])
    pyplot.close(ax.figure)


@pytest.mark.parametrize("plot", BY_METHOD)
def test_names_are_not_parsed_as_mathtext(make_result, ax, plot):
    plot(make_result(method=[r"$\nonsense{$", "_hidden"], within={"task": 2}, curves=3), ax=ax)
    ax.figure.draw_without_rendering()
    texts = ax.get_legend().get_texts() if ax.get_legend() else ax.get_yticklabels()
    assert len(texts) == 2


@pytest.mark.parametrize("plot", [*BY_METHOD, analysis.plot_performance_matrix])
def test_a_leftover_axis_is_named(make_result, ax, plot):
    result = make_result(method=["none", "vpc"], epsilon=[1, 4], within={"task": 2}, curves=3, retention=True)
    with pytest.raises(InputError, match=r"result\.sel\({.*'epsilon': 1}\)"):
        plot(result, ax=ax)
    assert plot(result.sel({"method": ["vpc"], "epsilon": [4]}), ax=ax) is ax


def test_statistics_load_neither_matplotlib_nor_jax():
    code = "import sys; from lrl_jax.analysis import summarise; assert not {'matplotlib', 'jax'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_long_curve_is_averaged_over_windows(make_result, ax):
    result = make_result(curves=300, limit=1500)
    analysis.plot_learning_curves(result, ax=ax)
    expected = result.performance.fillna(0).mean("seed").values.reshape(100, 3).mean(axis=1)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), expected, rtol=1e-5)
