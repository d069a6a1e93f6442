"""REINFORCE's gradient, gathered a round at a time, so that no episode has to be stored whole.

With eₜ = ∂ ln π(aₜ|sₜ) ÷ ∂W, the sum Σₜ Gₜ eₜ equals Σₜ rₜ Dₜ, where Dₜ = γ Dₜ₋₁ + eₜ is a trace.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from jaxtyping import Bool, Float32

from lrl_jax.core.lanes import materialise, sum_rows
from lrl_jax.learners.network import Layers

Steps = Float32[Array, "steps *lanes"]
Errors = Float32[Array, "steps moves *lanes"]


class Round(NamedTuple):
    """The steps of one round."""

    continues: Bool[Array, "*lanes"]
    """Whether its episode began in an earlier round."""
    taken: Bool[Array, "steps *lanes"]
    rewards: Steps
    errors: Errors
    """∂ ln π(action) ÷ ∂ logits."""
    extras: Errors | None
    """The derivatives, by the logits, of the terms that no return multiplies."""


class Credit(NamedTuple):
    """An episode so far."""

    trace: Layers
    ascent: Layers | None
    """Σₜ Gₜ eₜ and the extras. None where that is just the last reward times the trace."""
    horizon: Float32[Array, "*lanes"]
    returns: Float32[Array, "*lanes"]
    """Σₜ Gₜ, gathered with the trace `horizon` in the same way."""

    @classmethod
    def blank(cls, layers: Layers) -> "Credit":
        zero = jnp.zeros_like(layers.output_bias[0])
        return cls(optax.tree.zeros_like(layers), None, zero, zero)

    def after(self, steps: Round, discount: Any, add_gradient: Callable[[Layers, Errors], Layers]) -> "Credit":
        """`add_gradient(total, errors)` carries derivatives by the logits back to the weights."""
        kept, shares, returns = _look_back(steps, discount)
        carried = steps.continues.astype(jnp.float32)
        kept, owed = materialise((carried * kept, carried * discount * returns[0]))  # both apply to the old trace
        trace = add_gradient(optax.tree.scale(kept, self.trace), shares[:, None] * steps.errors)
        ascent = self.ascent
        if ascent is not None:
            errors = returns[:, None] * steps.errors
            if steps.extras is not None:
                errors += steps.taken[:, None] * steps.extras
            ascent = add_gradient(optax.tree.add_scale(optax.tree.scale(carried, ascent), owed, self.trace), errors)
        horizon = kept * self.horizon + sum_rows(shares)
        total = carried * self.returns + owed * self.horizon + sum_rows(returns)
        return Credit(*materialise((trace, ascent)), horizon, total)

    def scaled_ascent(self, factor: Array, last: Round) -> Layers:
        """`factor` times the ascent of an episode that ended in the round `last`."""
        if self.ascent is None:
            return optax.tree.scale(materialise(factor * sum_rows(last.rewards)), self.trace)
        return optax.tree.scale(materialise(factor), self.ascent)


def _look_back(steps: Round, discount: Any) -> tuple[Array, Steps, Steps]:
    """What is left of the old trace and of each step's addition to it, and each step's return within the round."""

    def earlier(later: tuple[Array, Array], step: tuple[Array, Array]) -> tuple[tuple, tuple]:
        (left, following), (taken, reward) = later, step
        gain = reward + discount * following
        return (jnp.where(taken, left * discount, left), gain), (jnp.where(taken, left, np.float32(0)), gain)

    zero = jnp.zeros_like(steps.rewards[0])
    (kept, _), (shares, returns) = lax.scan(earlier, (zero + 1, zero), (steps.taken, steps.rewards), reverse=True)
    return kept, shares, returns
