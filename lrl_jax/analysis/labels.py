"""Numbers, settings and statistics in words, for plots and reports."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

import xarray as xr

STATISTIC_NAMES = {"median": "median", "mean": "mean", "iqm": "interquartile mean"}


def number(value: float) -> str:
    """Three significant digits, or every digit of a larger whole part."""
    if not math.isfinite(value):
        return "undefined"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def short_number(value: float) -> str:
    """Two significant digits in the least room, such as ".85" or "1.2k"."""
    if not math.isfinite(value):
        return "–"
    value = float(f"{value:.2g}")
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return re.sub(r"^(-?)0\.", r"\1.", f"{value:#.2g}") if 0 < abs(value) < 10 else f"{value:g}"


def percent(share: float) -> str:
    """A share that is not exactly none or all never reads as 0% or 100%."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def span(low: float, high: float, form: Callable[[float], str] = number) -> str:
    """An interval, which censoring may leave open; empty if neither end is known."""
    if math.isnan(low):
        return "" if math.isnan(high) else f"at most {form(high)}"
    return f"at least {form(low)}" if math.isnan(high) else f"{form(low)} to {form(high)}"


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def label(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) and not value.is_integer() else str(value).removesuffix(".0")


def rounded(values: list[Any]) -> list[Any]:
    """An axis's values for its labels. Computed ones, such as 0.06781, lose the digits that their spacing can spare."""
    if len(set(values)) < 2 or not all(isinstance(value, float) and math.isfinite(value) for value in values):
        return values
    if all(math.isclose(_to_digits(value, 3), value, rel_tol=1e-6) for value in values):
        return values
    slack = {value: min(abs(value - other) for other in values if other != value) / 20 for value in values}
    digits = next((n for n in (2, 3) if all(abs(_to_digits(value, n) - value) <= slack[value] for value in values)), 4)
    return [_to_digits(value, digits) for value in values]


def _to_digits(value: float, digits: int) -> float:
    """A whole part is kept in full."""
    return float(f"{value:.{max(digits, len(str(int(abs(value)))))}g}")


def setting(point: xr.Dataset, axes: Iterable[str]) -> str:
    """Such as "both_biases, epsilon 4", from the scalar coordinates of a selection."""
    values = {axis: label(point[axis].item()) for axis in axes}
    return ", ".join(value if axis == "transfer" else f"{axis} {value}" for axis, value in values.items())


def quantity(variable: str, statistic: str, restricted: bool = False) -> str:
    """Such as "restricted mean steps"."""
    return f"{'restricted ' if restricted else ''}{STATISTIC_NAMES[statistic]} {variable.replace('_', ' ')}"
