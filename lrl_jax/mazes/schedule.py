"""Lives whose goals or mazes come in an order that the user has written, such as A, B, A, B."""

import functools
import re
from typing import Annotated, Any

import numpy as np
import pydantic
from numpy.typing import NDArray
from pydantic_core import PydanticCustomError

from lrl_jax.components.settings import setting
from lrl_jax.components.usage import Unread, Usage
from lrl_jax.core.errors import InputError
from lrl_jax.mazes.family import Family, Numbers

MOST_TASKS = 10**6


def _as_text(entry: Any) -> str:
    """An entry with a length of its own is kept as 'A×10', which can be hashed, stored and shown on an axis."""
    match entry:
        case str():
            return entry
        case {"goal": str(name), **rest} | {"maze": str(name), **rest} if rest.keys() <= {"tasks"}:
            return _as_text((name, rest["tasks"])) if rest else name
        case [str(name), int(tasks)] if type(tasks) is int and 1 <= tasks <= MOST_TASKS:
            return f"{name}×{tasks}"
    raise PydanticCustomError(
        "entry",
        'should list goals or mazes, each as a name or as a table such as { goal = "1-1", tasks = 10 } or '
        f'{{ maze = "A", tasks = 5 }}, with 1 to {MOST_TASKS:,} tasks',
    )


type Entry = Annotated[str, pydantic.BeforeValidator(_as_text)]


class Scheduled(Family):
    """A family whose tasks can be put in order. It says what the name in an entry means."""

    schedule: tuple[Entry, ...] | None = setting(
        None, "The goals or mazes of a lifetime in order, [going round again](mazes.md#schedules).", target_only=True
    )
    tasks_each: int = setting(
        1, "Tasks in a row on each goal or maze of a lifetime.", target_only=True, ge=1, le=MOST_TASKS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.schedule == ():
            raise InputError("schedule is empty: list some goals or mazes, or leave it out.")
        if self.schedule:
            self.check_schedule()

    def check_schedule(self) -> None:
        """Raise `InputError` for an entry that names nothing."""

    def check_one_transfer(self) -> None:
        if self.is_scheduled:
            key = "schedule" if self.schedule else "tasks_each"
            raise InputError(f"{key} orders the tasks of a life, so it needs a [lifetime] with a length.")

    def unread(self, usage: Usage) -> Unread:
        yield from super().unread(usage)
        if self.schedule and all(tasks for _, tasks in _parsed(self.schedule)):
            yield "tasks_each", "every entry of schedule gives its own tasks"

    @property
    def is_scheduled(self) -> bool:
        return bool(self.schedule) or self.tasks_each > 1

    @property
    def entries(self) -> tuple[str, ...]:
        """The name in each entry of the schedule."""
        return tuple(name for name, _ in _parsed(self.schedule or ()))

    def turns(self, tasks: NDArray) -> NDArray[np.int64]:
        """Which entry each task belongs to. Without a schedule the turns count on for ever."""
        if not self.schedule:
            return tasks.astype(np.int64) // self.tasks_each
        ends = np.cumsum([own or self.tasks_each for _, own in _parsed(self.schedule)])
        return np.searchsorted(ends, tasks % ends[-1], side="right")

    def drawn_as(self, tasks: Numbers) -> Numbers:
        """The task number to draw each with. A is what the seed's first task would be with no schedule, B its next."""
        if not self.is_scheduled:
            return tasks
        turns = self.turns(tasks)
        if self.schedule:
            turns = np.array([ord(name.upper()) - ord("A") if is_letter(name) else 0 for name in self.entries])[turns]
        return turns.astype(np.uint32)

    def task_names(self, tasks: range) -> tuple[str, ...]:
        entries = self.entries
        return tuple(entries[turn] for turn in self.turns(np.array(tasks))) if entries else ()


def is_letter(name: str) -> bool:
    return re.fullmatch("[A-Za-z]", name) is not None


@functools.lru_cache(maxsize=64)
def _parsed(schedule: tuple[str, ...]) -> tuple[tuple[str, int], ...]:
    """Each entry's name, and its own number of tasks or else 0."""
    found = ((entry, re.fullmatch(r"(.+)×([1-9]\d{0,6})", entry)) for entry in schedule)
    return tuple((parts[1], int(parts[2])) if parts else (entry, 0) for entry, parts in found)
