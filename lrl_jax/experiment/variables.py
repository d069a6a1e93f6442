"""The engine's results as the variables of a Dataset."""

from collections.abc import Collection, Mapping

import jax
import numpy as np
from numpy.typing import NDArray

from lrl_jax.core.errors import InputError
from lrl_jax.engine.playing import Recording, Results
from lrl_jax.experiment.learning import Request, on_host
from lrl_jax.experiment.plasticity import plasticity
from lrl_jax.learners import Learner
from lrl_jax.learners.runs import Episode

Variables = dict[str, tuple[tuple[str, ...], NDArray]]
"""Each variable's dimensions after `seed`, and its values."""

_RUN = ("task", "repeat")


def recording_for(learner: Learner, record: Collection[str]) -> Recording:
    episodes = learner.length if "curves" in record or "ends" in record else 0
    return Recording("weights" in record or "plasticity" in record, episodes, "curves" in record)


def run_variables(request: Request, results: Results, record: Collection[str]) -> Variables:
    """`results` has a row for each run. Only what is recorded is brought to the host."""
    counts, mazes, shape = on_host(results.counts, request.shape), request.tasks.mazes, request.tasks.shape
    learned, finite = counts.learned, counts.finite
    variables: Variables = {
        "steps": (_RUN, counts.steps.astype(np.int64)),
        "episodes": (_RUN, counts.episodes),
        "regret": (_RUN, counts.regret.astype(np.int64)),
        "censored": (_RUN, ~learned & finite),
        "non_finite": (_RUN, ~finite),
        "total_steps": (_RUN, counts.total_steps.astype(np.int64)),
        "total_episodes": (_RUN, counts.total_episodes),
        "shortest_path": (("task",), request.tasks.mean_shortest),
    }
    if "curves" in record or "ends" in record:
        log = jax.tree.map(lambda part: part[..., : request.learner.length], on_host(results.episodes, request.shape))

        def by_episode(values: NDArray) -> tuple[tuple[str, ...], NDArray]:
            return (*_RUN, "episode"), np.where(log.steps > 0, values.astype(np.float32), np.float32(np.nan))

        if "curves" in record:
            curves = {"episode_steps": log.steps, "performance": performance(log), "episode_return": log.earned}
            variables |= {name: by_episode(values) for name, values in curves.items()}
        if "ends" in record:
            variables["end_cell"] = by_episode(log.last_cell % (mazes.shape[0] * mazes.shape[1]))
    if "plasticity" in record:
        variables |= {name: (_RUN, values) for name, values in plasticity(request, results).items()}
    if "weights" in record:
        variables["weights"] = (*_RUN, "weight"), np.asarray(results.weights).reshape(*request.shape, -1)
    if "prior" in record:
        rate = np.ones((1, *request.policy.shape), np.float32) if request.prior.rate is None else request.prior.rate
        for name, rows in {"prior_weights": request.initial_weights, "prior_rate": rate}.items():
            variables[name] = ("task", "weight"), on_host(rows, shape).reshape(*shape, -1)
    return variables


def with_readings(variables: Variables, readings: Mapping[str, NDArray], dim: str) -> Variables:
    """With a method's readings along `dim`."""
    if hidden := sorted(variables.keys() & readings.keys()):
        raise InputError(f"`record` and the method both give a reading '{hidden[0]}': rename the method's.")
    return variables | {name: ((dim,), values) for name, values in readings.items()}


def performance(log: Episode) -> NDArray[np.float32]:
    """Shortest path ÷ steps; 0 for an episode that failed, and NaN for one that never ended."""
    return np.divide(log.par, log.steps, out=np.full(log.steps.shape, np.nan, np.float32), where=log.steps > 0)
