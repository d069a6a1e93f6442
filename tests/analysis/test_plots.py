import subprocess
import sys

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from lrl_jax import analysis
from lrl_jax.analysis import labels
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
    result = make_result(transfer=["none", "vpc"], limit=1500)
    analysis.plot_comparison(result, statistic="mean", ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), result.steps.mean("seed"))
    assert ax.get_xlabel().startswith("restricted mean steps")


def test_a_metric_can_be_plotted(make_result, ax):
    jumpstart = analysis.jumpstart(make_result(transfer=["none", "vpc"], curves=2))
    analysis.plot_comparison(jumpstart, statistic="mean", ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), jumpstart.mean("seed"), rtol=1e-5)


def test_a_lifetime_has_a_line_for_each_method(make_result, ax):
    result = make_result(transfer=["none", "vpc"], within={"task": 5})
    analysis.plot_lifetime(result, ax=ax)
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], result.steps.median("seed"))


def test_the_performance_matrix_has_a_row_for_each_task(make_result):
    ax = analysis.plot_performance_matrix(make_result(within={"task": 2}, retention=True))
    np.testing.assert_allclose(ax.images[0].get_array().filled(np.nan), [[1, np.nan], [0.9, 1]])
    pyplot.close(ax.figure)


@pytest.mark.parametrize("plot", BY_METHOD)
def test_names_are_not_parsed_as_mathtext(make_result, ax, plot):
    plot(make_result(transfer=[r"$\nonsense{$", "_hidden"], within={"task": 2}, curves=3), ax=ax)
    ax.figure.draw_without_rendering()
    texts = ax.get_legend().get_texts() if ax.get_legend() else ax.get_yticklabels()
    assert len(texts) == 2


@pytest.mark.parametrize("plot", [*BY_METHOD, analysis.plot_performance_matrix])
def test_a_leftover_axis_is_named(make_result, ax, plot):
    result = make_result(transfer=["none", "vpc"], epsilon=[1, 4], within={"task": 2}, curves=3, retention=True)
    with pytest.raises(InputError, match=r"result\.sel\(.*epsilon=1\)"):
        plot(result, ax=ax)
    assert plot(result.sel(transfer=["vpc"], epsilon=[4]), ax=ax) is ax


def test_statistics_load_neither_matplotlib_nor_jax():
    code = "import sys; from lrl_jax.analysis import summarise; assert not {'matplotlib', 'jax'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_long_curve_is_averaged_over_windows(make_result, ax):
    result = make_result(curves=300, limit=1500)
    analysis.plot_learning_curves(result, ax=ax)
    expected = result.performance.fillna(0).mean("seed").values.reshape(100, 3).mean(axis=1)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), expected, rtol=1e-5)


def test_a_learning_curve_stops_where_the_first_of_its_runs_stopped(make_result, ax):
    result = make_result(transfer=["none", "vpc"], curves=6, limit=10**6)
    result["performance"][0, 0, 4:] = result["performance"][1, 0, 2:] = np.nan
    analysis.plot_learning_curves(result, ax=ax)
    assert [np.isfinite(line.get_ydata()).tolist() for line in ax.lines] == [[True] * 4, [True, True, False, False]]


def test_a_plot_of_forgetting_says_what_there_was_to_lose(make_result, ax):
    analysis.plot_lifetime(analysis.forgetting(make_result(within={"task": 3}, retention=True, limit=10**6)), ax=ax)
    assert "from 1.00 at the end of a task" in ax.get_legend().texts[0].get_text()


def tick_texts(axis):
    return [tick.get_text() for tick in axis.get_ticklabels()]


@pytest.mark.parametrize("use", [analysis.summarise, analysis.total_regret, analysis.plot_heat_map, *BY_METHOD])
def test_a_summary_is_not_taken_for_a_result(make_result, use):
    result = make_result(transfer=["none", "vpc"])
    for summary in (analysis.summarise(result), analysis.compare(result, "vpc", "none")):
        with pytest.raises(InputError, match="already a summary"):
            use(summary)


