"""Trying a user's own learner on real tasks."""

import jax
import jax.numpy as jnp
import numpy as np

from lrl_jax.conformance.learner_protocol import priors_for
from lrl_jax.conformance.points import stamped_learner
from lrl_jax.conformance.tracing import require
from lrl_jax.core.errors import InputError
from lrl_jax.core.numerics import standard_numerics
from lrl_jax.core.randomness import uniforms
from lrl_jax.engine.engine import Engine
from lrl_jax.engine.playing import Recording
from lrl_jax.experiment.learning import Request, board_of, learn
from lrl_jax.experiment.sources import target_tasks
from lrl_jax.learners import Board, Learner, Prior
from lrl_jax.learners.policies import Weights
from lrl_jax.mazes import Family, Maze, RandomMazes, reset

_SEEDS, _DRAWS = 8, 256


@standard_numerics()
def check_learner(learner: Learner | type[Learner], family: Family | None = None) -> None:
    """Raise `InputError` at the first rule that `learner` breaks, on real tasks of `family`.

    A learner that the kernel cannot compile gives a warning that names the cause.
    """
    learner, family = learner() if isinstance(learner, type) else learner, family or RandomMazes(size=5)
    if not isinstance(learner, Learner) or not isinstance(family, Family):
        raise InputError("check_learner takes a Learner, and a family as an object, such as MovingGoal().")
    learner, engine = stamped_learner(learner, board_of(family)), Engine()
    request = Request(learner.for_sources(), target_tasks(engine, family, np.arange(_SEEDS), [0]))

    def learned_from(prior: Prior) -> np.ndarray:
        (results,) = learn(engine, [request._replace(prior=prior, recording=Recording(weights=True))])
        return results.weights[:, 0, 0]

    fresh, final = np.asarray(request.initial_weights), learned_from(Prior())
    require(learner, np.isfinite(fresh).all(), "its fresh weights must be finite")
    _check_first_step(learner.as_arrays(), request.tasks.mazes[0], final[0] if np.isfinite(final).all() else fresh[0])
    require(learner, np.isfinite(final).all(), "its weights must stay finite at these settings")
    require(learner, (final != fresh).any(), "learning must change its weights")

    ones = np.ones_like(final)
    usual = priors_for(learner, ones, np.ones(_SEEDS, np.float32))[-1]._replace(weights=final)
    reference = learned_from(usual) if len(learner.prior_parts) > 1 else None
    for part in sorted(set(learner.prior_parts) - {"weights"}):
        changed = (learned_from(usual._replace(**{part: factor * getattr(usual, part)})) for factor in (0.01, 100))
        matters = any((weights != reference).any() for weights in changed)
        require(learner, matters, f"`prior_parts` lists {part}, so it must make a difference")
    if "rate" in learner.prior_parts:
        stopped = learned_from(usual._replace(rate=0 * ones))
        require(learner, (stopped == final).all(), "a prior's rate of 0 must leave its weights as they are")


def _check_first_step(learner: Learner, maze: Maze, weights: Weights) -> None:
    policy, state = learner.policy(maze), reset(maze, jnp.float32(0))
    agent = learner.start(Prior(policy.split(jnp.asarray(weights))), Board.of(maze))
    require(learner, (policy.join(learner.weights(agent)) == weights).all(), "start must keep the prior's weights")
    chances = np.exp(policy.on(maze).log_probabilities(weights, policy.situation(state)))
    require(learner, np.isfinite(chances).all(), "logits must be finite or −∞, and finite for some move")

    keys = jax.random.split(jax.random.PRNGKey(0), _DRAWS)
    luck = keys if learner.randomness == "key" else uniforms(keys.T, 0)[0]
    moves = jax.jit(jax.vmap(lambda each: learner.act(agent, learner.observe(maze, state), each)[0]))(luck)
    require(learner, ((moves >= 0) & (moves < maze.moves)).all(), f"act must give a move from 0 to {maze.moves - 1}")
