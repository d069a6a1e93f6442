"""Estimates and their intervals, on plain arrays. Seeds are independent, and the runs within a seed are not."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from lrl_jax.analysis.statistics.bootstrap import Statistic, means_with_one_more, resample, studentised_means
from lrl_jax.core.errors import InputError

FEWEST_SEEDS = 6
"""Even the whole range of five seeds holds their median only 94% of the time."""
RUNS_TO_MEET_A_TRAP = 500
"""Under the best methods one run in a few hundred is trapped, and costs twenty times as much as the others."""
MOST_STRETCH = 5
"""A mean's interval that would need more is not given."""


class Estimate(NamedTuple):
    """NaN stands for a figure that censoring leaves undefined, and for an interval that the seeds cannot give."""

    estimate: float
    low: float
    high: float


def estimate(
    values: ArrayLike, statistic: Statistic = "median", confidence: float = 0.95, *, censored: ArrayLike = False
) -> Estimate:
    """A statistic of `values[seed]` or `values[seed, within]`, pooled, with an interval that resamples whole seeds.

    `censored` marks runs that never finished: they rank above all others, and enter a mean at their value.
    """
    values, censored = np.asarray(values), np.asarray(censored, bool)
    if values.ndim == 0 or values.size == 0:
        raise InputError(f"values needs one row for each seed, and at least one seed; its shape is {values.shape}.")
    if censored.shape not in ((), values.shape):
        raise InputError(f"censored has the shape {censored.shape}, but values has {values.shape}.")
    shape = (1, len(values), -1)
    unfinished = np.broadcast_to(censored, values.shape).reshape(shape)
    return Estimate(*estimate_cells(values.reshape(shape), unfinished, statistic, confidence)[0].tolist())


def estimate_cells(values: np.ndarray, unfinished: np.ndarray, statistic: Statistic, confidence: float) -> np.ndarray:
    """From [cell, seed, within] to [cell, (estimate, low, high)]."""
    if statistic == "mean":
        return _within_limit(mean_interval(values, confidence), values, unfinished, confidence)
    return percentile_interval(resample(values, unfinished, statistic), values.shape[1], confidence)


def percentile_interval(draws: np.ndarray, seeds: int, confidence: float) -> np.ndarray:
    """From [..., 1 + resamples] to [..., (estimate, low, high)], by percentiles widened for few seeds."""
    if not _enough(seeds, confidence):
        return _figures(draws[..., 0])
    # Plain percentiles act like a z interval with a biased variance; this tail makes them act like a t interval.
    tail = special.ndtr(-math.sqrt(seeds / (seeds - 1)) * _student(seeds, confidence))
    # A resample with no value could lie anywhere, so it counts against both ends.
    low, high = (_lowest(sign * draws[..., 1:], tail) * sign for sign in (1, -1))
    return _figures(draws[..., 0], low, high)


def mean_interval(values: np.ndarray, confidence: float) -> np.ndarray:
    """From [cell, seed, within] to [cell, (estimate, low, high)], by the bootstrap-t, which allows for skew.

    A sample that has met no trapped run looks both cheap and steady, and no resampling of it can tell. So the interval
    is stretched by as much as the runs are too few to have met one.
    """
    seeds, by_seed = values.shape[1], values.mean(axis=2, dtype=np.float64)
    mean = by_seed.mean(axis=1)
    if not _enough(seeds, confidence):
        return _figures(mean)
    variance = by_seed.var(axis=1)
    variance[variance <= (1e-12 * mean) ** 2] = np.nan  # seeds that all agree show nothing of their spread
    independent_runs = seeds * np.clip(values.var(axis=(1, 2), dtype=np.float64) / variance, 1, values.shape[2])
    stretch = np.sqrt(RUNS_TO_MEET_A_TRAP / independent_runs).clip(min=1)
    error = np.where(stretch <= MOST_STRETCH, stretch * np.sqrt(variance / seeds), np.nan)
    student = _student(seeds, confidence) * math.sqrt(seeds / (seeds - 1))
    pivots, tail = studentised_means(values), (1 - confidence) / 2
    below, above = (np.maximum(-_lowest(sign * pivots, tail), student) for sign in (-1, 1))
    return _figures(mean, mean - below * error, mean + above * error)


def _within_limit(figures: np.ndarray, values: np.ndarray, unfinished: np.ndarray, confidence: float) -> np.ndarray:
    """A mean's figures, narrowed in each cell whose longest run is at its limit.

    The stretch allows for a trap of unknown cost. Here the cost is known, and no unseen seed can exceed it.
    """
    longest = values.max(axis=(1, 2))
    at_limit = (unfinished & (values == longest[:, None, None])).any(axis=(1, 2))
    known = at_limit & (values.min(axis=(1, 2)) >= 0) & np.isfinite(figures).all(axis=1)
    limits = longest[known, None]
    if known.any() and values.shape[1] < RUNS_TO_MEET_A_TRAP:
        bounded = bounded_mean_interval(values[known], 0, limits, confidence)
        figures[known, 1:] = figures[known, 1:].clip(bounded[:, 1:2], bounded[:, 2:])
    figures[known, 1:] = figures[known, 1:].clip(0, limits)
    return figures


def bounded_mean_interval(values: np.ndarray, least: float, most: float | np.ndarray, confidence: float) -> np.ndarray:
    """Gaffke's (2005), for values within known bounds: each end allows for an unseen seed at its bound."""
    mean, tail = values.mean(axis=(1, 2), dtype=np.float64), (1 - confidence) / 2
    if not _enough(values.shape[1], confidence):
        return _figures(mean)
    low, high = means_with_one_more(values, least), means_with_one_more(values, most)
    return _figures(mean, _lowest(low, tail), -_lowest(-high, tail))


def share_interval(share: np.ndarray, variance: np.ndarray, seeds: int, confidence: float) -> np.ndarray:
    """Korn and Graubard's (1998): the exact binomial interval for as many trials as would give that variance."""
    if not _enough(seeds, confidence):
        return _figures(share)
    tail, varies = (1 - confidence) / 2, variance > 1e-20
    trials = np.where(varies, share * (1 - share) / np.where(varies, variance, 1), seeds)
    trials = trials * (special.ndtri(tail) / _student(seeds, confidence)) ** 2
    hits, misses = trials * share, trials * (1 - share)
    low = np.where(share == 0, 0, special.betaincinv(hits, misses + 1, tail))
    high = np.where(share == 1, 1, special.betaincinv(hits + 1, misses, 1 - tail))
    return _figures(share, low, high)


def _enough(seeds: int, confidence: float) -> bool:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence}.")
    return seeds >= FEWEST_SEEDS and 2.0 ** (1 - seeds) <= 1 - confidence


def _student(seeds: int, confidence: float) -> float:
    return special.stdtrit(seeds - 1, (1 + confidence) / 2)


def _lowest(draws: np.ndarray, share: float) -> np.ndarray:
    """The value below which `share` of the draws lie, NaN being the lowest of all."""
    rank = max(round(share * (draws.shape[-1] + 1)) - 1, 0)
    return np.partition(np.where(np.isnan(draws), -np.inf, draws), rank, axis=-1)[..., rank]


def _figures(value: np.ndarray, low: ArrayLike = np.nan, high: ArrayLike = np.nan) -> np.ndarray:
    figures = np.stack(np.broadcast_arrays(value, low, high), axis=-1)
    return np.where(np.isfinite(figures), figures, np.nan)
