"""A table that a loop only looks up is laid out lane by lane. Nothing may show it."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from lrl_jax.compiler.columns import Columns
from lrl_jax.compiler.program import Program
from lrl_jax.core.loop import Loop
from lrl_jax.engine.engine import Engine


@dataclasses.dataclass(frozen=True)
class Wandering(Loop):
    way: str

    def begin(self, job):
        return job[1], jnp.zeros(job[1].shape[1], jnp.int32), job[2], jnp.int32(0)

    def advance(self, job, state):
        table, seen, place, steps = state
        row, column = place % (len(table) + 2), place % table.shape[1]  # some rows are out of range
        changed = {
            "an entry": lambda: table.at[row, column].set((place % 3).astype(table.dtype)),
            "a row": lambda: table.at[row].set(jnp.roll(table[steps % len(table)], 1)),
            "a fixed place": lambda: table.at[-1].set(table[row]),
            "the old table": lambda: table.at[row].set(table[row][::-1]),
        }[self.way]()
        seen = 3 * seen + (table if self.way == "the old table" else changed)[row + 1].astype(jnp.int32)
        return (changed, seen, (5 * place + seen.sum() + 1) & 1023, steps + 1), steps > job[2] % 20


@pytest.mark.parametrize(
    ("way", "shape", "dtype", "lanes"),
    [
        ("an entry", (7, 5), np.int32, 16),
        ("an entry", (9, 3), np.bool, 2),
        ("a row", (5, 8), np.float32, 8),
        ("a fixed place", (6, 7), np.uint8, 4),
        ("the old table", (20, 1), np.int32, 8),
        ("the old table", (3, 6), np.int32, 32),
    ],
)
def test_it_agrees_with_xla(way, shape, dtype, lanes):
    random = np.random.default_rng(0)
    batches = random.integers(0, 3, (70, *shape)).astype(dtype), random.integers(0, 1000, 70, np.int32)
    tables = Columns.of(np.int32(0)), *(Columns.of(batch, batch_axes=1) for batch in batches)
    assert [node.shape for node in Program.of(Wandering(way), tables).advance.only_looked_up()] == [shape]
    found, wanted = (Engine(end, lanes).map(Wandering(way), np.int32(0), *batches) for end in ("kernel", "xla"))
    jax.tree.map(np.testing.assert_array_equal, found, wanted)
