"""The colour scale of a heat map, and its bar."""

import math

import numpy as np
from matplotlib import colors
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter, NullLocator

from lrl_jax.analysis import labels
from lrl_jax.analysis.plots import room, ticks
from lrl_jax.core.errors import InputError

Limits = tuple[float, float]
LEAST_FACTOR = 1.25
"""A scale of ratios spans at least this either way, so that noise is not drawn in full colour."""
MOST_STRETCH = 3
"""One side of that scale is stretched at most this much more than the other."""


def of_values(values: np.ma.MaskedArray, limits: Limits | None) -> colors.Normalize:
    """Logarithmic if the values are positive and span a wide factor."""
    low, high = _checked(limits) if limits is not None else (values.min(), values.max()) if values.count() else (0, 1)
    return colors.LogNorm(low, high) if 0 < ticks.WIDE * low <= high else colors.Normalize(low, high)


def of_ratios(ratios: np.ma.MaskedArray, limits: Limits | None) -> colors.Normalize:
    """Logarithmic on each side of 1, which is the middle colour. A few large losses then do not wash out the gains."""
    if limits is None:
        seen = np.append(ratios.compressed(), [1 / LEAST_FACTOR, LEAST_FACTOR])
        low, high = seen[seen > 0].min(), seen.max()
        low, high = min(low, high ** (-1 / MOST_STRETCH)), max(high, low ** (-1 / MOST_STRETCH))
    else:
        low, high = _checked(limits)
        if not 0 < low < 1 < high:
            raise InputError(f"The limits of a ratio must be positive and lie either side of 1, not {limits!r}.")
    below, above = -math.log(low), math.log(high)

    def forward(ratio: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(ratio, 1e-300))
        return logs / np.where(logs < 0, below, above)

    return colors.FuncNorm((forward, lambda place: np.exp(place * np.where(place < 0, below, above))), low, high)


def add_bar(image: AxesImage, label: str) -> float:
    """A bar with round numbers on it, and a point at each end that the values pass. Returns its width in points."""
    ax, norm, values = image.axes, image.norm, np.ma.asarray(image.get_array())
    (low, high), height = image.get_clim(), room.along(ax, "y")
    size = room.points("axes.labelsize")
    label = room.wrap(label, height, size)
    beyond = bool(np.ma.any(values < low)) + 2 * bool(np.ma.any(values > high))
    bar = ax.figure.colorbar(
        image,
        ax=ax,
        label=label,
        format=FuncFormatter(lambda value, _: labels.number(value)),
        extend=("neither", "min", "max", "both")[beyond],
        pad=0.03,
    )
    room.keep_on_page(bar.ax.yaxis.label)
    most = min(max(int(height / (1.8 * room.points("ytick.labelsize"))), 4), 9)
    if isinstance(norm, colors.FuncNorm):
        sides = [*ticks.round_values(low, 1, most // 2 + 1)[::-1], *ticks.round_values(1, high, most // 2 + 1)]
        kept = [1.0]
        for value in sides:
            if np.abs(np.asarray(norm(np.array(kept))) - norm(value)).min() >= 0.9 / most:
                kept.append(value)
        bar.set_ticks(sorted(kept))
    elif isinstance(norm, colors.LogNorm):
        bar.set_ticks(ticks.round_values(low, high, most))
    bar.ax.yaxis.set_minor_locator(NullLocator())
    numbers = max(room.width(labels.number(value), room.points("ytick.labelsize")) for value in bar.get_ticks())
    return numbers + size * (1.5 + 1.2 * len(label.splitlines())) + 0.06 * height


def _checked(limits: Limits) -> Limits:
    try:
        low, high = map(float, limits)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low <= high < math.inf:
        raise InputError(f"limits must be two finite numbers, the lower first, not {limits!r}.")
    return low, high
