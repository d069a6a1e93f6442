"""Exponentials and their kin, built from IEEE operations alone so that every processor gives the same bits."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from lrl_jax.compiler.graph import FLOAT, INT
from lrl_jax.compiler.values import Value

# Polynomials have their lowest power first. Those with digits are minimax fits, and the others are Taylor series.
_POWER_OF_TWO = (1.0, 6.93146978e-1, 2.40222421e-1, 5.55073374e-2, 9.67151264e-3, 1.32647291e-3)
_TANH_ABOVE = (1.0, 0.133839804, 0.0034989962, 2.06612647e-05, 1.3419825e-08)
_TANH_BELOW = (1.0, 0.467173019, 0.0258902068, 0.000329103858, 7.8047306e-07)
_LOG_ERFC = (
    *(-0.671794059, 1.34528548, 0.189365555, -0.375064382, -0.157624082),
    *(0.279350592, 0.108293413, -0.262198771, -0.0286447777, 0.144927058),
)
# Giles, "Approximating the erfinv function" (2010).
_ERF_INV_MIDDLE = (
    *(1.50140941, 0.246640727, -0.00417768164, -0.00125372503, 0.00021858087),
    *(-4.39150654e-06, -3.5233877e-06, 3.43273939e-07, 2.81022636e-08),
)
_ERF_INV_TAILS = (
    *(2.83297682, 1.00167406, 0.00943887047, -0.0076224613, 0.00573950773),
    *(-0.00367342844, 0.00134934322, 0.000100950558, -0.000200214257),
)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_VANISHES, _OVERFLOWS = -87.5, 89.0  # where eˣ does


def clip(x: Value, lowest: float, highest: float) -> Value:
    """NaN stays NaN."""
    x = (x < lowest).select(lowest, x)
    return (x > highest).select(highest, x)


def exp(x: Value) -> Value:
    return exp_short_of_overflow((x > _OVERFLOWS).select(_OVERFLOWS, x))


def exp_short_of_overflow(x: Value) -> Value:
    """eˣ = 2ⁿ⁻¹ · 2·2ᶠ with |f| ≤ ½. Adding 2²³ rounds to n and leaves it in the low bits, ready to be an exponent."""
    x, shift = (x < _VANISHES).select(_VANISHES, x), 2**_MANTISSA_BITS + _EXPONENT_BIAS - 1
    shifted = x.fma(math.log2(math.e), shift)
    fraction = x.fma(math.log2(math.e), shift - shifted)
    scale = (shifted.bits_as(INT) << _MANTISSA_BITS).bits_as(FLOAT)
    return scale * _polynomial(fraction, [2 * coefficient for coefficient in _POWER_OF_TWO])


def expm1(x: Value) -> Value:
    return (abs(x) < 0.5).select(x * _polynomial(x, [1 / math.factorial(n) for n in range(1, 9)]), exp(x) - 1)


def log(x: Value) -> Value:
    """ln x = n ln 2 + 2 artanh((m − 1) ÷ (m + 1)), where x = 2ⁿm and m is within √2 of 1."""
    exponent = (x.bits_as(INT) - int(np.float32(math.sqrt(0.5)).view(INT))) >> _MANTISSA_BITS
    mantissa = (x.bits_as(INT) - (exponent << _MANTISSA_BITS)).bits_as(FLOAT)
    ratio = (mantissa - 1) / (mantissa + 1)
    near_one = ratio * _polynomial(ratio * ratio, [2 / n for n in (1, 3, 5, 7, 9)])
    found = (x < math.inf).select(exponent.cast("sitofp", FLOAT).fma(math.log(2), near_one), x)
    return (x > 0).select(found, x.compare("==", 0).select(x.like(-math.inf), math.nan))


def log1p(x: Value) -> Value:
    """The factor makes up for the rounding of 1 + x."""
    rounded = x + 1
    return (rounded.compare("==", 1) | x.compare("==", math.inf)).select(x, log(rounded) * (x / (rounded - 1)))


def tanh(x: Value) -> Value:
    x = clip(x, -9.1, 9.1)
    square = x * x
    return clip(x * _polynomial(square, _TANH_ABOVE) / _polynomial(square, _TANH_BELOW), -1, 1)


def power(base: Value, exponent: Value) -> Value:
    size = abs(base)
    found = (exponent.compare("==", 0) | size.compare("==", 1)).select(1, exp(exponent * log(size)))
    is_whole, is_even = (part.intrinsic("floor").compare("==", part) for part in (exponent, exponent * 0.5))
    found = (is_whole & ~is_even).select(found.intrinsic("copysign", base), found)
    return ((base < 0) & ~is_whole & ((size < math.inf) | exponent.compare("!=", exponent))).select(math.nan, found)


def erfc(x: Value) -> Value:
    size = abs(x)
    t = 2 / (size + 2)
    tail = t * exp(size.fma(-size, _polynomial(t - 0.5, _LOG_ERFC)))
    return (x < 0).select(2 - tail, tail)


def erf(x: Value) -> Value:
    series = [2 / math.sqrt(math.pi) * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in range(8)]
    return (abs(x) < 0.7).select(x * _polynomial(x * x, series), 1 - erfc(x))


def erf_inv(x: Value) -> Value:
    w = -log((1 - x) * (x + 1))
    factor = (w < 5).select(_polynomial(w - 2.5, _ERF_INV_MIDDLE), _polynomial(w.intrinsic("sqrt") - 3, _ERF_INV_TAILS))
    return x * abs(x).compare("==", 1).select(math.inf, factor)


def sine(x: Value, half_turns: float = 0.0) -> Value:
    """sin(x + π·half_turns). Whole half turns are taken off in 64 bits, which serves up to 10¹⁵."""
    wide, pi_remainder = x.cast("fpext", np.float64), math.sin(math.pi)
    whole = wide.fma(1 / math.pi, half_turns).intrinsic("roundeven")
    taken = half_turns - whole
    rest = clip(taken.fma(pi_remainder, taken.fma(math.pi, wide)).cast("fptrunc", FLOAT), -2, 2)
    found = rest * _polynomial(rest * rest, [(-1) ** n / math.factorial(2 * n + 1) for n in range(7)])
    return clip((whole * 0.5).intrinsic("floor").compare("==", whole * 0.5).select(found, -found), -1, 1)


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    return functools.reduce(
        lambda total, next_lower: total.fma(x, next_lower), coefficients[-2::-1], x.like(coefficients[-1])
    )
