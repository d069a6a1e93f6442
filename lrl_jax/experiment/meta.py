"""Training a prior over a task family by evolution strategies (Salimans et al., 2017), on the engine."""

import numpy as np
from numpy.typing import NDArray

from lrl_jax.core.randomness import FIRST_SOURCE
from lrl_jax.engine.engine import Engine
from lrl_jax.engine.tiles import map_in_tiles
from lrl_jax.experiment.learning import Request, Tasks, learn
from lrl_jax.experiment.spec import Point
from lrl_jax.learners import Prior
from lrl_jax.transfer import MetaPrior

_FIRST_TRAINING_TASK = FIRST_SOURCE // 2  # no lifetime reaches these numbers, so no reported maze is trained on
_trained: dict[tuple, tuple[Prior, int]] = {}


def evolved_prior(engine: Engine, point: Point) -> tuple[Prior, int]:
    """The one prior that all seeds share, and the steps that its training took."""
    identity = point.tasks, point.learner, point.method, engine.backend
    if identity not in _trained:
        _trained[identity] = _evolve(engine, point)
    return _trained[identity]


def _evolve(engine: Engine, point: Point) -> tuple[Prior, int]:
    raise NotImplementedError
