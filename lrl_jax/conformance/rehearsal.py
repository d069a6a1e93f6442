"""What a user's learner or method computes, found by playing it through fixed, made-up tasks."""

import functools
import uuid
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import Partial
from jax.typing import ArrayLike
from numpy.typing import NDArray

from lrl_jax.components.component import Component
from lrl_jax.components.jaxprs import calls_back, jaxpr_digest
from lrl_jax.conformance.learner_protocol import priors_for
from lrl_jax.core.digests import digest
from lrl_jax.learners import Board, Learner, Policy
from lrl_jax.learners.runs import Run
from lrl_jax.mazes import Family, Maze
from lrl_jax.transfer import Method, Outcome

# Stores hold what rehearsals gave, so everything here is part of their format.
_TASKS = 64
_ROUNDS = 8  # of a learner's play, which stand for one task
_KEPT = np.array([1, 2, 3, 4, 8, 16, 32, 64]) - 1
_NUDGE = 2.0**-21  # a few units in a float's last place
_LEAST_ROUNDING, _ROUNDING_PER_NUDGE = 2e-5, 30

Numbers = dict[str, NDArray[np.float32]]
"""For each thing that is watched, a number after some of the tasks."""
Summaries = dict[str, tuple[Array, Array]]


class Rehearsal(NamedTuple):
    """`play(component, maze, nudge)` gives named summaries after each of some tasks or stretches of steps."""

    play: Callable[..., Summaries]
    component: Component
    maze: Maze | None

    @classmethod
    def of_method(cls, method: Method, policy: Policy, family: Family) -> "Rehearsal":
        return cls(Partial(_rehearse_method, policy), method, family.maze() if method.needs else None)

    @classmethod
    def of_learner(cls, learner: Learner, board: Board) -> "Rehearsal":
        return cls(Partial(_rehearse_learner), learner, board.sample_maze())

    def digest(self) -> str:
        """Changes with any edit to what the component computes, whatever the values of its traced settings."""
        # Nothing may come from JAX's caches, so the function and the stamp are new. Digests leave out such hex numbers.
        arguments = self.component.stamped(hex(uuid.uuid4().int)).as_arrays(), self.maze, np.float32(0)
        traced = jax.make_jaxpr(functools.partial(self.play))(*arguments)
        of_jaxpr = jaxpr_digest(traced)
        if not calls_back(traced.jaxpr):
            return of_jaxpr
        results = jax.core.eval_jaxpr(traced.jaxpr, traced.consts, *jax.tree.leaves(arguments))
        return digest(of_jaxpr.encode() + np.asarray(results).tobytes())

    def outputs(self) -> tuple[Numbers, Numbers]:
        """What a stamped component gives, and how far rounding may move that, judged by nudging its inputs."""
        arguments = self.play, self.component.as_arrays(), self.maze
        plain, nudged = (jax.device_get(_compiled(*arguments, np.float32(nudge))) for nudge in (0, _NUDGE))
        values, rounding = {}, {}
        for name, (value, size) in plain.items():
            moved = np.maximum.accumulate(np.abs(nudged[name][0] - value))
            values[name], rounding[name] = value[_KEPT], (_LEAST_ROUNDING * size + _ROUNDING_PER_NUDGE * moved)[_KEPT]
        return values, rounding


def _rehearse_learner(learner: Learner, maze: Maze, nudge: Array) -> Summaries:
    policy, key = learner.policy(maze), jax.random.PRNGKey(0)
    shows_layers = type(learner).features is not Learner.features

    def one_stretch(run: Run, _: None) -> tuple[Run, Summaries]:
        run = jax.lax.fori_loop(0, _ROUNDS, lambda _, run: learner.play(maze, key, run)[0], run)
        weights = policy.join(learner.weights(run.agent))
        chances = jax.nn.softmax(policy.on(maze).logits(weights, policy.situation(run.state)))
        score = jnp.array([learner.unfinished(maze, run), *learner.score(run)], jnp.float32)
        layers = learner.features(policy.split(weights), learner.observe(maze, run.state)) if shows_layers else ()
        watched = {"weights": weights, "chances": chances, "score": score}
        watched |= {f"layer {number}": layer for number, layer in enumerate(layers)}
        return run, {name: _summary(part) for name, part in watched.items()}

    weights, summaries = policy.fresh(key) + 0.1 * _draw(policy, nudge, key, 0), Summaries()
    priors = priors_for(learner, _draw(policy, nudge, key, 1) ** 2, jnp.float32(2))
    for label, prior in zip(("least", "fullest"), priors, strict=False):
        run = learner.begin(maze, prior._replace(weights=weights), key)
        found = jax.lax.scan(one_stretch, run, length=_TASKS)[1]
        summaries |= {f"{name} from the {label} prior": summary for name, summary in found.items()}
    return summaries


def _rehearse_method(policy: Policy, method: Method, maze: Maze | None, nudge: Array) -> Summaries:
    draw, shown = functools.partial(_draw, policy, nudge), policy if maze is None else policy.on(maze)

    def one_task(carry: tuple, task: Array) -> tuple[tuple, Summaries]:
        (before, notes), key = carry, jax.random.PRNGKey(task)
        surveyed = maze is not None and bool({"visits", "fisher"} & set(method.needs))
        outcome = Outcome(
            weights=draw(key, 0),
            initial_weights=draw(key, 1),
            learned=task % 4 != 0,
            goals=task,
            failures=task % 7,
            steps=100 + task * 7919 % 5000,
            key=key,
            policy=shown,
            maze=maze,
            visits=jax.random.randint(key, maze.shape, 0, 9) if maze and surveyed else None,
            fisher=draw(key, 2) ** 2 if "fisher" in method.needs else None,
        )
        after = method.absorb(before, outcome)
        notes, readings = method.read(before, after, outcome, notes)
        prior = {f"prior {name}": part for name, part in method.prior(after)._asdict().items() if part is not None}
        return (after, notes), {name: _summary(part) for name, part in (prior | readings).items()}

    memory = method.init(draw(jax.random.PRNGKey(0), 1))
    return jax.lax.scan(one_task, (memory, method.first_notes(memory, shown)), jnp.arange(1, _TASKS + 1))[1]


def _draw(policy: Policy, nudge: Array, key: Array, stream: int) -> Array:
    value, direction = jax.random.uniform(jax.random.fold_in(key, stream), (2, *policy.shape), minval=-1)
    return value * (1 + nudge * direction)


def _summary(part: ArrayLike) -> tuple[Array, Array]:
    """A random projection, which a change to any element moves, and the length."""
    finite = jnp.nan_to_num(jnp.asarray(part, jnp.float32).clip(-1e12, 1e12), nan=2e12).ravel()
    return (finite * jax.random.uniform(jax.random.PRNGKey(0), finite.shape, minval=-1)).sum(), jnp.linalg.norm(finite)


_compiled = jax.jit(lambda play, *arguments: play(*arguments))
