"""Policies: how an array of weights becomes a choice of move. Lane axes trail throughout."""

import dataclasses
import itertools
import math
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float32, Int32

from lrl_jax.core.exponential import exp_of_negative
from lrl_jax.core.lanes import count, look_up, materialise, max_rows, own_row, row_numbers, rows, sum_rows, weigh_rows
from lrl_jax.core.randomness import Key
from lrl_jax.mazes.maze import CONSTANT_SHIFT, INPUTS, SEEN_SHIFT, Maze, State, blocked_moves, obstacles_seen

Weights = Float32[Array, "*weights"]


def softmax_odds(logits: Float32[Array, "moves *lanes"]) -> Float32[Array, "moves *lanes"]:
    """Numbers in proportion to the softmax, the largest being 1."""
    return materialise(exp_of_negative(logits - materialise(max_rows(logits))))


def softmax(logits: Float32[Array, "moves *lanes"]) -> Float32[Array, "moves *lanes"]:
    odds = softmax_odds(logits)
    return odds * materialise(1 / sum_rows(odds))


def sample(odds: Float32[Array, "moves *lanes"], uniform: Array) -> tuple[Int32[Array, "*lanes"], Array]:
    """The move that `uniform` picks, never one of zero odds, and the sum of the odds."""
    *bounds, total = itertools.accumulate(rows(odds))
    return sum_rows([count(uniform * total >= bound) for bound in bounds]), total


def draw_move(logits: Array, uniform: Array) -> tuple[Int32[Array, "*lanes"], Array, Float32[Array, "moves *lanes"]]:
    """A move drawn from the softmax, every move's chance, and ∂ ln π(move) ÷ ∂ logits."""
    odds = softmax_odds(materialise(logits))
    action, total = sample(odds, uniform)
    action, scale = materialise((action, 1 / total))
    chances = odds * scale
    return action, chances, (row_numbers(len(logits), action) == action).astype(jnp.float32) - chances


@dataclasses.dataclass(frozen=True)
class Policy:
    """A policy sees a *situation*, one integer, and gives each move a logit."""

    moves: int
    initial_value: float = dataclasses.field(default=0.0, kw_only=True)
    starts_at_random: ClassVar[bool] = False
    """If not, every fresh weight is `initial_value`."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the weights."""
        raise NotImplementedError

    def situation(self, state: State) -> Int32[Array, "*lanes"]:
        raise NotImplementedError

    def situations(self) -> Int32[Array, " situations"]:
        """Every situation that the policy can meet."""
        raise NotImplementedError

    def views(self, maze: Maze) -> Int32[Array, " situations"]:
        """The word of the cell that each situation stands for."""
        raise NotImplementedError

    def logits(self, weights: Weights, situation: Array) -> Float32[Array, "moves *lanes"]:
        """−∞ marks a move that is never made."""
        raise NotImplementedError

    def fresh(self, key: Key) -> Weights:
        """The weights of an agent that starts from scratch."""
        return jnp.full((*self.shape, *key.shape[1:]), self.initial_value, jnp.float32)

    def log_probabilities(self, weights: Weights, situation: Array) -> Float32[Array, "moves *lanes"]:
        return jax.nn.log_softmax(self.logits(weights, situation), axis=0)

    def log_table(self, weights: Weights) -> Float32[Array, "moves situations"]:
        """One agent's log-probabilities in every situation."""
        return jax.vmap(self.log_probabilities, (None, 0), 1)(weights, self.situations())

    def split(self, weights: Weights) -> Any:
        """The weights as a pytree of the parts that an optimiser works on."""
        return weights

    def join(self, parts: Any) -> Weights:
        return parts

    def imitation_gradient(
        self, parts: Any, target: Float32[Array, "situations moves *lanes"], only: Array | None
    ) -> Any:
        """The gradient of the cross-entropy from `target`, in the situation numbered `only` or averaged over all."""
        if only is not None:
            return self.error_gradient(parts, materialise(look_up(self.situations(), only)), own_row(target, only))

        def add(total: Weights, each: tuple[Array, Array]) -> tuple[Weights, None]:
            return total + self.error_gradient(parts, jnp.full(target.shape[2:], each[0]), each[1]), None

        return jax.lax.scan(add, jnp.zeros_like(parts), (self.situations(), target))[0] / len(target)

    def error_gradient(self, weights: Weights, situation: Array, target: Float32[Array, "moves *lanes"]) -> Weights:
        """The gradient of the cross-entropy from `target` in one situation."""
        logits, carry_back = jax.vjp(lambda weights: self.logits(weights, situation), weights)
        return carry_back(materialise(softmax(materialise(logits)) - target))[0]


