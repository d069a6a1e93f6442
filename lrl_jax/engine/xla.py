"""The reference back end: `vmap` over a fixed number of lanes. A lane whose job ends takes the next."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from lrl_jax.compiler.columns import Columns
from lrl_jax.compiler.program import results_among
from lrl_jax.compiler.worker import CHAIN, JOBS, SPANS
from lrl_jax.core.loop import Loop
from lrl_jax.core.trees import choose
from lrl_jax.engine.dealing import Done, Queue, blank_outputs

_CPU_LANES, _GPU_LANES = (32, 1 << 24), (16384, 1 << 30)  # at most, and bytes for them all
_NOWHERE = 2**31 - 1


class Reference:
    def __init__(self, loop: Loop, tables: tuple[Columns, ...], on_cpu: bool) -> None:
        self.loop, self.tables, job = loop, tables, tuple(columns.outline for columns in tables)
        self._state = jax.eval_shape(loop.begin, job)
        self.results = results_among(jax.eval_shape(loop.finish, job, self._state), loop, tables)
        # The lanes do not depend on the number of jobs, so neither does XLA's rounding.
        most, room = _CPU_LANES if on_cpu else _GPU_LANES
        self.lanes = max(1, min(most, room // sum(4 * leaf.size for leaf in jax.tree.leaves((job, self._state)))))

    def __call__(self, queue: Queue, chains: int) -> Done:
        loop, length, chain = self.loop, queue.progress[JOBS], queue.progress[CHAIN]
        firsts = queue.progress[SPANS + 1 :: 2]

        def job_of(number: Array, done: Done) -> tuple:
            number = jnp.clip(number, 0, length - 1)  # lanes past the end repeat the last job
            which = queue.rows[:, number]
            rows = [
                lax.dynamic_slice(table, (row, first), (1, each.width))[0]
                for each, table, row, first in zip(self.tables, queue.tables, which, firsts, strict=True)
            ]
            if loop.chained:
                rows[0] = jnp.where(number % chain > 0, done.handed[number // chain, : len(rows[0])], rows[0])
            return tuple(each.unpack(row) for each, row in zip(self.tables, rows, strict=True))

        def record(done: Done, number: Array, finished: Any) -> Done:
            if loop.chained:
                finished, handed = finished[0], jax.vmap(self.tables[0].pack)(finished[1])
                done = done._replace(handed=done.handed.at[number // chain, : handed.shape[1]].set(handed, mode="drop"))
            rows = jax.vmap(self.results.pack, axis_size=self.lanes)(finished)
            return done._replace(results=done.results.at[number].set(rows, mode="drop"))

        def following(number: Array, ended: Array, queued: Array) -> tuple[Array, Array]:
            """Each lane's job, and the number of chains that have then been taken."""
            is_free = ended & (((number + 1) % chain == 0) | (number >= length))
            taken = jnp.minimum(queued + jnp.cumsum(is_free) - 1, length // chain)
            return jnp.where(is_free, taken * chain, number + ended), jnp.minimum(queued + is_free.sum(), length)

        def play_and_refill(carry: tuple) -> tuple:
            state, number, is_new, queued, done = carry
            job = jax.vmap(job_of, (0, None))(number, done)
            state = jax.vmap(choose)(is_new, jax.vmap(loop.begin, axis_size=self.lanes)(job), state)
            going = state, jnp.zeros_like(is_new)
            state, ended = lax.while_loop(lambda s: ~s[1].any(), lambda s: jax.vmap(loop.advance)(job, s[0]), going)
            done = record(
                done, jnp.where(ended & (number < length), number, _NOWHERE), jax.vmap(loop.finish)(job, state)
            )
            number, queued = following(number, ended, queued)
            return state, number, ended, queued, done

        idle = jax.tree.map(lambda like: jnp.zeros((self.lanes, *like.shape), like.dtype), self._state)
        blank = jax.tree.map(jnp.zeros_like, blank_outputs(queue, self.results, chains, self.tables[0]))
        numbers, queued = following(jnp.full(self.lanes, length), everyone := jnp.ones(self.lanes, bool), jnp.int32(0))
        begun = idle, numbers, everyone, queued, blank
        return lax.while_loop(lambda carry: (carry[1] < length).any(), play_and_refill, begun)[-1]
