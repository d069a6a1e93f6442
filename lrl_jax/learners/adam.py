"""Adam for lanes that are each at a step of their own."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from lrl_jax.core.lanes import materialise

_B1, _B2, _EPSILON = 0.9, 0.999, 1e-8
_UNCORRECTED = np.int32(10**6)  # at this count optax's two corrections are exactly 1, and compile away


def blank_moments(parts: Any) -> tuple[Any, Any]:
    return optax.tree.zeros_like(parts), optax.tree.zeros_like(parts)


def adam_step(gradient: Any, moments: tuple[Any, Any], number: Array, rate: Array) -> tuple[Any, tuple[Any, Any]]:
    """What `optax.adam(rate)` adds to the weights at step `number`, counted from 1, and the new moments.

    The bias corrections go into the step size and ε (Kingma and Ba, section 2), which saves divisions.
    """
    steps = number.astype(jnp.float32)
    first, second = -jnp.expm1(steps * np.float32(np.log(_B1))), jnp.sqrt(-jnp.expm1(steps * np.float32(np.log(_B2))))
    size, epsilon = materialise((-rate * second / first, _EPSILON * second))
    adam = optax.scale_by_adam(_B1, _B2, epsilon)
    direction, state = adam.update(gradient, optax.ScaleByAdamState(_UNCORRECTED, *moments))
    return jax.tree.map(lambda part: size * part, direction), (state.mu, state.nu)  # type: ignore[attr-defined]
