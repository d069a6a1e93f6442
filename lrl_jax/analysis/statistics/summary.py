"""Summaries over seeds."""

import numpy as np
import xarray as xr

from lrl_jax.analysis import finish_lines
from lrl_jax.analysis.results import Names
from lrl_jax.analysis.statistics.bootstrap import Statistic
from lrl_jax.analysis.statistics.samples import Samples


def summarise(
    result: xr.Dataset | xr.DataArray,
    variable: str | None = None,
    statistic: Statistic | None = None,
    confidence: float = 0.95,
    *,
    keep: Names = (),
) -> xr.Dataset:
    """A statistic over seeds, by default the median of the result's score, with an interval that resamples whole seeds.

    `target`, `task` and `repeat` are pooled unless named in `keep`. Beside `estimate`, `low` and `high` come the
    `censored` and `non_finite` shares, the number of `seeds`, and two flags: `undefined` for a NaN that stands for a
    figure that depends on unfinished runs, and `restricted` for a mean that scores such runs at their limit.
    """
    runs = Samples.of(result, variable, keep)
    statistic = runs.statistic(statistic)
    finish_lines.warn(runs.result, runs.variable)
    figures = np.concatenate([runs.estimates(cells, statistic, confidence) for cells in runs.batches()])
    cut_short, missing = runs.unfinished.any(axis=(1, 2)), np.isnan(figures[:, 0])
    return xr.Dataset(
        {
            **{name: runs.label(column) for name, column in zip(("estimate", "low", "high"), figures.T, strict=True)},
            **runs.context(),
            "undefined": runs.label(cut_short & missing),
            "restricted": runs.label(cut_short & ~missing & (statistic == "mean")),
            "seeds": runs.seeds,
        },
        attrs={"variable": runs.variable, "statistic": statistic, "confidence": confidence},
    )