def test_a_lifetime_counts_probes_and_keeps_censoring(make_result, ax):
    result = make_result(within={"task": 3}, limit=10**6)
    result["probe_steps"] = result.steps * 0 + 700
    result["censored"][:, 2] = True
    analysis.plot_lifetime(result, ax=ax)
    medians = result.steps.median("seed").values
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), [*medians[:2] + 700, np.nan])
    assert ax.get_ylabel().startswith("median steps with probes")
    assert analysis.summarise(analysis.steps_with_probes(result), statistic="mean").restricted
    alone = analysis.plot_lifetime(result, variable="steps", ax=Figure().add_subplot())
    assert alone.lines[0].get_ydata()[0] == medians[0]


def test_a_heat_map_sorts_its_axes(make_result, ax):
    result = make_result(learning_rate=[1.0, 0.5], epsilon=[1, 4, 3])
    analysis.plot_heat_map(result, ax=ax)
    assert (tick_texts(ax.xaxis), tick_texts(ax.yaxis)) == (["0.5", "1"], ["1", "3", "4"])
    assert ax.images[0].get_array()[1, 0] == result.steps.sel(learning_rate=0.5, epsilon=3).median()


def test_undefined_points_are_marked_in_their_lines_colour(make_result, ax):
    result = make_result(transfer=["none", "vpc"], epsilon=[1, 2, 4])
    result["censored"][1] = True
    result["censored"][0, 2] = True
    analysis.plot_sensitivity(result, "epsilon", ax=ax)
    marks = {line.get_color(): list(line.get_xdata()) for line in ax.lines if line.get_marker() == "^"}
    none, vpc, key = ax.get_legend_handles_labels()[0]
    assert (marks[none.get_color()], marks[vpc.get_color()]) == ([4], [1, 2, 4])
    assert key.get_label().startswith("undefined") and len(ax.get_legend().texts) == 3
    assert ax.get_xlim()[1] > 4 and ax.get_ylim()[0] > 100


def test_named_values_are_not_joined(make_result, ax):
    analysis.plot_sensitivity(make_result(chain_ratio=["1/t", "0.1"]), "chain_ratio", ax=ax)
    assert ax.lines[0].get_linestyle() == "None" and len(ax.collections[0].get_segments()) == 2


@pytest.mark.parametrize("plot", [analysis.plot_lifetime, analysis.plot_performance_matrix])
@pytest.mark.parametrize("tasks", [3, 40])
def test_a_few_tasks_go_by_their_mazes_names(make_result, ax, plot, tasks):
    names = [f"room {number}" for number in range(tasks)]
    plot(make_result(4, within={"task": tasks}, retention=True).assign_coords(maze=("task", names)), ax=ax)
    assert (tick_texts(ax.xaxis) == names) == (tasks == 3)


def test_lines_are_labelled_and_sized_by_rcparams(make_result):
    result = make_result(transfer=["$a$", "_b"], within={"task": 2}, limit=10**6)
    with pyplot.rc_context({"legend.fontsize": 5, "lines.markersize": 2}):
        ax = analysis.plot_lifetime(result, ax=Figure().add_subplot())
    assert [label.strip() for label in ax.get_legend_handles_labels()[1]] == [r"\$a\$", "_b"]
    assert (ax.get_legend().texts[0].get_size(), ax.lines[0].get_markersize()) == (5, 2)


def test_a_heat_map_can_be_restyled(make_result):
    result = make_result(learning_rate=[0.1, 1.0], epsilon=[1, 4], limit=2000)
    with pyplot.rc_context({"font.size": 5}):
        ax = analysis.plot_heat_map(result, cmap="Greys", ax=Figure().add_subplot())
    ax.set_xlabel("α")
    darkest, _, _, lightest, note = ax.texts
    assert (darkest.get_color(), lightest.get_color(), lightest.get_size()) == ("white", "black", 4.5)
    assert note.get_text().startswith("in brackets")


@pytest.mark.parametrize(("values", "labelled"), [([1, 2, 4, 8], True), ([1, 2, 2.1, 8], False)])
def test_values_are_ticks_unless_they_crowd(make_result, ax, values, labelled):
    analysis.plot_sensitivity(make_result(4, epsilon=values), "epsilon", ax=ax)
    assert (ax.get_xticks().tolist() == values) == labelled


