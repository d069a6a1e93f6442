"""Episodic REINFORCE (Williams, 1992) on a small network: the second paper's learner.

A round is a few steps, the gradient at the positions visited, and a step of Adam if the episode has ended.
"""

import functools
from typing import ClassVar, NamedTuple, Self

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from jaxtyping import Bool, Float32, Int32, UInt32

from lrl_jax.components.settings import is_zero, setting
from lrl_jax.core.errors import InputError
from lrl_jax.core.randomness import Key, derive
from lrl_jax.core.trees import choose
from lrl_jax.learners.board import Board
from lrl_jax.learners.credit import Credit
from lrl_jax.learners.descent import adam_step
from lrl_jax.learners.network import OUTPUT_PARTS, Layers, NetworkPolicy
from lrl_jax.learners.perceptron import Dense, Perceptron
from lrl_jax.learners.policies import draw_move
from lrl_jax.learners.protocol import Prior
from lrl_jax.learners.recycling import Activity
from lrl_jax.learners.remedies import NetworkLearner, Wears
from lrl_jax.learners.rounds import Round, walk
from lrl_jax.learners.runs import Episode, Run, Score, Tally
from lrl_jax.mazes.maze import Maze, State, Transition

_BASELINE_RATE = 0.05
_LEAST_BONUS, _BONUS_PER_RETURN = 0.02, 0.3  # for entropy, before any cooling. A larger one would drown small returns
_RENEWING_STREAM = 3  # after those of the steps, the starts and acting
_STEPS_PER_CELL = 4  # the length of an episode in a maze that sets no limit


class NetworkAgent(NamedTuple):
    weights: Layers
    policy: NetworkPolicy
    moments: optax.OptState
    prior: Prior
    credit: Credit
    baseline: Float32[Array, ""]
    recent: UInt32[Array, ""]
    """One bit for each recent episode, set if it reached the goal."""
    learned: Bool[Array, ""]
    scored: Tally
    """The tally, which stops when the agent has learned."""
    wear: Wears | None
    activity: Activity | None
    """Of the episode so far, if a remedy needs it."""


class Choice(NamedTuple):
    action: Int32[Array, ""]
    position: Int32[Array, ""]
    hidden: Float32[Array, " hidden"]
    error: Float32[Array, " moves"]
    """∂ ln π(action) ÷ ∂ logits."""
    extras: Float32[Array, " moves"] | None
    """The derivative of −b ln π(action) + c·H(π) by the logits: the terms that no return multiplies."""


