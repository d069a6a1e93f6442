"""Fitting a policy's weights to a table of probabilities: the inner loop of the second paper's Algorithm 1."""

from typing import Any

import jax.numpy as jnp
import optax
from jax import Array, lax

from lrl_jax.core.lanes import keep_vectorised, lanes_under_vmap, materialise
from lrl_jax.core.randomness import Key, uniforms
from lrl_jax.learners.adam import Moments, adam_step
from lrl_jax.learners.policies import Policy, Weights
from lrl_jax.transfer.chain_loss import Distribution


def distil(
    policy: Policy, weights: Weights, target: Distribution, key: Key, steps: Any, rate: Any, all_states: bool
) -> Weights:
    """`steps` steps of a fresh Adam on the cross-entropy, each on one drawn state or on all of them."""

    @lanes_under_vmap
    def fit(weights: Weights, target: Array, key: Key, steps: Array, rate: Array) -> Weights:
        def improve(step: Array, state: tuple) -> tuple:
            parts, moments = state
            step = keep_vectorised(jnp.full(steps.shape, step))
            drawn = None if all_states else materialise((uniforms(key, step)[0] * len(target)).astype(jnp.int32))
            gradient = policy.imitation_gradient(parts, target, drawn)
            change, moments = adam_step(gradient, moments, step + 1, rate, step < steps)
            return optax.tree.add(parts, change), moments

        parts = policy.split(weights)
        return policy.join(lax.fori_loop(0, steps.max(), improve, (parts, Moments.blank(parts)))[0])

    return fit(weights, target.T, key, jnp.asarray(steps, jnp.int32), jnp.asarray(rate, jnp.float32))
