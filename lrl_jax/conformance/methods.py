"""Trying a user's own transfer method on real outcomes."""

import jax
import numpy as np

from lrl_jax.conformance.points import stamped
from lrl_jax.conformance.protocol import check_protocol
from lrl_jax.conformance.tracing import require
from lrl_jax.core.errors import InputError
from lrl_jax.core.numerics import standard_numerics
from lrl_jax.core.randomness import Purpose, task_key
from lrl_jax.engine.engine import Engine
from lrl_jax.engine.playing import Recording
from lrl_jax.experiment.absorbing import outcome_of, with_needs
from lrl_jax.experiment.learning import Request, learn, on_host
from lrl_jax.experiment.sources import source_tasks
from lrl_jax.learners import Learner, Trace
from lrl_jax.mazes import Family, RandomMazes
from lrl_jax.spec.spec import Point
from lrl_jax.transfer import Method, Outcome

_TASKS = 3


@standard_numerics()
def check_method(method: Method, learner: Learner | None = None, family: Family | None = None) -> None:
    """Raise `InputError` at the first rule that `method` breaks, on real outcomes of `learner` in `family`."""
    learner, family = learner or Trace(), family or RandomMazes()
    if not isinstance(learner, Learner) or not isinstance(family, Family):
        raise InputError("The learner and the family should be objects, such as QLearning() and MovingGoal().")
    method = (method() if isinstance(method, type) else method).suit(learner)
    engine = Engine()
    tasks = source_tasks(engine, family, np.arange(1), range(min(_TASKS, family.source_count)))
    point = stamped(Point(family, learner, method, None))
    _, learner, method, _ = point
    scratch = point.from_scratch(learner.policy(tasks.mazes))
    request = Request(learner.for_sources(), tasks, scratch, recording=Recording(weights=True))
    check_protocol(method, learner, request.policy, family)
    (results,), initial = learn(engine, [request]), on_host(request.initial_weights, tasks.shape)[0]

    @jax.jit
    def absorb(method: Method, memory: object, outcome: Outcome) -> tuple:
        after = method.absorb(memory, with_needs(method, outcome))
        return after, method.prior(after)

    memory = method.init(jax.numpy.asarray(initial[0]))
    for task, number in enumerate(tasks.numbers):
        final, counts = jax.tree.map(lambda rows, at=task: rows[0, at, 0], (results.weights, results.counts))
        key, maze = task_key(0, number, Purpose.TRANSFER), tasks.mazes[task] if method.needs else None
        outcome = outcome_of(counts, final, initial[task], key, request.policy, maze)
        memory, prior = absorb(method.as_arrays(), memory, outcome)
        for name, part in prior._asdict().items():
            if part is not None:
                require(method, np.isfinite(part).all(), f"the prior's {name} must be finite")
                has_a_sign = name in ("weights", "anchor", "baseline")
                require(method, has_a_sign or (part >= 0).all(), f"its {name} must not be negative")