class Reinforce(NetworkLearner):
    """The second paper's learner: a one-hot position, a tanh layer, and one step of Adam after each episode."""

    name = "reinforce"
    limit_unit = "episodes"
    criteria = ("max_episodes", "successes", "window")
    prior_parts = (*NetworkLearner.prior_parts, "baseline", "cooling")
    output_parts = OUTPUT_PARTS
    randomness = "uniform"

    # Its runs are limited in episodes, so these two are no settings of its own.
    goals: ClassVar[None] = None  # type: ignore[assignment, misc]
    budget: ClassVar[None] = None  # type: ignore[assignment, misc]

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

    def policy(self, board: Board | Maze) -> NetworkPolicy:
        return NetworkPolicy(board.moves, board.shape, board.margin, self.hidden)

    def networks(self, weights: Layers) -> list[Perceptron]:
        return [Perceptron((Dense(*weights[:2]),), Dense(*weights[2:]))]

    def start(self, prior: Prior, board: Board) -> NetworkAgent:
        layers, prior = prior.weights, prior._replace(weights=None)
        blank = (
            jnp.float32(0 if prior.baseline is None else prior.baseline),
            jnp.uint32(0),
            jnp.bool(False),
            Tally.zero(),
        )
        moments = optax.adam(self.learning_rate).init(layers)
        upkeep = self.no_wear(layers), Activity.of(jnp.zeros((1, self.hidden), jnp.float32)) if self.renews else None
        return NetworkAgent(layers, self.policy(board), moments, prior, Credit.blank(layers), *blank, *upkeep)

    def begin(self, maze: Maze, prior: Prior, key: Key) -> Run:
        run = super().begin(maze, prior, key)
        if maze.rewards.only_at_the_end and not self._has_baseline(prior) and not self._has_bonus(prior):
            return run
        credit = run.agent.credit._replace(ascent=optax.tree.zeros_like(run.agent.weights))
        return run._replace(agent=run.agent._replace(credit=credit))

    def play(self, maze: Maze, key: Key, run: Run) -> tuple[Run, Episode]:
        """The loss of an episode of T steps is −(1/T) Σₜ [(Gₜ − b) ln π(aₜ|sₜ) + c·H(π(·|sₜ))]."""
        agent, policy = run.agent, run.agent.policy
        if maze.step_limit is None:
            maze = maze.replace(step_limit=_STEPS_PER_CELL * maze.area)
        steps = walk(maze, key, run, functools.partial(self.act, agent), _round_length(policy))

        backward = functools.partial(policy.backward, agent.weights, steps.choices.position, steps.choices.hidden)
        agent = agent._replace(credit=agent.credit.after(steps, run.state.steps > 0, self.discount, backward))
        if agent.activity is not None:
            agent = agent._replace(activity=_activity_after(agent.activity, steps, run.state.steps))

        def learn(agent: NetworkAgent) -> NetworkAgent:
            agent = self.update(agent, steps.last)
            if agent.activity is None:
                return agent
            luck = derive(key, run.tally.episodes, _RENEWING_STREAM)
            return self.renew(agent, [[agent.activity]], Board.of(maze), luck)

        agent = lax.cond(steps.last.ended, learn, lambda agent: agent, agent)
        run, episode = run.after(maze, key, steps.last, agent, steps.rewards)
        return run._replace(agent=self._judge(agent, run.tally, episode)), episode

    def act(self, agent: NetworkAgent, state: State, uniform: Array) -> Choice:
        policy = agent.policy
        position = policy.situation(state)
        hidden, logits = policy.activity(agent.weights, position)
        sharpness = agent.prior.sharpness(state.steps)
        action, error = draw_move(sharpness * logits, uniform)
        extras = -agent.baseline * error if self._has_baseline(agent.prior) else None
        if self._has_bonus(agent.prior):
            chances = (jnp.arange(policy.moves) == action) - error
            surprise = jax.scipy.special.entr(chances)
            extras = self._bonus(agent) * (surprise - chances * surprise.sum()) - agent.baseline * error
        return Choice(action, position, hidden, sharpness * error, None if extras is None else sharpness * extras)

    def update(self, agent: NetworkAgent, transition: Transition, choice: None = None) -> NetworkAgent:
        """One step of Adam at the end of an episode, whose choices `play` has gathered in the credit."""
        steps = transition.state.steps
        gradient = agent.credit.scaled_ascent(-1 / steps, transition.reward)
        rate = self.learning_rate if agent.prior.cooling is None else self.learning_rate * (1 + _heat(agent)) / 2
        weights, moments = adam_step(agent.weights, agent.moments, gradient, rate, agent.prior)
        if self._has_baseline(agent.prior):
            error = agent.credit.returns / steps - agent.baseline
            agent = agent._replace(baseline=agent.baseline + _BASELINE_RATE * error)
        return agent._replace(weights=weights, moments=moments)

    def _has_baseline(self, prior: Prior) -> bool:
        return self.baseline or prior.baseline is not None

    def _has_bonus(self, prior: Prior) -> bool:
        return not is_zero(self.entropy_bonus) or prior.cooling is not None

    def _bonus(self, agent: NetworkAgent) -> float | Array:
        """The weight c of the policy's entropy."""
        if agent.prior.cooling is None:
            return self.entropy_bonus
        fading = _heat(agent) ** 2 * (_LEAST_BONUS + _BONUS_PER_RETURN * jnp.maximum(agent.baseline, 0))
        return fading if is_zero(self.entropy_bonus) else fading + self.entropy_bonus

    def _judge(self, agent: NetworkAgent, tally: Tally, episode: Episode) -> NetworkAgent:
        recent = agent.recent << (episode.steps > 0).astype(jnp.uint32) | (episode.par > 0).astype(jnp.uint32)
        in_window = lax.population_count(recent << jnp.asarray(32 - self.window, jnp.uint32)).astype(jnp.int32)
        learned = agent.learned | (in_window >= self.successes) & (tally.episodes >= self.window) & (episode.steps > 0)
        return agent._replace(recent=recent, learned=learned, scored=choose(agent.learned, agent.scored, tally))

    def unfinished(self, maze: Maze, run: Run) -> Bool[Array, ""]:
        return (run.tally.episodes < self.max_episodes) & ~(run.agent.learned & self.stop_when_learned)

    def score(self, run: Run) -> Score:
        scored = run.agent.scored
        return Score(run.agent.learned, scored.steps, scored.episodes, scored.steps - scored.par)

    @property
    def length(self) -> int:
        return self.max_episodes

    def lasting(self, length: int | None) -> Self:
        return self.replace(max_episodes=length or self.source_length, stop_when_learned=False)

    def most_steps(self, area: int, step_limit: int) -> int:
        return self.max_episodes * (step_limit or _STEPS_PER_CELL * area)


def _heat(agent: NetworkAgent) -> Array:
    """From 1 down to 0, as the episodes of the prior's `cooling` pass."""
    episodes, cooling = optax.tree.get(agent.moments, "count"), agent.prior.cooling
    return jnp.where(episodes < cooling, 1 - episodes / cooling, 0)


def _activity_after(before: Activity, steps: Round, earlier_steps: Array) -> Activity:
    """The episode's means, with one more round."""
    hidden = jnp.where(steps.taken[:, None], steps.choices.hidden, 0)
    sums = Activity(hidden.sum(0), jnp.abs(hidden).sum(0))
    return jax.tree.map(lambda mean, more: (earlier_steps * mean + more) / steps.last.state.steps, before, sums)


def _round_length(policy: NetworkPolicy) -> int:
    """Steps that together cost about as much as a step of Adam."""
    return min(max(policy.positions // 6, 4), 256)
