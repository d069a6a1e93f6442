"""Priors under which a network learns at a high rate."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from lrl_jax.components.settings import is_zero, setting
from lrl_jax.components.usage import Unread, Usage
from lrl_jax.core.randomness import derive
from lrl_jax.learners import Learner, Prior
from lrl_jax.learners.policies import Weights, join_flat
from lrl_jax.transfer.chain_loss import closed_form
from lrl_jax.transfer.distillation import distil
from lrl_jax.transfer.protocol import Method, Outcome

_SOFTENING = "Steps of an episode after which the policy softens, if the learner's can; 0 is never."
_FEW_STEPS, _BOLDEST = 14, 2  # for each goal, and the greatest factor on the speed


class Distilled(NamedTuple):
    weights: Weights
    tasks: Array
    in_readout: Weights
    """1 for the weights of the output layer, and 0 for the others."""


class QuickChain(Method):
    """A chain distilled on all states into a fresh net, whose hidden layer then learns fast and its readout slowly."""

    revision = 3
    needs = ("maze",)

    speed: float = setting(10.0, "The factor on the learning rate.", target_only=True, gt=0)
    readout_share: float = setting(0.2, "The output layer's share of that factor.", target_only=True, ge=0)
    softening: float = setting(13.0, _SOFTENING, target_only=True, optional=True, ge=0)
    cooling: float = setting(
        400.0,
        "Episodes over which a bonus for entropy fades, if the learner's can; 0 is no bonus.",
        target_only=True,
        optional=True,
        ge=0,
    )
    recency: float = setting(0.25, "The least share that the newest task has in the chain.", ge=0, le=1)
    distil_steps: int = setting(120, "Distillation steps for each link.", traced=True, ge=1, le=10**7)
    distil_rate: float = setting(0.01, "Adam's step size in distillation.", gt=0)
    baseline: bool = setting(
        True, "Whether a learner that can is given a baseline, lest early luck set its policy.", target_only=True
    )

    def suit(self, learner: Learner) -> Method:
        if not learner.output_parts:
            raise self.refuse(learner, "it sets the rates of a network's layers")
        return _within(learner, self, baseline=False, softening=0.0, cooling=0.0)

    def unread(self, usage: Usage) -> Unread:
        yield from super().unread(usage)
        if usage.absorbed == 1:
            yield "recency", "there is only one source"

    def init(self, weights: Weights) -> Distilled:
        return Distilled(weights, jnp.int32(0), jnp.zeros_like(weights))

    def absorb(self, memory: Distilled, outcome: Outcome) -> Distilled:
        policy, tasks = outcome.policy, memory.tasks + 1
        new, chain = (jnp.exp(policy.log_table(weights)) for weights in (outcome.weights, memory.weights))
        net, share = policy.fresh(derive(outcome.key, 0)), jnp.maximum(1 / tasks, self.recency)
        target = closed_form(new, chain, share)
        net = distil(policy, net, target, outcome.key, self.distil_steps, self.distil_rate, all_states=True)
        in_readout = [jnp.full_like(part, name in policy.output_parts) for name, part in policy.named(net).items()]
        return Distilled(net, tasks, join_flat(in_readout).reshape(net.shape))

    def prior(self, memory: Distilled) -> Prior:
        rate = self.speed * (1 + (self.readout_share - 1) * memory.in_readout)
        baseline = 0.0 if self.baseline else None
        softening, cooling = _unless_zero(self.softening), _unless_zero(self.cooling)
        return Prior(memory.weights, rate, softening=softening, baseline=baseline, cooling=cooling)


class Start(NamedTuple):
    weights: Weights
    fresh: Weights
    """Where the first task began."""
    usual_steps: Array
    usual_goals: Array
    tasks: Array


class WaryReptile(Method):
    """`reptile` at a high rate. A task that went far worse than usual sends it back to where its first task began."""

    revision = 2
    sequential = True

    meta_rate: float = setting(0.3, "The share of the way to move.", gt=0, le=1)
    speed: float = setting(4.5, "The factor on the learning rate. It may double where goals come often.", gt=0)
    softening: float = setting(8.0, _SOFTENING, optional=True, ge=0)
    patience: float = setting(2.0, "How many times the usual steps a task may take.", gt=0)

    def suit(self, learner: Learner) -> Method:
        return _within(learner, self, softening=0.0)

    def init(self, weights: Weights) -> Start:
        return Start(weights, weights, jnp.float32(0), jnp.float32(0), jnp.int32(0))

    def absorb(self, memory: Start, outcome: Outcome) -> Start:
        went_badly = ~outcome.learned | (memory.tasks > 0) & (outcome.steps > self.patience * memory.usual_steps)
        moved = memory.weights + self.meta_rate * (outcome.weights - memory.weights)
        steps = memory.usual_steps + (outcome.steps - memory.usual_steps) / (memory.tasks + 1)
        goals = memory.usual_goals + (outcome.goals - memory.usual_goals) / (memory.tasks + 1)
        return Start(jnp.where(went_badly, memory.fresh, moved), memory.fresh, steps, goals, memory.tasks + 1)

    def prior(self, memory: Start) -> Prior:
        """Where goals come often, each update has more to go on, and can be larger."""
        often = _FEW_STEPS * memory.usual_goals / jnp.maximum(memory.usual_steps, 1)
        boldness = jnp.clip(often**2, 1, _BOLDEST)
        return Prior(memory.weights, boldness * self.speed, softening=_unless_zero(self.softening))


def _within(learner: Learner, method: Method, **switched_off: object) -> Method:
    """`method` without the parts of its prior that `learner` does not honour."""
    return method.replace(**{part: off for part, off in switched_off.items() if part not in learner.prior_parts})


def _unless_zero(number: float) -> float | None:
    return None if is_zero(number) else number
