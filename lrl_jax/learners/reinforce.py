"""Episodic REINFORCE (Williams, 1992) on a small network: the second paper's learner.

The policy is fixed within an episode, so it is tabulated once, and an episode only has to gather the
error at each position and move. One backward pass and one step of Adam follow.
"""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from jaxtyping import Bool, Float32, Int32, UInt32

from lrl_jax.core.errors import InputError
from lrl_jax.core.lanes import choose, count, materialise, own_row, sum_rows
from lrl_jax.core.randomness import Key
from lrl_jax.core.settings import is_zero, setting
from lrl_jax.learners.adam import adam_step, blank_moments
from lrl_jax.learners.network import Layers, NetworkPolicy, Table
from lrl_jax.learners.policies import Policy, Weights, draw_move
from lrl_jax.learners.protocol import Episode, Learner, Prior, Run, Score, Tally, next_start
from lrl_jax.learners.rounds import SPARSE_ROUND, fading, walk
from lrl_jax.mazes.maze import Maze, State

_BASELINE_RATE = 0.05
_STEPS_PER_CELL = 4  # the length of an episode in a maze that sets no limit


class NetworkAgent(NamedTuple):
    layers: Layers
    moments: Any
    prior: Prior
    baseline: Float32[Array, "*lanes"]
    recent: UInt32[Array, "*lanes"]
    """One bit for each recent episode, set if it reached the goal."""
    learned: Bool[Array, "*lanes"]
    scored: Tally
    """The tally, which stops when the agent has learned."""


class _Choice(NamedTuple):
    action: Int32[Array, "*lanes"]
    position: Int32[Array, "*lanes"]
    chances: Float32[Array, "moves *lanes"]
    error: Float32[Array, "moves *lanes"]
    """∂ ln π(action) ÷ ∂ logits."""
    taken: Any = True


class _Progress(NamedTuple):
    """An episode so far. Σₜ Gₜ eₜ is gathered forward, as Σₜ rₜ Dₜ with the trace Dₜ = γ Dₜ₋₁ + eₜ."""

    state: State
    allowance: Int32[Array, "*lanes"]
    reward: Float32[Array, "*lanes"]
    trace: Table
    gathered: Table | None
    """The terms that do not wait for the last reward, if there are any."""
    horizon: Float32[Array, "*lanes"]
    returns: Float32[Array, "*lanes"]
    """Σₜ Gₜ, gathered with the trace `horizon` in the same way."""


