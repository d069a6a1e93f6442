"""A 95% interval holds the truth that often on skewed runs, however few the seeds, or it is not given."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import lrl_jax
from lrl_jax import analysis

SAMPLES, AT_LEAST = 600, 0.925
"""Three standard errors under 95%, for so many samples."""
STATISTICS = {"median": np.median, "mean": np.mean, "iqm": lambda values: stats.trim_mean(values, 0.25)}


@pytest.fixture(scope="module")
def trapped():
    """Real steps of two methods, a few of whose runs are trapped at many times the usual cost."""
    sections = {"tasks": {"family": "random_mazes"}, "learner": {"kind": "trace"}}
    methods = {"method": ["recommended", "both_biases"]}
    return lrl_jax.run({"seeds": 10_000, **sections, "transfer": methods}).steps.values


@pytest.fixture(params=["lognormal", "trapped"])
def population(request):
    lognormal = np.random.default_rng(0).lognormal(size=(2, 100_000)) * [[0.8], [1]]
    return lognormal if request.param == "lognormal" else request.getfixturevalue("trapped")


def samples_of(population, seeds, name="steps"):
    drawn = population[:, np.random.default_rng(seeds).integers(population.shape[1], size=(SAMPLES, seeds))]
    return xr.Dataset({name: (("transfer", "sample", "seed"), drawn)}, {"transfer": ["a", "b"]})


def assert_holds(low, high, truth, given=True):
    assert (low.notnull() & high.notnull()).mean() == given
    assert (1 - ((low > truth) | (high < truth)).mean("sample") >= AT_LEAST).all()


@pytest.mark.slow
@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("seeds", [5, 6, 10, 20, 50, 200])
def test_summaries_and_comparisons(population, statistic, seeds):
    samples, given = samples_of(population, seeds), seeds >= (20 if statistic == "mean" else 6)
    a, b = map(STATISTICS[statistic], population)
    summary = analysis.summarise(samples, statistic=statistic)
    assert_holds(summary.low, summary.high, xr.DataArray([a, b], dims="transfer"), given)
    found = analysis.compare(samples, "a", "b", statistic=statistic)
    assert_holds(found.difference_low, found.difference_high, a - b, given)
    assert_holds(found.ratio_low, found.ratio_high, a / b, given)
    chance = stats.mannwhitneyu(*population[::-1]).statistic / population.shape[1] ** 2
    assert_holds(found.probability_of_improvement_low, found.probability_of_improvement_high, chance, seeds >= 6)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [5, 6, 20])
def test_survival(population, seeds):
    samples = samples_of(population, seeds).sel(transfer="b")
    times = np.quantile(population[1], [0.05, 0.5, 0.95])
    band = analysis.survival_curve(samples, times=times)
    assert_holds(band.low, band.high, xr.DataArray([0.95, 0.5, 0.05], dims="time"), seeds >= 6)
    area = analysis.restricted_mean(samples, horizon=times[2])
    assert_holds(area.low, area.high, population[1].clip(max=times[2]).mean(), seeds >= 20)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [5, 6, 20, 200, 2000])
def test_performance_and_forward_transfer(population, seeds):
    performance = 1 / (1 + population / np.median(population))
    samples = samples_of(performance, seeds, "performance").expand_dims(episode=[1])
    a, b = performance.mean(axis=1)
    mean = analysis.summarise(samples, "performance", "mean").sel(transfer="a")
    assert_holds(mean.low, mean.high, a, seeds >= 6)
    transfer = analysis.summarise(analysis.forward_transfer(samples, control="b")).sel(transfer="a")
    assert_holds(transfer.low, transfer.high, (a - b) / (1 - b), seeds >= 20)


def assert_holds_where_given(summary, truth):
    assert (1 - ((summary.low > truth) | (summary.high < truth)).mean("sample") >= AT_LEAST).all()


@pytest.mark.parametrize("seeds", [8, 20, 50])
@pytest.mark.parametrize("mean", [0.003, 0.05, 0.4])
def test_a_share_of_units_gets_the_interval_of_any_other_reading(mean, seeds):
    rng = np.random.default_rng(0)
    shares = rng.binomial(32, rng.beta(2 * mean, 2 * (1 - mean), (2, 100_000))) / 32
    summary = analysis.summarise(samples_of(shares, seeds, "dormant_share"), statistic="mean")
    other = analysis.summarise(samples_of(shares, seeds, "entropy"), statistic="mean")
    xr.testing.assert_equal(summary.high, other.high.clip(max=1))
    assert_holds_where_given(summary, xr.DataArray(shares.mean(axis=1), dims="transfer"))


@pytest.mark.parametrize(("seeds", "tasks"), [(8, 15), (20, 1), (50, 1), (200, 1)])
@pytest.mark.parametrize("limit", [1, 4, 30])
def test_a_mean_of_runs_that_met_their_limit_stays_below_it(limit, seeds, tasks):
    def drawn(samples):
        rng = np.random.default_rng(samples)
        return (rng.lognormal(0, 0.5, (samples, seeds, 1)) * rng.lognormal(0, 1, (samples, seeds, tasks))).clip(
            0, limit
        )

    steps = xr.DataArray(drawn(SAMPLES), dims=("sample", "seed", "task"))
    summary = analysis.summarise(xr.Dataset({"steps": steps, "censored": steps == limit}), statistic="mean")
    assert summary.high.notnull().mean() > 0.5
    assert not ((summary.censored > 0) & ((summary.high > limit) | (summary.low <= 0))).any()
    assert_holds_where_given(summary, drawn(20_000).mean())
