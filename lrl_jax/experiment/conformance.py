"""A check that a user's own transfer method keeps the protocol."""

from typing import Any

import jax
import numpy as np

from lrl_jax.core.errors import InputError
from lrl_jax.engine.engine import Engine
from lrl_jax.engine.queue import Recording
from lrl_jax.experiment.learning import Request, learn
from lrl_jax.experiment.memories import full_prior, outcomes_of, with_needs
from lrl_jax.experiment.sources import source_tasks
from lrl_jax.learners import Learner, Prior, Trace
from lrl_jax.mazes import Family, RandomMazes
from lrl_jax.transfer import Method

_TASKS = 3


def check_method(method: Method, learner: Learner | None = None, family: Family | None = None) -> None:
    """Raise `InputError` at the first rule that `method` breaks, on real outcomes of `learner` in `family`."""
    learner, family = learner or Trace(), family or RandomMazes()
    method = (method() if isinstance(method, type) else method).suit(learner)
    _require(method, set(method.needs) <= {"maze", "visits", "fisher"}, "`needs` may name only maze, visits and fisher")
    tasks = source_tasks(family, np.arange(1), np.arange(min(_TASKS, family.source_count)))
    request = Request(learner.for_sources(), tasks, recording=Recording(weights=True))
    outcomes = outcomes_of(request, learn(Engine(), [request])[0], with_maze=bool(method.needs))

    def absorb(method: Method, memory: Any, outcome: Any) -> Any:
        return method.absorb(memory, with_needs(method, outcome))

    memory = method.init(jax.numpy.asarray(outcomes.initial_weights[0, 0]))
    for task in range(tasks.shape[1]):
        outcome = jax.tree.map(lambda rows, task=task: rows[0, task], outcomes)
        try:
            after = jax.jit(absorb)(method.as_arrays(), memory, outcome)
            prior = jax.jit(type(method).prior)(method.as_arrays(), after)
        except jax.errors.JAXTypeError as error:
            raise InputError(
                f"Method '{method.name}' must work under jit, so use jnp and jnp.where: {error}"
            ) from error
        _require(
            method,
            _layout(after) == _layout(memory),
            f"absorb must keep the memory's shapes and dtypes, {_layout(memory)}, but gave {_layout(after)}",
        )
        again = jax.jit(lambda *arguments: absorb(*arguments))(method.as_arrays(), memory, outcome)
        same = jax.tree.map(lambda a, b: np.array_equal(a, b, equal_nan=True), after, again)
        _require(method, jax.tree.all(same), "absorb must be pure: draw random numbers from outcome.key")
        _check_prior(method, prior, learner, request.policy.shape)
        memory = after


def _check_prior(method: Method, prior: Any, learner: Learner, shape: tuple[int, ...]) -> None:
    _require(method, isinstance(prior, Prior), "prior must return a Prior")
    _require(method, (prior.anchor is None) == (prior.stiffness is None), "an anchor and a stiffness go together")
    _require(method, np.ndim(prior.softening) == 0, "softening is one number")
    for name, part in prior._asdict().items():
        if part is not None:
            _require(method, name in learner.prior_parts, f"kind '{learner.name}' has no use for a prior's {name}")
            _require(method, np.isfinite(part).all(), f"the prior's {name} must be finite")
    try:
        full_prior(prior, shape)
    except ValueError:
        _require(method, False, f"each part of the prior must broadcast to the weights' shape {shape}")


def _layout(memory: Any) -> Any:
    return jax.tree.map(lambda part: f"{jax.numpy.asarray(part).dtype}{list(np.shape(part))}", memory)


def _require(method: Method, kept: Any, rule: str) -> None:
    if not kept:
        raise InputError(f"Method '{method.name}' breaks the protocol: {rule}.")
