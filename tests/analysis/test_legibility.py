"""Three panels across 7 inches at 8 pt: no text is tiny, cut off or written over another."""

import itertools

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnnotationBbox
from matplotlib.text import Text

from lrl_jax import analysis
from lrl_jax.core.errors import InputError

METHODS = ["none", "warm_start", "both_biases", "recommended"]
RATES = [0.06, 0.125, 0.25, 0.5, 1, 2, 4]


@pytest.fixture
def panels():
    with rc_context({"font.size": 8}):
        yield Figure((7, 2.6), layout="constrained").subplots(1, 3)


@pytest.fixture
def faults(monkeypatch):
    def of(figure):
        drawn, draw = {}, Text.draw

        def record(text, renderer):
            draw(text, renderer)
            if text.get_visible() and text.get_text():
                drawn[text] = Text.get_window_extent(text, renderer).padded(-0.5)

        monkeypatch.setattr(Text, "draw", record)
        figure.draw_without_rendering()
        assert len(drawn) > 15
        found = [f"tiny: {text}" for text in drawn if text.get_size() < 6]
        found += [f"cut off: {text}" for text, box in drawn.items() if figure.bbox.count_contains(box.corners()) < 4]
        return found + [f"{a} on {b}" for a, b in itertools.combinations(drawn, 2) if drawn[a].overlaps(drawn[b])]

    return of


def test_an_ablations_panels(make_result, panels, faults):
    grid = make_result(transfer=["none", "both_biases"], learning_rate=RATES, epsilon=RATES, limit=2000)
    analysis.plot_heat_map(grid, baseline="none", ax=panels[0])
    analysis.plot_sensitivity(grid.sel(epsilon=[1, 2, 4]), "learning_rate", baseline="none", ax=panels[1])
    analysis.plot_lifetime(make_result(8, transfer=METHODS, within={"task": 200}, limit=2000), ax=panels[2])
    assert faults(panels[0].figure) == []


@pytest.mark.parametrize("part", [slice(None), slice(1, 6)])
def test_the_documented_figure_of_a_whole_grid(make_result, panels, faults, part):
    axes = {"learning_rate": np.geomspace(0.03, 4, 7)[part], "epsilon": [0.25, 0.5, 1, 2, 4, 8][part]}
    grid = make_result(transfer=["none", "both_biases"], limit=900, **axes)
    analysis.plot_heat_map(grid, statistic="mean", baseline="none", ax=panels[0])
    analysis.plot_sensitivity(grid, "epsilon", statistic="mean", baseline="none", ax=panels[1])
    analysis.plot_learning_curves(make_result(transfer=["none", "both_biases"], curves=20), ax=panels[2])
    assert faults(panels[0].figure) == []
    assert panels[1].bbox.height > 1.2 * panels[1].figure.dpi
    rates, legend = ["0.03", "0.068", "0.15", "0.35", "0.78", "1.8", "4"][part], panels[1].get_legend()
    assert [tick.get_text() for tick in panels[0].get_xticklabels()] == rates
    assert [text.get_text() for text in legend.texts[:-1]] == rates
    assert legend.get_title().get_text().startswith("learning_rate") and "censored" in legend.get_title().get_text()
    assert panels[1].get_yscale() == "linear" or panels[1].get_ylim()[0] > 1  # though an interval nearly reaches 0
    assert panels[1].get_xticks().tolist() == axes["epsilon"]


def test_a_tall_legend_pushes_no_label_off_the_page(make_result, panels, faults):
    methods = [f"a_method_with_a_long_name_{number}" for number in range(10)]
    grid = make_result(8, transfer=methods, epsilon=[1, 2], limit=1000)
    analysis.plot_sensitivity(grid, "epsilon", statistic="mean", ax=panels[1])
    assert faults(panels[0].figure) == []


def test_dots_have_a_key_at_their_own_scale(make_result, panels):
    grid = make_result(8, learning_rate=RATES, epsilon=RATES, limit=1500)
    ax = analysis.plot_heat_map(grid, ax=panels[0])
    (key,) = ax.findobj(AnnotationBbox)
    shares = [float(text.get_text()[:-1]) / 100 for text in key.findobj(Text)[1:]]
    whole = ax.collections[0].get_sizes().max() / grid.censored.mean("seed").max().item()
    assert len(shares) == 3
    np.testing.assert_allclose([dot.get_markersize() ** 2 / whole for dot in key.findobj(Line2D)], shares)


