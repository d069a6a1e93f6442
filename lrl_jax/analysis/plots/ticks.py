"""Ticks that do not run into one another."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from lrl_jax.analysis import labels
from lrl_jax.analysis.plots import room

MOST_TICKS = 15
WIDE = 5
"""Figures that span this factor crowd together at the low end of a linear scale."""
SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
UPRIGHT: dict[str, Any] = {"rotation": 90}
ROUND_NUMBERS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))
"""Ways to divide a decade, the finest first."""


def label_positions(ax: Axes, which: str, names: list[str], numeric: bool, length: float) -> None:
    """Label positions 0, 1, …: turned if they do not fit side by side, and only some if there are too many."""
    size, apart = room.points(f"{which}tick.labelsize"), length / len(names)
    stride = max(-(-len(names) // MOST_TICKS), math.ceil(1.1 * size / apart))
    if not numeric and apart >= 1.1 * size:
        stride = 1  # nobody can guess a name that is left out
    shown, style = names[::stride], {}
    if which == "x" and not _side_by_side(np.arange(len(shown)) * stride * apart, shown, size):
        style = UPRIGHT if numeric or stride * apart < 1.6 * size else SLANTED
    getattr(ax, f"{which}axis").set_ticks(range(0, len(names), stride), shown, **style)


def label_values(ax: Axes, values: np.ndarray, names: list[str]) -> None:
    """Put the x axis's ticks at the values that were run, and label as many as do not crowd."""
    places, size = ax.xaxis.get_transform().transform(values), room.points("xtick.labelsize")
    if len(values) > MOST_TICKS:
        return
    if len(values) > 1:
        places = places * 0.9 * room.along(ax, "x") / np.ptp(places)
    for stride in range(1, max((len(values) + 1) // 2, 2)):  # at least three labels are left
        if _side_by_side(places[::stride], names[::stride], size, gap=0.4):
            ax.set_xticks(values[::stride], names[::stride])
            ax.set_xticks(values, minor=True)
            return


def log_scale_if_wide(ax: Axes, which: str, values: np.ndarray, factor: float = 10) -> None:
    finite = values[np.isfinite(values)]
    if len(finite) and finite.min() > 0 and finite.max() >= factor * finite.min():
        size = room.points(f"{which}tick.labelsize")
        each = room.width(labels.number(finite.max()), size) + 1.5 * size if which == "x" else 2 * size
        most = max(int(room.along(ax, which) / each), 2)
        decades = math.log10(finite.max() / finite.min())
        subs = next((subs for subs in ROUND_NUMBERS[1:] if decades * len(subs) <= min(most, 7)), (1,))
        ax.set(**{f"{which}scale": "log"})
        axis = getattr(ax, f"{which}axis")
        axis.set_major_locator(LogLocator(subs=subs, numticks=most + 2 if subs == (1,) else 99))
        axis.set_major_formatter(FuncFormatter(lambda value, _: labels.number(value)))
        axis.set_minor_formatter(NullFormatter())
        if axis.get_minpos() < finite.min() / 10:  # an interval that nearly reaches 0 would take the whole axis
            ax.set(**{f"{which}lim": (finite.min() / 2, 1.3 * axis.get_data_interval()[1])})


def round_values(low: float, high: float, most: int) -> list[float]:
    """Up to `most` round numbers from `low` to `high`, which are positive, spread evenly on a log scale."""
    if high < 3 * low:
        found = MaxNLocator(min(most, 6), steps=[1, 2, 5, 10]).tick_values(low, high)
        return [value for value in np.round(found, 12).tolist() if low <= value <= high]
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for subs in ROUND_NUMBERS:
        values = [value for decade in decades for sub in subs if low <= (value := sub * 10.0**decade) <= high]
        if len(values) <= most:
            return values
    stride = -(-len(values) // most)
    return [value for value in values if round(math.log10(value)) % stride == 0]


def _side_by_side(places: np.ndarray, names: list[str], size: float, gap: float = 0.7) -> bool:
    widths = np.array([room.width(name, size) for name in names])
    return bool((np.diff(places) >= (widths[1:] + widths[:-1]) / 2 + gap * size).all())
