"""Adam for lanes that are each at a step of their own. It is `optax.adam` up to rounding."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from lrl_jax.core.lanes import materialise, zero_after_large

_DECAYS, _EPSILON = (0.9, 0.999), 1e-8


class Moments(NamedTuple):
    mean: Any
    root: Any
    """The root of the mean square. Keeping the root spreads the slow operations over two passes, which hides them."""

    @classmethod
    def blank(cls, parts: Any) -> "Moments":
        return cls(optax.tree.zeros_like(parts), optax.tree.zeros_like(parts))


def adam_step(gradient: Any, moments: Moments, number: Array, rate: Any, due: Array) -> tuple[Any, Moments]:
    """What step `number`, counted from 1, adds to the weights, and the new moments. A lane that is not `due` waits."""
    mean_decay, square_decay = materialise([jnp.where(due, np.float32(decay), np.float32(1)) for decay in _DECAYS])
    mean = materialise(optax.tree.update_moment(gradient, moments.mean, mean_decay, order=1))
    square_decay = materialise(square_decay + zero_after_large(jax.tree.leaves(mean)[0]))
    square = optax.tree.update_moment(gradient, jax.tree.map(jnp.square, moments.root), square_decay, order=2)
    moments = Moments(mean, materialise(jax.tree.map(jnp.sqrt, square)))

    # The bias corrections go into the step size and ε (Kingma and Ba, section 2), which saves divisions.
    first, second = (-jnp.expm1(number.astype(jnp.float32) * np.float32(np.log(decay))) for decay in _DECAYS)
    size = jnp.where(due, -rate * jnp.sqrt(second) / first, np.float32(0))
    size, epsilon = materialise((size, _EPSILON * jnp.sqrt(second)))
    return jax.tree.map(lambda mean, root: size * (mean / (root + epsilon)), *moments), moments