def test_hatching_stops_short_of_a_cells_digits(make_result, panels):
    grid = make_result(4, transfer=["none", "vpc"], learning_rate=[1, 2], epsilon=[1, 2], limit=10**6)
    *cells, _ = analysis.plot_heat_map(grid, baseline="none", ax=panels[0]).texts
    assert [cell.get_bbox_patch().get_facecolor()[3] for cell in cells] == [1] * 4


def test_the_methods_panels(make_result, panels, faults):
    result = make_result(transfer=METHODS, curves=20, limit=2000)
    plots = analysis.plot_comparison, analysis.plot_survival, analysis.plot_learning_curves
    for plot, ax in zip(plots, panels, strict=True):
        plot(result, ax=ax)
    assert faults(panels[0].figure) == []


def test_heat_maps_write_only_what_fits(make_result, panels, faults):
    grid = make_result(8, learning_rate=RATES, epsilon=RATES, limit=1500)
    analysis.plot_heat_map(grid, ax=panels[0])
    analysis.plot_heat_map(grid.isel(learning_rate=[0, 1], epsilon=[0, 1, 2]), ax=panels[1])
    analysis.plot_performance_matrix(make_result(4, within={"task": 12}, retention=True), ax=panels[2])
    assert faults(panels[0].figure) == []
    assert [len(ax.texts) for ax in panels] == [0, 7, 0]
    assert [len(ax.findobj(AnnotationBbox)) for ax in panels] == [1, 0, 0]


def test_cells_that_are_squeezed_afterwards_are_not_written_over(make_result, faults):
    grid = make_result(4, learning_rate=range(1, 8), epsilon=RATES, limit=10**6)
    ax = analysis.plot_heat_map(grid, ax=Figure(layout="constrained").add_subplot())
    assert len(ax.texts) == 49
    ax.figure.set_size_inches(2.4, 4.8)
    assert faults(ax.figure) == []


def test_a_key_fits_a_figure_without_a_layout(make_result, faults):
    grid = make_result(transfer=["none", "vpc"], learning_rate=RATES, epsilon=[1, 2], limit=2000)
    assert faults(analysis.plot_heat_map(grid, baseline="none", ax=Figure().add_subplot()).figure) == []


def test_the_dots_key_fits_a_figure_without_a_layout(make_result, faults):
    grid = make_result(8, transfer=["none", "vpc"], learning_rate=range(1, 17), epsilon=[1, 2], limit=1000)
    ax = analysis.plot_heat_map(grid, statistic="mean", baseline="none", ax=Figure().add_subplot())
    assert ax.findobj(AnnotationBbox) and faults(ax.figure) == []


@pytest.mark.parametrize("limits", [(110, 1100), (310, 9000), (0.02, 10**7)])
def test_a_log_colour_bar_has_ticks(make_result, panels, limits):
    image = analysis.plot_heat_map(make_result(4, learning_rate=[1, 2], epsilon=[1, 2]), limits=limits, ax=panels[0])
    ticks = image.images[0].colorbar.get_ticks()
    assert 3 <= len(ticks) <= 7 and limits[0] <= min(ticks) and max(ticks) <= limits[1]


def test_a_long_lifetime_pools_its_tasks_and_keeps_its_spikes(make_result):
    result = make_result(8, within={"task": 198}, limit=10**6)
    result["censored"][:2, -3:] = True
    ax = analysis.plot_lifetime(result, ax=Figure().add_subplot())
    pooled, single = ax.lines
    assert len(pooled.get_xdata()) == 40 and list(pooled.get_xdata()[[0, -1]]) == [2, 196]
    assert pooled.get_ydata()[1] == result.steps[:, 5:10].median()
    assert pooled.get_ydata()[-1] == np.median(result.steps.where(~result.censored, np.inf)[:, -3:])
    np.testing.assert_array_equal(single.get_ydata()[:195], result.steps.median("seed")[:195])
    assert "0.4% censored" in pooled.get_label()
    (every,) = analysis.plot_lifetime(result, window=1, ax=Figure().add_subplot()).lines
    assert len(every.get_xdata()) == 198
    with pytest.raises(InputError, match="window must be"):
        analysis.plot_lifetime(result, window=0)
