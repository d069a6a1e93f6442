"""The softmax's exponential. On a CPU it takes half the instructions of XLA's, which serves every input."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

# 2ᶠ for |f| ≤ ½, lowest power first: a minimax fit that is exact at 0.
_POWER_OF_TWO = np.float32([1.0, 6.93146978e-1, 2.40222421e-1, 5.55073374e-2, 9.67151264e-3, 1.32647291e-3])
_EXPONENT_BIAS, _MANTISSA_BITS = 127, 23


def exp_of_negative(x: Array) -> Array:
    """eˣ for x ≤ 0, within 3·10⁻⁷ of the largest value, 1. It is exactly 0 at −∞."""
    if jax.default_backend() != "cpu":
        return jnp.exp(x)
    power = x * np.float32(math.log2(math.e))
    power = jnp.where(power > -_EXPONENT_BIAS, power, np.float32(-_EXPONENT_BIAS))
    whole = jnp.rint(power)
    # Adding 2²³ leaves a small whole number in the low bits, from where it is shifted into the exponent.
    exponent = lax.bitcast_convert_type(whole + np.float32(2**_MANTISSA_BITS + _EXPONENT_BIAS), jnp.int32)
    f, c = power - whole, _POWER_OF_TWO
    fraction = ((c[5] * f + c[4]) * (f * f) + (c[3] * f + c[2])) * (f * f) + (c[1] * f + c[0])
    return lax.bitcast_convert_type(exponent << _MANTISSA_BITS, jnp.float32) * fraction