def test_crowded_values_are_all_ticked_and_some_labelled(make_result):
    values = [2.0**power for power in range(-3, 6)]
    ax = analysis.plot_sensitivity(make_result(4, epsilon=values), "epsilon", ax=Figure((2.5, 2)).add_subplot())
    assert (ax.get_xticks().tolist(), ax.get_xticks(minor=True).tolist()) == (values[::2], values[1::2])


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([0.03, 0.06781, 0.1533], [0.03, 0.068, 0.15]),
        ([0.0625, 0.125, 0.25], [0.0625, 0.125, 0.25]),
        ([0.9, 0.999, 0.9999], [0.9, 0.999, 0.9999]),
        ([31.62, 316.2, 3162.3], [32, 316, 3162]),
        ([0.06781], [0.06781]),
    ],
)
def test_computed_values_are_rounded_as_their_spacing_allows(values, shown):
    assert labels.rounded(values) == shown


def test_short_numbers_keep_both_digits():
    assert list(map(labels.short_number, [0.8, 0.77, -0.05, 0, 1, 9.97])) == [".80", ".77", "-.050", "0", "1.0", "10"]


@pytest.mark.parametrize(("factor", "wide"), [(2, False), (6, True)])
def test_a_wide_span_gets_a_log_scale(make_result, ax, factor, wide):
    result = make_result(4, learning_rate=[1, 2], epsilon=[1, 2], limit=10**6)
    result["steps"][:] = 100
    result["steps"][0, 0] *= factor
    assert isinstance(analysis.plot_heat_map(result, ax=ax).images[0].norm, LogNorm) == wide
    assert (analysis.plot_sensitivity(result, "epsilon", ax=Figure().add_subplot()).get_yscale() == "log") == wide


def names_in(ax):
    return [text.get_text() for text in (ax.get_legend().texts if ax.get_legend() else ax.get_yticklabels())]


@pytest.mark.parametrize("plot", BY_METHOD)
def test_the_only_axis_stands_in_for_the_methods(make_result, ax, plot):
    plot(make_result(8, kind=["double_q", "ppo"], within={"task": 2}, curves=3, limit=10**6), ax=ax)
    assert names_in(ax) == ["double_q", "ppo"]
    assert not any("kind" in line.get_label() for line in ax.lines)


def test_a_comparison_needs_an_axis(make_result):
    with pytest.raises(InputError, match="no axis of settings"):
        analysis.plot_comparison(make_result())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", BY_METHOD)
@pytest.mark.parametrize("stacked", [False, True])
def test_several_axes_give_a_line_for_each_combination(make_result, ax, plot, stacked):
    axes = {"transfer": ["none", "vpc"], "remedy": ["none", "redo"]}
    result = make_result(8, within={"task": 44}, curves=3, limit=10**6, **axes)
    plot(result.stack(both=list(axes)), ax=ax) if stacked else plot(result, by=list(axes), ax=ax)
    assert names_in(ax) == ["none, none", "none, redo", "vpc, none", "vpc, redo"]


def test_a_combination_has_its_first_settings_colour_and_its_own_runs(make_result, ax):
    result = make_result(8, transfer=["none", "vpc"], epsilon=[4, 1], within={"task": 3}, limit=10**6)
    analysis.plot_lifetime(result, by=["epsilon", "transfer"], ax=ax)
    medians = result.steps.median("seed").sortby("epsilon").transpose("epsilon", "transfer", "task")
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], medians.values.reshape(4, 3))
    assert [line.get_linestyle() for line in ax.lines] == ["-", "--"] * 2
    assert ax.lines[0].get_color() == ax.lines[1].get_color() != ax.lines[2].get_color()
    assert ax.lines[1].get_label() == "epsilon 1, vpc"
    for by, message in [(["transfer", "epsilo"], "no axis 'epsilo'"), (["transfer", "task"], "already on the plot")]:
        with pytest.raises(InputError, match=message):
            analysis.plot_lifetime(result, by=by)
