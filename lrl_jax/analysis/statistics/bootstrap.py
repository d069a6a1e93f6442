"""The bootstrap over whole seeds, on plain arrays.

`scipy.stats.bootstrap` copies the sample for every resample, which takes minutes for a million runs. Here a resample
is a row of weights on blocks of seeds, so the runs are sorted once and the rest is a small matrix product.
"""

import functools
import math
from typing import Literal, get_args

import numpy as np
from scipy import sparse

from lrl_jax.core.errors import InputError, suggest

Statistic = Literal["median", "mean", "iqm"]
RESAMPLES = 1000
MOST_BLOCKS = 512
"""More seeds than this are dealt into this many blocks, which are as independent as the seeds are."""


def resample(
    values: np.ndarray, unfinished: np.ndarray, statistic: Statistic, resamples: int = RESAMPLES
) -> np.ndarray:
    """From [cell, seed, within] to [cell, 1 + resamples]: the statistic of the sample, then of each resample.

    It is infinite where it depends on an unfinished run. Every call draws the same seeds, so calls are paired.
    """
    if statistic not in get_args(Statistic):
        raise InputError(f"There is no statistic '{statistic}'. {suggest(statistic, get_args(Statistic))}")
    weights = block_weights(values.shape[1])[: 1 + resamples]
    if statistic == "mean":
        sums, sizes = _block_sums(values)
        return (sums @ weights.T) / (weights @ sizes)
    values = np.where(unfinished, np.inf, values.astype(np.float64))
    if statistic == "median" and resamples == 0:
        return np.median(values, axis=(1, 2))[:, None]
    draws, by_block = np.full((len(values), len(weights)), np.nan), np.ascontiguousarray(weights.T)
    for cell, sample_values in enumerate(values):
        if not np.isnan(sample_values).any():
            sample = _RankedSample(sample_values, by_block)
            draws[cell] = sample.median() if statistic == "median" else sample.interquartile_mean()
    return draws


def studentised_means(values: np.ndarray) -> np.ndarray:
    """From [cell, seed, within] to [cell, resample]: how many of its own standard errors each mean has moved."""
    sums, sizes = _block_sums(values)
    weights = block_weights(values.shape[1])[1:]
    residuals, runs = sums - sums.sum(axis=1, keepdims=True) * sizes / sizes.sum(), weights @ sizes
    shifts = residuals @ weights.T / runs
    squares = (
        residuals**2 @ weights.T - 2 * shifts * ((residuals * sizes) @ weights.T) + shifts**2 * (weights @ sizes**2)
    )
    # A resample of equal values has no standard error of its own, and takes the sample's.
    whole = (residuals**2).sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return shifts * runs / np.sqrt(np.where(squares > 1e-12 * whole, squares, whole))


def means_with_one_more(values: np.ndarray, extra: float | np.ndarray) -> np.ndarray:
    """From [cell, seed, within] to [cell, resample]: the Bayesian bootstrap, with one more seed at `extra`."""
    sums, sizes = _block_sums(values)
    weights = np.random.default_rng(0).exponential(size=(len(sizes) + 1, RESAMPLES))
    blocks, one_more = weights[:-1], weights[-1] * values.shape[2]
    return (sums @ blocks + extra * one_more) / (sizes @ blocks + one_more)


def seed_blocks(seeds: int) -> np.ndarray:
    """The block of each seed."""
    return np.arange(seeds, dtype=np.int64) * min(seeds, MOST_BLOCKS) // seeds


@functools.lru_cache(maxsize=8)
def block_weights(seeds: int) -> np.ndarray:
    """[1 + RESAMPLES, block]: how often each block is drawn. The first row is the sample itself."""
    blocks = min(seeds, MOST_BLOCKS)
    drawn = np.random.default_rng(0).integers(blocks, size=(RESAMPLES, blocks))
    weights = np.vstack([np.ones(blocks), *(np.bincount(row, minlength=blocks) for row in drawn)])
    weights.flags.writeable = False
    return weights


def _block_sums(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sums, as [cell, block], and the number of runs in each block."""
    _, seeds, within = values.shape
    starts = np.flatnonzero(np.diff(seed_blocks(seeds), prepend=-1))
    sums = np.add.reduceat(values.sum(axis=2, dtype=np.float64), starts, axis=1)
    return sums, np.diff(starts, append=seeds) * within


class _RankedSample:
    """Order statistics of every resample at once: find the bin of sorted runs that holds a rank, then search it.

    `weights` is [block, resample], and the resample is the last axis throughout.
    """

    def __init__(self, values: np.ndarray, weights: np.ndarray) -> None:
        seeds, within = values.shape
        order = np.argsort(values, axis=None)
        width = math.isqrt(len(order) // 4) + 1
        self.shape = (-(-len(order) // width), width)
        self.weights = weights
        self.resamples = np.arange(weights.shape[1])
        self.blocks = self._in_bins(seed_blocks(seeds)[order // within])
        self.values = self._in_bins(values.ravel()[order])
        self.count_below = self._sum_below_each_bin(self._in_bins(np.ones(len(order))))
        self.count = self.count_below[-1]

    def median(self) -> np.ndarray:
        lower, upper = self._values_at(np.ceil(self.count / 2)), self._values_at(np.floor(self.count / 2) + 1)
        return (lower + upper) / 2

    def interquartile_mean(self) -> np.ndarray:
        finite = np.where(np.isfinite(self.values), self.values, 0)
        sum_below = self._sum_below_each_bin(finite)

        def sum_up_to(ranks: np.ndarray) -> np.ndarray:
            bins, weights, counted = self._search(ranks)
            included = np.clip(ranks - counted + weights, 0, weights)
            return sum_below[bins, self.resamples] + (included * finite.T.take(bins, axis=1)).sum(axis=0)

        mean = (sum_up_to(0.75 * self.count) - sum_up_to(0.25 * self.count)) / (0.5 * self.count)
        if np.isfinite(self.values).all():
            return mean
        return np.where(np.isinf(self._values_at(0.75 * self.count)), np.inf, mean)

    def _values_at(self, ranks: np.ndarray) -> np.ndarray:
        bins, _, counted = self._search(ranks)
        return self.values[bins, (counted < ranks).sum(axis=0)]

    def _search(self, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each resample: the bin with its rank, the weights of that bin's runs, and the count up to each run."""
        bins = (self.count_below[1:] < ranks).sum(axis=0)
        weights = self.weights.take(self.blocks.T.take(bins, axis=1) * len(ranks) + self.resamples)
        return bins, weights, self.count_below[bins, self.resamples] + weights.cumsum(axis=0)

    def _sum_below_each_bin(self, amounts: np.ndarray) -> np.ndarray:
        # Sparse, since a bin holds few blocks and a dense product's threads stall on a busy machine.
        bins, width = self.shape
        starts = np.append(0, np.arange(bins + 1) * width)
        table = sparse.csr_array((amounts.ravel(), self.blocks.ravel(), starts), (bins + 1, len(self.weights)))
        if width > len(self.weights) // 4:
            table = sparse.csr_array(table.toarray())  # merges the runs that share a bin and a block
        return (table @ self.weights).cumsum(axis=0)

    def _in_bins(self, ranked: np.ndarray) -> np.ndarray:
        # The padding comes after every real run, so no rank reaches it.
        padding = np.zeros(math.prod(self.shape) - len(ranked), ranked.dtype)
        return np.concatenate([ranked, padding]).reshape(self.shape)
