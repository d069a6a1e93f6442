"""The second paper's policy network. Lane axes trail throughout."""

import dataclasses
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float32

from lrl_jax.core.lanes import materialise, own_row, row_numbers, sum_rows, weigh_rows
from lrl_jax.core.randomness import Key, uniforms
from lrl_jax.learners.policies import PositionPolicy, Weights, softmax_odds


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
        layers = self.split(weights)
        return self.forward(layers._replace(embedding=own_row(layers.embedding, situation)[None]))[1][:, 0]

    def log_table(self, weights: Weights) -> Float32[Array, "moves situations"]:
        return jax.nn.log_softmax(self.forward(self.split(weights))[1], axis=0)

    def forward(self, layers: Layers) -> tuple[Array, Float32[Array, "moves positions *lanes"]]:
        """Hidden activity and logits at every position."""
        hidden = materialise(jnp.tanh(layers.embedding + layers.hidden_bias))
        units: Any = [hidden[:, unit] for unit in range(self.hidden)]
        return hidden, materialise(weigh_rows(units, layers.readout[:, :, None], start=layers.output_bias[:, None]))

    def backward(self, layers: Layers, hidden: Array, errors: Float32[Array, "moves positions *lanes"]) -> Layers:
        """The gradient of Σ errors · logits. It is `jax.vjp` of `forward`, with sums that vectorise over lanes."""
        by_move = [errors[move][:, None] for move in range(self.moves)]
        felt = sum_rows([error * layers.readout[:, move] for move, error in enumerate(by_move)])
        embedding = materialise(felt * (1 - hidden * hidden))
        by_position = jnp.moveaxis(errors, 0, 1)
        readout = sum_rows(hidden[:, :, None] * by_position[:, None])
        return Layers(embedding, *materialise((sum_rows(embedding), readout, sum_rows(by_position))))

    def tabulate(self, layers: Layers) -> tuple[Array, Float32[Array, "moves positions *lanes"]]:
        """Hidden activity and the chance of each move at every position."""
        hidden, logits = self.forward(layers)
        odds = softmax_odds(logits)
        return hidden, materialise(odds * materialise(1 / sum_rows(odds)))

    def imitation_gradient(self, parts: Layers, target: Array, only: Array | None) -> Layers:
        hidden, chances = self.tabulate(parts)
        share = np.float32(1 / self.positions) if only is None else row_numbers(self.positions, only) == only
        return self.backward(parts, hidden, materialise(share * (chances - target)))