@dataclasses.dataclass(frozen=True)
class LinearPolicy(Policy):
    """The first paper's policy: a softmax of a linear map of the eight neighbours and a constant."""

    free_input: float = -1.0
    masked: bool = True
    """Whether blocked moves are left out of the softmax."""

    @property
    def shape(self) -> tuple[int, ...]:
        return INPUTS, self.moves

    def situation(self, state: State) -> Int32[Array, "*lanes"]:
        return state.view

    def situations(self) -> Int32[Array, " situations"]:
        walls = np.arange(256, dtype=np.int32)
        walls = walls[~walls & (1 << self.moves) - 1 != 0]
        return jnp.asarray(walls | walls << SEEN_SHIFT | 1 << CONSTANT_SHIFT)

    def views(self, maze: Maze) -> Int32[Array, " situations"]:
        return self.situations()

    def inputs(self, view: Array) -> Float32[Array, "9 *lanes"]:
        return materialise(jnp.where(obstacles_seen(view), np.float32(1), np.float32(self.free_input)))

    def logits(self, weights: Weights, situation: Array) -> Float32[Array, "moves *lanes"]:
        return self.logits_of(weights, self.inputs(situation), situation)

    def error_gradient(self, weights: Weights, situation: Array, target: Float32[Array, "moves *lanes"]) -> Weights:
        inputs = self.inputs(situation)
        return inputs[:, None] * materialise(softmax(materialise(self.logits_of(weights, inputs, situation))) - target)

    def logits_of(self, weights: Weights, inputs: Array, view: Array) -> Float32[Array, "moves *lanes"]:
        logits = weigh_rows(inputs, weights[:-1], start=weights[-1])
        return jnp.where(blocked_moves(view, self.moves), np.float32(-np.inf), logits) if self.masked else logits


@dataclasses.dataclass(frozen=True)
class PositionPolicy(Policy):
    """A policy whose situation is the number of its cell, leaving out the maze's margin."""

    maze_shape: tuple[int, int]
    margin: int

    @property
    def positions(self) -> int:
        return math.prod(side - 2 * self.margin for side in self.maze_shape)

    def situation(self, state: State) -> Int32[Array, "*lanes"]:
        height, width = self.maze_shape
        row, column = divmod(state.cell.astype(jnp.uint32) % np.uint32(height * width), np.uint32(width))
        position = (row - self.margin) * (width - 2 * self.margin) + column - self.margin
        return jnp.minimum(position, self.positions - 1).astype(jnp.int32)  # an agent may have ended in the margin

    def situations(self) -> Int32[Array, " situations"]:
        return jnp.arange(self.positions, dtype=jnp.int32)

    def views(self, maze: Maze) -> Int32[Array, " situations"]:
        inner = tuple(slice(self.margin, side - self.margin) for side in self.maze_shape)
        return jnp.asarray(maze.cells)[inner].ravel()


@dataclasses.dataclass(frozen=True)
class GreedyPolicy(PositionPolicy):
    """A table of action values. It picks evenly among the best moves."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.positions, self.moves

    def logits(self, weights: Weights, situation: Array) -> Float32[Array, "moves *lanes"]:
        values = own_row(weights, situation)
        return jnp.where(values == max_rows(values), np.float32(0), np.float32(-np.inf))
