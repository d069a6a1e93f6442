import numpy as np
import pytest
from matplotlib.figure import Figure

from lrl_jax import analysis
from lrl_jax.core.errors import InputError

METHODS = ["none", "vpc"]


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture
def grid(make_result):
    """`none` ignores epsilon. Its rate 0.1 is best on the first half of the seeds, and the worst on the others."""
    result = make_result(80, transfer=METHODS, learning_rate=[0.01, 0.1, 1.0], epsilon=[1, 4], limit=10**6)
    result["steps"][0] = result.steps[0, :, :1].values
    result["steps"][0, 1, :, :40] = 1
    result["steps"][0, 1, :, 40:] = 2 * result.steps[1, 1, 0, 40:].values
    return result.assign_coords(ignores_epsilon=("transfer", [True, False]))


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_a_baseline_is_tuned_on_seeds_that_are_not_reported(grid, statistic):
    found = analysis.ratio_to_baseline(grid, statistic=statistic).sel(transfer="vpc")
    assert (found.baseline_learning_rate, found.seeds) == (0.1, 40)
    assert found.ratio.sel(learning_rate=0.1, epsilon=1) == pytest.approx(0.5)
    later = grid.isel(seed=slice(40, None)).copy(deep=True)
    later["steps"][0] = later.steps[0, 1].values
    expected = analysis.compare(later, "vpc", "none", statistic=statistic)
    for name in ("ratio", "ratio_low", "ratio_high"):
        np.testing.assert_allclose(found[name], expected[name])


def test_a_baseline_with_nothing_to_tune_uses_every_seed(grid):
    assert analysis.ratio_to_baseline(grid.sel(learning_rate=1.0)).seeds == 80


def test_each_problem_has_a_baseline_of_its_own(make_result):
    axes = {"transfer": METHODS, "slip": [0.2, 0.0], "learning_rate": [0.1, 1.0]}
    result = make_result(limit=10**6, spec={"tasks": {"rooms": {"slip": "(axis)"}}}, **axes)
    result["steps"][0, 0, 1] *= 3
    found = analysis.ratio_to_baseline(result, statistic="mean")
    assert found.baseline_learning_rate.values.tolist() == [0.1, 1.0]
    means = result.steps[..., 20:].mean("seed").values
    expected = means[1] / [[means[0, 0, 0]], [means[0, 1, 1]]]
    np.testing.assert_allclose(found.ratio.sel(transfer="vpc"), expected)
    ax = analysis.plot_heat_map(result, "learning_rate", "slip", None, "mean", baseline="none", ax=Figure().gca())
    np.testing.assert_allclose(ax.images[0].get_array(), expected[::-1])
    with pytest.raises(InputError, match="whether 'slip' changes the problem"):
        analysis.ratio_to_baseline(result.steps)
    named = analysis.ratio_to_baseline(result.steps, statistic="mean", over="learning_rate")
    np.testing.assert_array_equal(named.ratio, found.ratio)


def test_a_baseline_from_another_result_is_paired_by_seed(grid):
    other = grid.sel(transfer="none").isel(seed=slice(None, None, -1))
    found = analysis.ratio_to_baseline(grid.sel(transfer="vpc"), other)
    np.testing.assert_array_equal(found.ratio_low, analysis.ratio_to_baseline(grid).ratio_low.sel(transfer="vpc"))


def test_what_cannot_be_set_against_a_baseline_is_refused(grid, make_result, ax):
    own, sizes = grid.sel(transfer="vpc"), make_result(size=[8, 12])
    jumpstart = analysis.jumpstart(make_result(transfer=METHODS, curves=2))
    for arguments, message in [
        ((grid, "nome"), "Did you mean 'none'"),
        ((own, "none"), "no 'transfer' axis"),
        ((grid, 3), "a method's name or a result"),
        ((own, grid.isel(seed=slice(10))), "same seeds"),
        ((grid.isel(seed=[0]),), "at least 2 seeds"),
        ((sizes, sizes.sel(size=[8])), "run with size 8"),
        ((make_result(size=[8, 10]), sizes), "not run with size 10"),
        ((make_result(), sizes), "has the axis 'size'"),
        ((make_result(), make_result(within={"task": 2})), "as many targets"),
        ((jumpstart,), "can be negative"),
    ]:
        with pytest.raises(InputError, match=message):
            analysis.ratio_to_baseline(*arguments)
    for options, message in [
        ({"over": "epsilon"}, "needs one"),
        ({"baseline": "none", "over": "epsilo"}, "no axis 'epsilo'"),
        ({"baseline": "none", "limits": (2, 3)}, "either side of 1"),
        ({"limits": (3, 2)}, "the lower first"),
    ]:
        with pytest.raises(InputError, match=message):
            analysis.plot_heat_map(grid.sel(transfer=["none"]), ax=ax, **options)


def hatched(ax):
    cells = [path for shapes in ax.collections if shapes.get_hatch() for path in shapes.get_paths()]
    return {tuple(path.vertices[:4].mean(axis=0).round().astype(int).tolist()) for path in cells}


def test_a_heat_map_hatches_the_cells_whose_interval_includes_one(grid, ax):
    control = grid.steps[0, 1, 0].values
    grid["steps"][1, 2, 0] = control * np.resize([0.8, 1.2], 80)
    grid["steps"][1, 0, 1] = 3 * control + np.arange(80)
    analysis.plot_heat_map(grid, baseline="none", ax=ax)
    ratios = analysis.ratio_to_baseline(grid).sel(transfer="vpc")
    np.testing.assert_array_equal(ax.images[0].get_array(), ratios.ratio.T)
    assert hatched(ax) == {(2, 0)}
    assert "none, tuned to learning_rate 0.1; 40" in ax.texts[-1].get_text()
    red, _, blue, _ = ax.images[0].to_rgba(np.array([0.5, 1, 3])).T
    assert blue[0] > red[0] and min(red[1], blue[1]) > 0.9 and red[2] > blue[2]


def test_a_cell_without_an_interval_is_not_shown_as_a_difference(grid, ax):
    analysis.plot_heat_map(grid.isel(seed=slice(4)), baseline="none", ax=ax)
    assert len(hatched(ax)) == 6 and "or is unknown" in ax.texts[-1].get_text()


def test_a_sensitivity_plot_gives_its_baseline_a_colour_and_one_legend(grid, ax):
    analysis.plot_sensitivity(grid, "epsilon", baseline="none", ax=ax)
    *lines, level = ax.lines
    later = grid.steps[..., 40:].median("seed")
    np.testing.assert_array_equal([line.get_ydata() for line in lines], later[1])
    assert set(level.get_ydata()) == {later[0, 1, 0].item()} and ax.get_ylim()[1] > later[0, 1, 0]
    assert len({line.get_color() for line in ax.lines}) == 4
    assert [text.get_text() for text in ax.get_legend().texts][2:] == ["1", "none, tuned to learning_rate 0.1"]
    assert (ax.get_legend().get_title().get_text(), lines[2].get_label()) == ("learning_rate", "learning_rate 1")
    assert level.get_zorder() > max(line.get_zorder() for line in lines)


def test_a_baseline_follows_an_axis_that_changes_the_problem(make_result, ax):
    result = make_result(transfer=METHODS, size=[12, 8], learning_rate=[1, 2, 3], limit=10**6)
    analysis.plot_sensitivity(result, "size", baseline="none", ax=ax)
    np.testing.assert_array_equal(ax.lines[-1].get_ydata(), result.steps[0, ::-1, 2, 20:].median("seed"))
    assert "edge" in ax.lines[-1].get_label()
