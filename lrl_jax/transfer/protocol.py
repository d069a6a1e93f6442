"""The protocol of a transfer method: `init`, `prior` and `absorb`, written for one seed."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import ClassVar, Literal

import jax
import numpy as np
from jax import Array
from jaxtyping import Bool, Int32
from numpy.typing import NDArray

from lrl_jax.components.component import Component
from lrl_jax.components.settings import annotations, setting
from lrl_jax.components.usage import Unread, Usage
from lrl_jax.core.errors import InputError
from lrl_jax.core.randomness import Key
from lrl_jax.learners.policies import Policy, Tree, Weights
from lrl_jax.learners.protocol import Learner, Prior
from lrl_jax.mazes.family import Family
from lrl_jax.mazes.maze import Maze

Memory = Tree
"""A pytree of arrays whose shapes never change."""
Readings = dict[str, Array]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Outcome:
    """What learning one task left behind. The last three are None unless the method `needs` them."""

    weights: Weights
    initial_weights: Weights
    learned: Bool[Array, ""]
    steps: Int32[Array, ""]
    key: Key
    """A raw JAX key of this seed and task, for the method's own use."""
    policy: Policy = dataclasses.field(metadata={"static": True})
    goals: Int32[Array, ""] | int = dataclasses.field(default=0, kw_only=True)
    """Episodes that ended at a goal."""
    failures: Int32[Array, ""] | int = dataclasses.field(default=0, kw_only=True)
    """Episodes that ended in a pit or at a limit."""
    maze: Maze | None = None
    visits: Int32[Array, "height width"] | None = None
    """Visits to each cell under the final weights."""
    fisher: Weights | None = None
    """Diagonal Fisher information under the final weights."""

    def in_its_maze(self) -> "Outcome":
        """With its policy shown the maze, if it carries one."""
        return self if self.maze is None else dataclasses.replace(self, policy=self.policy.on(self.maze))


class Practice(abc.ABC):
    """What a method that pretrains may do: run the learner on the source tasks of any seeds."""

    learner: Learner

    @abc.abstractmethod
    def fresh_weights(self, seed: int) -> NDArray[np.float32]:
        """Where that seed's first source task starts from scratch."""

    @abc.abstractmethod
    def regrets(self, seeds: NDArray[np.int64], priors: Sequence[Prior]) -> list[NDArray[np.int32]]:
        """By seed and source task, for each prior. Its parts have a row for each seed, and all meet the same luck."""


class Method(Component):
    """A way to carry knowledge from task to task. Until it has absorbed a task, the agent starts from scratch."""

    noun = "method"
    needs: ClassVar[tuple[str, ...]] = ()
    """Which of `maze`, `visits` and `fisher` its outcomes must carry."""
    uses_sources: ClassVar[bool] = True
    pretrains: ClassVar[bool] = False
    """Whether its prior comes from `pretrain`."""
    sequential: ClassVar[bool] = False
    """Whether each source is learned from the prior so far, instead of from scratch."""
    probes: ClassVar[bool] = False
    """Whether, in a lifetime, it absorbs a separate run from scratch instead of the task itself."""

    sources_from: Literal["scratch", "prior"] | None = setting(
        None, "Whether the runs that are absorbed start from scratch or from the prior. Each method has a default."
    )

    def init(self, weights: Weights) -> Memory:
        """An empty memory, given the weights that the first task started from."""
        return weights

    @abc.abstractmethod
    def absorb(self, memory: Memory, outcome: Outcome) -> Memory:
        """The memory once it has taken in a task. Its shapes and dtypes must stay as they are."""

    @abc.abstractmethod
    def prior(self, memory: Memory) -> Prior:
        """What the next task starts from."""

    def pretrain(self, practice: Practice) -> Prior:
        """The prior that all seeds share. This runs on the host."""
        raise InputError(f"Method '{self.name}' says that it pretrains, so it must define pretrain(self, practice).")

    def suit(self, learner: Learner) -> "Method":
        """The method to run with `learner`. A pairing that has no meaning raises `InputError`."""
        return self

    def fresh_value(self, family: Family, learner: Learner) -> float | None:
        """What every weight of a run from scratch starts at. None leaves that to the learner."""
        return None

    def read(self, before: Memory, after: Memory, outcome: Outcome, notes: Memory) -> tuple[Memory, Readings]:
        """The next notes, and named numbers about one `absorb`, which `record = ["transfer"]` keeps."""
        return notes, {}

    def first_notes(self, memory: Memory, policy: Policy) -> Memory:
        """The `notes` that the first `read` is given."""
        return None

    @property
    def memory_file(self) -> str | None:
        """The file that `saved_memory` reads. Results are labelled with its contents."""
        return None

    def saved_memory(self, policy: Policy) -> Memory | None:
        """A memory for every seed to start from, in place of an empty one."""
        return None

    def unread(self, usage: Usage) -> Unread:
        if not usage.absorbed:
            keys = ["sources_from"] if self.pretrains else annotations(type(self)).keys() - set(self.path_keys)
            yield from ((key, f"'{self.name}' absorbs no task") for key in keys)

    def overrides(self, learner: Learner, usage: Usage) -> Unread:
        """Settings of the learner or the lifetime that make no difference under this method."""
        yield from ()

    def absorbs_own_runs(self, in_lifetime: bool) -> bool:
        if self.sources_from is not None:
            return self.sources_from == "prior"
        return not self.probes if in_lifetime else self.sequential

    def check_honoured(self, prior: Prior, learner: Learner) -> None:
        for name, part in prior._asdict().items():
            if part is not None and name not in learner.prior_parts:
                raise self.refuse(learner, f"its prior's {name} means nothing to that learner (see prior_parts)")

    def refuse(self, learner: Learner, reason: str) -> InputError:
        return InputError(f"method '{self.name}' does not go with kind '{learner.name}': {reason}.")


class NoTransfer(Method):
    """Every task is learned from scratch."""

    name = "none"
    uses_sources = False

    def absorb(self, memory: Memory, outcome: Outcome) -> Memory:
        return memory

    def prior(self, memory: Memory) -> Prior:
        return Prior()


class WarmStart(Method):
    """Start from the last task's final weights."""

    def absorb(self, memory: Weights, outcome: Outcome) -> Weights:
        return outcome.weights

    def prior(self, memory: Weights) -> Prior:
        return Prior(memory)
