"""The field's usual ways to carry weights from one task to the next."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from lrl_jax.core.settings import setting
from lrl_jax.learners.policies import Weights
from lrl_jax.learners.protocol import Learner, Prior
from lrl_jax.learners.q_learning import QLearning
from lrl_jax.transfer.protocol import Method, Outcome, WarmStart


class ShrinkAndPerturb(WarmStart):
    """Start from the last weights, scaled down and with noise added (Ash and Adams, 2020)."""

    sequential = True

    shrink: float = setting(0.5, "The factor on the last weights.", ge=0, le=1)
    perturb: float = setting(0.01, "The standard deviation of the noise.", ge=0)

    def absorb(self, memory: Weights, outcome: Outcome) -> Weights:
        noise = jax.random.normal(outcome.key, memory.shape, jnp.float32)
        return self.shrink * outcome.weights + self.perturb * noise


class Reptile(WarmStart):
    """Move the initial weights part of the way to each task's final ones (Nichol et al., 2018)."""

    sequential = True

    meta_rate: float = setting(0.1, "The share of the way to move.", gt=0, le=1)

    def absorb(self, memory: Weights, outcome: Outcome) -> Weights:
        return memory + self.meta_rate * (outcome.weights - memory)


class Anchor(NamedTuple):
    weights: Weights
    importance: Weights


class L2(Method):
    """Start from the last weights, and be pulled back toward them while learning."""

    sequential = True

    stiffness: float = setting(0.01, "The strength of the pull toward the last weights.", ge=0)

    def init(self, weights: Weights) -> Anchor:
        return Anchor(weights, jnp.zeros_like(weights))

    def absorb(self, memory: Anchor, outcome: Outcome) -> Anchor:
        return Anchor(outcome.weights, jnp.ones_like(outcome.weights))

    def prior(self, memory: Anchor) -> Prior:
        return Prior(memory.weights, anchor=memory.weights, stiffness=self.stiffness * memory.importance)


class EWC(L2):
    """As `l2`, each weight's pull scaled by its Fisher information summed over tasks (Schwarz et al., 2018)."""

    needs = ("fisher",)

    fisher_decay: float = setting(1.0, "The factor on earlier tasks' Fisher information.", ge=0, le=1)

    def absorb(self, memory: Anchor, outcome: Outcome) -> Anchor:
        assert outcome.fisher is not None
        return Anchor(outcome.weights, self.fisher_decay * memory.importance + outcome.fisher)


class MaxQInit(WarmStart):
    """Start each action value at its greatest in any earlier task (Abel et al., 2018)."""

    name = "max_q_init"
    probes = True  # values inherited from the prior would never fall out of the maximum

    def init(self, weights: Weights) -> Weights:
        return jnp.full_like(weights, -jnp.inf)

    def absorb(self, memory: Weights, outcome: Outcome) -> Weights:
        return jnp.maximum(memory, outcome.weights)

    def suit(self, learner: Learner) -> Method:
        if not isinstance(learner, QLearning):
            raise self.refuse(learner, "only action values have a meaningful maximum")
        return self
