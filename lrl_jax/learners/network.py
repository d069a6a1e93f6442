"""The second paper's policy network. Lane axes trail throughout."""

import dataclasses
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jaxtyping import Float32

from lrl_jax.core.lanes import (
    add_to_rows,
    materialise,
    max_rows,
    own_row,
    row_numbers,
    sum_of_products,
    sum_rows,
    weigh_rows,
)
from lrl_jax.core.randomness import Key, uniforms
from lrl_jax.learners.policies import PositionPolicy, Weights, softmax

Table = Float32[Array, "positions moves *lanes"]


class Layers(NamedTuple):
    embedding: Float32[Array, "positions hidden *lanes"]
    hidden_bias: Float32[Array, "hidden *lanes"]
    readout: Float32[Array, "hidden moves *lanes"]
    output_bias: Float32[Array, "moves *lanes"]


@dataclasses.dataclass(frozen=True)
class NetworkPolicy(PositionPolicy):
    """The second paper's policy: a one-hot position, one tanh layer, a softmax. Its weights are one flat vector."""

    hidden: int = 10
    initial_spread: float = 0.3
    initial_bias: float = 0.1
    starts_at_random = True

    @property
    def layer_shapes(self) -> tuple[tuple[int, ...], ...]:
        return (self.positions, self.hidden), (self.hidden,), (self.hidden, self.moves), (self.moves,)

    @property
    def shape(self) -> tuple[int, ...]:
        return (sum(map(math.prod, self.layer_shapes)),)

    def split(self, weights: Weights) -> Layers:
        parts = jnp.split(weights, np.cumsum([math.prod(shape) for shape in self.layer_shapes[:-1]]))
        shaped = zip(parts, self.layer_shapes, strict=True)
        return Layers(*(part.reshape(*shape, *weights.shape[1:]) for part, shape in shaped))

    def join(self, parts: Layers) -> Weights:
        return jnp.concatenate([layer.reshape(-1, *parts.output_bias.shape[1:]) for layer in parts])

    def fresh(self, key: Key) -> Weights:
        uniform = uniforms(key, row_numbers(self.shape[0], key[0]))[0]
        normal = np.float32(math.sqrt(2)) * jax.lax.erf_inv(2 * uniform - 1 + np.float32(2**-24))
        is_bias = np.repeat([False, True, False, True], [math.prod(shape) for shape in self.layer_shapes])
        is_bias = is_bias.reshape(-1, *[1] * key[0].ndim)
        return jnp.where(is_bias, np.float32(self.initial_bias), np.float32(self.initial_spread) * normal)

    def logits(self, weights: Weights, situation: Array) -> Float32[Array, "moves *lanes"]:
        return self.forward_at(self.split(weights), situation)[1]

    def log_table(self, weights: Weights) -> Float32[Array, "moves situations"]:
        return jax.nn.log_softmax(self.forward(self.split(weights))[1], axis=1).T

    def forward(self, layers: Layers) -> tuple[Array, Table]:
        """Hidden activity and logits for each row of the embedding."""
        hidden = materialise(jnp.tanh(layers.embedding + layers.hidden_bias))
        return hidden, materialise(weigh_rows(_columns(hidden), layers.readout, start=layers.output_bias))

    def forward_at(self, layers: Layers, position: Array) -> tuple[Array, Array]:
        """Hidden activity and logits at one position in each lane."""
        hidden, logits = self.forward(layers._replace(embedding=own_row(layers.embedding, position)[None]))
        return hidden[0], logits[0]

    def backward(self, layers: Layers, hidden: Array, errors: Table) -> Layers:
        """The gradient of Σ errors · logits. It is `jax.vjp` of `forward`, with sums that vectorise over lanes."""
        felt = sum_rows([error * layers.readout[:, move] for move, error in enumerate(_columns(errors))])
        embedding = materialise(felt * (1 - hidden * hidden))
        readout = sum_of_products(hidden[:, :, None], errors[:, None])
        return Layers(embedding, *materialise((sum_rows(embedding), readout, sum_rows(errors))))

    def add_gradient(self, layers: Layers, positions: Array, hidden: Array, total: Layers, errors: Table) -> Layers:
        """`total` plus the gradient of Σ errors · logits over a few visited `positions`."""
        embedding, *others = self.backward(layers, hidden, materialise(errors))
        return Layers(add_to_rows(total.embedding, positions, embedding), *map(jnp.add, total[1:], others))

    def imitation_gradient(self, parts: Layers, target: Array, only: Array | None) -> Layers:
        if only is not None:
            hidden, logits = self.forward_at(parts, only)
            errors = softmax(logits) - own_row(target, only)
            return self.add_gradient(parts, only[None], hidden[None], optax.tree.zeros_like(parts), errors[None])
        hidden, logits = self.forward(parts)
        odds = materialise(jnp.exp(logits - materialise(max_rows(_columns(logits)))))
        chances = odds * materialise(1 / sum_rows(_columns(odds)))
        return self.backward(parts, hidden, materialise((chances - target) * np.float32(1 / self.positions)))


def _columns(table: Array) -> list[Array]:
    return [table[:, column : column + 1] for column in range(table.shape[1])]
