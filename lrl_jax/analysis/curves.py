"""Learning curves with a value for every run at every episode, so that no average drops a run."""

import numpy as np
import xarray as xr

from lrl_jax.analysis.results import require_variable, unfinished

CURVES = ("performance", "episode_steps")
HELD_EPISODES = 20
LENGTH_SETTINGS = ("goals", "max_episodes")
"""Settings that, as axes, pad the shorter curves."""


def complete_curve(result: xr.Dataset, variable: str = "performance") -> xr.DataArray:
    """A recorded curve with its gaps filled.

    A run that stopped because it had learned holds the mean of its last 20 episodes. A censored or non-finite run has
    performance 0, and NaN steps, from then on. Episodes beyond a setting's own length stay NaN.
    """
    curve = require_variable(result, variable)
    finished = curve.notnull()
    position = xr.DataArray(np.arange(curve.sizes["episode"]), dims="episode")
    latest = finished & (position >= finished.sum("episode") - HELD_EPISODES)
    held = curve.where(latest, 0).sum("episode", skipna=False) / latest.sum("episode").clip(min=1)
    after_the_end = held.where(~unfinished(result), 0 if variable == "performance" else np.nan)
    return curve.where(finished, after_the_end.astype(curve.dtype)).where(in_schedule(result)).rename(variable)


def in_schedule(result: xr.Dataset) -> xr.DataArray:
    """False for the episodes that only pad a shorter setting."""
    scheduled = xr.ones_like(result["episode"], dtype=bool)
    for name in LENGTH_SETTINGS:
        if name in result.coords:
            scheduled = scheduled & (result["episode"] <= result[name])
    return scheduled
