"""A transfer method's step from one task to the next, for one seed."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lrl_jax.core.randomness import Key, Purpose, derive, task_key
from lrl_jax.engine.playing import Counts, Stream
from lrl_jax.learners import Policy, Prior
from lrl_jax.learners.frozen import survey
from lrl_jax.learners.policies import Weights
from lrl_jax.mazes import Maze
from lrl_jax.transfer import Method, Outcome
from lrl_jax.transfer.protocol import Memory, Readings

_SAMPLED_STEPS = 256  # for visits and Fisher information


class Carried(NamedTuple):
    """All that goes from one task to the next."""

    memory: Memory
    notes: Memory
    prior: Prior | None
    """For the next task of a life."""


class Absorbed(NamedTuple):
    """What is kept of each task."""

    prior: Prior | None
    """That which stood before it."""
    readings: Readings


@dataclasses.dataclass(frozen=True)
class Absorbing:
    policy: Policy
    reads: bool
    in_lifetime: bool

    def first(self, method: Method, saved: Memory, weights: Weights, maze: Maze | None) -> Carried:
        """What is carried to the first task, which begins with `weights`."""
        memory = method.init(weights) if saved is None else saved
        policy = self.policy if maze is None else self.policy.on(maze)
        return self._carried(method, memory, method.first_notes(memory, policy) if self.reads else None)

    def step(
        self,
        carried: Carried,
        method: Method,
        maze: Maze | None,
        initial_weights: Weights,
        seed: Array,
        stream: Stream,
        played: tuple[Counts, Weights],
    ) -> tuple[Absorbed, Carried]:
        (before, notes, prior), (counts, weights) = carried, played
        key = task_key(seed, stream.task, Purpose.TRANSFER)
        outcome = outcome_of(counts, weights, initial_weights, key, self.policy, maze)
        after = method.absorb(before, outcome := with_needs(method, outcome))
        notes, readings = method.read(before, after, outcome, notes) if self.reads else (None, {})
        return Absorbed(prior, readings), self._carried(method, after, notes)

    def _carried(self, method: Method, memory: Memory, notes: Memory) -> Carried:
        return Carried(memory, notes, prior_of(self.policy.shape, method, memory) if self.in_lifetime else None)


def outcome_of(
    counts: Counts, final: Weights, initial: Weights, key: Key, policy: Policy, maze: Maze | None
) -> Outcome:
    endings = {"goals": counts.goals, "failures": counts.total_episodes - counts.goals}
    return Outcome(final, initial, counts.learned, counts.total_steps, key, policy, maze, **endings)


def prior_of(shape: tuple[int, ...], method: Method, memory: Memory) -> Prior:
    return full_prior(method.prior(memory), shape)


def full_prior(prior: Prior, shape: tuple[int, ...]) -> Prior:
    """The prior with a number for each weight wherever it gave one for all."""
    full = prior.for_each_weight(lambda part: jnp.broadcast_to(part, shape))
    return jax.tree.map(lambda part: jnp.asarray(part, jnp.float32), full)


def with_needs(method: Method, outcome: Outcome) -> Outcome:
    """The outcome as `method` is shown it: in its maze, with the visits and Fisher information that it asks for."""
    if not {"visits", "fisher"} & set(method.needs):
        return outcome.in_its_maze()
    assert outcome.maze is not None
    visits, fisher = survey(outcome.policy, outcome.weights, outcome.maze, derive(outcome.key, 0, 2), _SAMPLED_STEPS)
    return dataclasses.replace(
        outcome.in_its_maze(), visits=visits, fisher=fisher if "fisher" in method.needs else None
    )
