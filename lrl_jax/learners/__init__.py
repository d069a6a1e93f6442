"""Ways to learn one task."""

from lrl_jax.learners.policies import Policy
from lrl_jax.learners.protocol import Learner, Prior
from lrl_jax.learners.q_learning import QLearning
from lrl_jax.learners.reinforce import Reinforce
from lrl_jax.learners.trace import Trace

LEARNERS: dict[str, type[Learner]] = {learner.name: learner for learner in (Trace, Reinforce, QLearning)}

__all__ = ["LEARNERS", "Learner", "Policy", "Prior", "QLearning", "Reinforce", "Trace"]