class Reinforce(Learner):
    """The second paper's learner: a one-hot position, a tanh layer, and one step of Adam after each episode."""

    name = "reinforce"
    prior_parts = ("weights", "rate", "anchor", "stiffness")

    learning_rate: float = setting(0.01, "Adam's step size.", gt=0)
    discount: float = setting(0.95, "The discount γ of the returns.", ge=0, le=1)
    hidden: int = setting(10, "Hidden units.", ge=1, le=256)
    baseline: bool = setting(False, "Whether a running mean of the returns is taken from them.")
    entropy_bonus: float = setting(0.0, "Weight of the policy's entropy in the objective.", optional=True, ge=0)
    max_episodes: int = setting(1000, "Episodes after which a run is censored.", traced=True, ge=1, le=10**7)
    source_length: int = setting(2000, "Episodes in a source task.", traced=True, ge=1, le=10**7)
    stop_when_learned: bool = setting(True, "Whether a run stops once it has learned.", traced=True)
    successes: int = setting(18, "A run has learned at this many successes in a window.", traced=True, ge=1)
    window: int = setting(20, "Episodes in that window.", traced=True, ge=1, le=32)

    def check(self) -> None:
        if self.successes > self.window:
            raise InputError(f"successes = {self.successes} cannot fit in a window of {self.window} episodes.")

    def policy(self, maze: Maze) -> NetworkPolicy:
        return NetworkPolicy(maze.moves, maze.shape, maze.margin, self.hidden)

    def start(self, prior: Prior, policy: Any) -> NetworkAgent:
        prior, lanes = jax.tree.map(policy.split, prior), prior.weights.shape[1:]
        moments = blank_moments(prior.weights)
        blank = (jnp.zeros(lanes, dtype) for dtype in (jnp.float32, jnp.uint32, jnp.bool))
        return NetworkAgent(prior.weights, moments, prior._replace(weights=None), *blank, Tally.zero(lanes))  # type: ignore

    def weights(self, agent: NetworkAgent, policy: Any) -> Weights:
        return policy.join(agent.layers)

    def play(self, maze: Maze, key: Key, run: Run) -> tuple[Run, Episode]:
        agent, state, tally = run
        policy, live = self.policy(maze), self.unfinished(maze, run)
        hidden, logits = policy.forward(agent.layers)
        state, errors, mean_return = self.act(maze, logits, agent.baseline, state, key, tally.steps, live)
        agent = self.update(agent, policy.backward(agent.layers, hidden, errors), tally.episodes + 1, live)
        if self.baseline:
            agent = agent._replace(baseline=agent.baseline + _BASELINE_RATE * (mean_return - agent.baseline))
        episode = Episode.ending(state, live)
        tally = tally.after(state.steps, episode)
        return Run(self._judge(agent, tally, episode), next_start(maze, key, tally), tally), episode

    def act(
        self, maze: Maze, logits: Table, baseline: Array, state: State, key: Key, clock: Array, live: Array
    ) -> tuple[State, Table, Array]:
        """Play an episode: its last state, the loss's derivative by each logit, and the mean return.

        The loss is −(1/T) Σₜ [(Gₜ − b) ln π(aₜ|sₜ) + c·H(π(·|sₜ))].
        """
        policy, sparse = self.policy(maze), maze.rewards.only_at_the_end
        length, has_extras = SPARSE_ROUND if sparse else 1, self.baseline or not is_zero(self.entropy_bonus)

        def choose_move(here: State, uniform: Array) -> _Choice:
            position = materialise(policy.situation(here))
            action, chances, error = draw_move(own_row(logits, position), uniform)
            return _Choice(action, position, chances, error)

        def add(table: Array, choice: _Choice, row: Array) -> Array:
            return table + jnp.where(policy.at(choice.position), materialise(row), np.float32(0))

        def one_round(so_far: _Progress) -> _Progress:
            here, allowance, reward, trace, gathered, horizon, returns = so_far
            choices, last = walk(maze, here, choose_move, key, clock + here.steps, allowance, length)
            kept, shares = fading(self.discount, [choice.taken for choice in choices])
            trace, horizon = kept * trace, kept * horizon + sum(shares)
            for choice, share in zip(choices, shares, strict=True):
                trace = add(trace, choice, share * choice.error)
                if gathered is not None and has_extras:
                    gathered = add(gathered, choice, choice.taken * self._extras(choice, baseline))
            if gathered is not None and not sparse:
                gathered += last.reward * trace
            allowance, returns = (allowance - length) * count(~last.ended), returns + last.reward * horizon
            return _Progress(last.state, allowance, reward + last.reward, trace, gathered, horizon, returns)

        limit = _STEPS_PER_CELL * maze.area if maze.step_limit is None else maze.step_limit
        zero, blank = jnp.zeros(clock.shape, jnp.float32), jnp.zeros_like(logits)
        begin = _Progress(
            state, limit * count(live), zero, blank, blank if has_extras or not sparse else None, zero, zero
        )
        end = lax.while_loop(lambda so_far: (so_far.allowance > 0).any(), one_round, begin)
        per_step = materialise(1 / jnp.maximum(end.state.steps, 1).astype(jnp.float32))
        ascent = (end.reward * end.trace if sparse else 0) + (0 if end.gathered is None else end.gathered)
        return end.state, materialise(-per_step * ascent), per_step * end.returns

    def _extras(self, choice: _Choice, baseline: Array) -> Array:
        """One step's derivative of −b ln π(a|s) + c·H(π(·|s)) by its logits."""
        extras = -baseline * choice.error
        if is_zero(self.entropy_bonus):
            return extras
        surprise = jax.scipy.special.entr(choice.chances)
        return extras + self.entropy_bonus * (surprise - choice.chances * sum_rows(surprise))

    def update(self, agent: NetworkAgent, gradient: Layers, number: Array, live: Array) -> NetworkAgent:
        """One step of Adam. The prior's rate scales the step, since Adam would undo a scaled gradient."""
        layers, prior = agent.layers, agent.prior
        if prior.anchor is not None:
            pull = jax.tree.map(lambda k, w, anchor: k * (w - anchor), prior.stiffness, layers, prior.anchor)
            gradient = optax.tree.add(gradient, pull)
        change, moments = adam_step(gradient, agent.moments, number, jnp.where(live, self.learning_rate, np.float32(0)))
        if prior.rate is not None:
            change = optax.tree.mul(change, prior.rate)
        return agent._replace(layers=optax.tree.add(layers, change), moments=moments)

    def _judge(self, agent: NetworkAgent, tally: Tally, episode: Episode) -> NetworkAgent:
        recent = agent.recent << 1 | (episode.par > 0).astype(jnp.uint32)
        in_window = lax.population_count(recent << jnp.asarray(32 - self.window, jnp.uint32)).astype(jnp.int32)
        learned = agent.learned | (in_window >= self.successes) & (tally.episodes >= self.window) & (episode.steps > 0)
        return agent._replace(recent=recent, learned=learned, scored=choose(agent.learned, agent.scored, tally))

    def unfinished(self, maze: Maze, run: Run) -> Bool[Array, "*lanes"]:
        return (run.tally.episodes < self.max_episodes) & ~(run.agent.learned & self.stop_when_learned)

    def score(self, run: Run) -> Score:
        scored = run.agent.scored
        return Score(run.agent.learned, scored.steps, scored.episodes, scored.steps - scored.par)

    @property
    def length(self) -> int:
        return self.max_episodes

    def lasting(self, length: int | None) -> Self:
        return self.replace(max_episodes=length or self.source_length, stop_when_learned=False)

    def rounds_between_refills(self, policy: Policy) -> int:
        return 20

    def most_steps(self, area: int, step_limit: int) -> int:
        return self.max_episodes * (step_limit or _STEPS_PER_CELL * area)
