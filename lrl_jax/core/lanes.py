"""Helpers for arrays whose lane axes trail.

A function written this way serves one agent (no lane axes), `vmap`, a tile of lanes and the GPU kernel.
The tuning for XLA's CPU compiler lives here, so that the maths elsewhere stays plain.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Int32

T = TypeVar("T")

_MOST_SLICES = 64  # beyond this, slices cost more to compile than they save
_CHAIN = 5
_LARGE_BYTES = 1 << 15


def materialise(value: T) -> T:
    """Compute `value` once. XLA would otherwise recompute it inside each of its users."""
    return lax.optimization_barrier(value)


def transpose(array: Array, source: int = 0, destination: int = -1) -> Array:
    """`moveaxis` that really moves the data. XLA would only relabel it, so that lanes do not trail in memory."""
    moved = jnp.moveaxis(materialise(array.ravel()).reshape(array.shape), source, destination)
    return materialise(moved.ravel()).reshape(moved.shape)


def keep_vectorised(counter: Int32[Array, "..."]) -> Int32[Array, "..."]:
    """`counter` itself. Passing a loop's counter through here makes the loop up to 4 times faster on a CPU.

    LLVM unrolls short loops over lanes and then fails to vectorise them, except in code that holds a scatter.
    """
    if jax.default_backend() != "cpu":
        return counter
    zeros = materialise(jnp.zeros(2, jnp.int32))
    return counter.ravel().at[zeros].add(zeros, mode="promise_in_bounds").reshape(counter.shape)


def zero_after(earlier: Array) -> Array:
    """0, once `earlier` is known. XLA hands independent passes over large arrays to threads, at 3 times the cost."""
    return count(earlier.ravel()[0] > 0) * materialise(jnp.int32(0))


def zero_after_large(earlier: Array) -> Any:
    """`zero_after` for a pass that only sometimes is large enough to be given a thread."""
    return zero_after(earlier) if earlier.nbytes > _LARGE_BYTES else np.int32(0)


def rows(array: Array | Sequence[Array]) -> list[Array]:
    if isinstance(array, Sequence):
        return list(array)
    return [lax.index_in_dim(array, row, keepdims=False) for row in range(len(array))]


def row_numbers(count: int, like: Array) -> Array:
    """0 .. count − 1 along a new first axis, for each lane of `like`."""
    return lax.broadcasted_iota(jnp.int32, (count, *jnp.shape(like)), 0)


def sum_rows(array: Array | Sequence[Array]) -> Array:
    """The sum over the first axis. Slices vectorise over lanes, where a reduction does not."""
    return _fold(jnp.add, rows(array)) if len(array) <= _MOST_SLICES else jnp.asarray(array).sum(0)


def weigh_rows(factors: Array | Sequence[Array], array: Array | Sequence[Array], start: Array) -> Array:
    """`start` + Σ factors[i] · array[i], as short chains of fused multiply-adds, which the processor overlaps."""
    terms = [start, *(factor * row for factor, row in zip(rows(factors)[: len(array)], rows(array), strict=True))]
    chains = [terms[first : first + _CHAIN] for first in range(0, len(terms), _CHAIN)]
    return _fold(jnp.add, [functools.reduce(jnp.add, chain) for chain in chains])


def sum_of_products(first: Array, second: Array) -> Array:
    """Σ first[i] · second[i], without ever storing the products."""
    if len(first) > _MOST_SLICES:
        return lax.scan(
            lambda total, pair: (total + pair[0] * pair[1], None), first[0] * second[0], (first[1:], second[1:])
        )[0]
    return sum_rows([a * b for a, b in zip(rows(first), rows(second), strict=True)])


def max_rows(array: Array | Sequence[Array]) -> Array:
    # A select is one instruction, where `maximum` spends several on propagating NaN.
    return _fold(lambda a, b: jnp.where(a > b, a, b), rows(array))


def bit(word: Array, position: Array | int) -> Array:
    return (word >> position) & 1 == 1


def count(flag: Array) -> Array:
    return flag.astype(jnp.int32)


def choose(flag: Array, if_true: T, if_false: T) -> T:
    """`where` over two pytrees, lane by lane."""
    return jax.tree.map(lambda a, b: jnp.where(flag, a, b), if_true, if_false)


def look_up(table: Array, index: Array) -> Array:
    """Entries of a flattened table that all lanes share."""
    return table.reshape(-1).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def own_row(table: Array, row: Array) -> Array:
    """`table[row]`, where each lane has a table and a row of its own."""
    if len(table) == 1:
        return table[0]
    entries, lanes = table[0].size, row.size
    if table.ndim < row.ndim + 2 or table.shape[table.ndim - row.ndim :] != row.shape:  # single entries, or shared rows
        return look_up(table, row * entries + jnp.arange(entries, dtype=jnp.int32).reshape(table.shape[1:]))
    # With a window down each lane's column, XLA checks an index once for a row and not for each entry.
    height = entries // lanes
    corners = jnp.stack([row.ravel() * height, jnp.arange(lanes, dtype=jnp.int32)], -1)
    window = lax.GatherDimensionNumbers(offset_dims=(0,), collapsed_slice_dims=(1,), start_index_map=(0, 1))
    found = lax.gather(table.reshape(-1, lanes), corners, window, (height, 1), mode="promise_in_bounds")
    return found.reshape(table.shape[1:])


def add_to_rows(table: Array, rows: Int32[Array, "count *lanes"], amounts: Array) -> Array:
    """`table.at[rows].add(amounts)`, where each lane has a table and rows of its own."""
    within = jnp.arange(table[0].size, dtype=jnp.int32).reshape(table.shape[1:])
    rows = jnp.expand_dims(rows, range(1, 1 + table.ndim - rows.ndim))
    table, places, amounts = materialise((table, rows * within.size + within, amounts))
    entries = table.ravel().at[places.ravel()]
    return entries.add(amounts.ravel(), mode="promise_in_bounds", wrap_negative_indices=False).reshape(table.shape)


def lanes_under_vmap(function: Callable[..., T]) -> Callable[..., T]:
    """Have `vmap` hand its axis to `function` as trailing lanes, which is several times faster on a CPU."""
    wrapped = jax.custom_batching.custom_vmap(function)

    @wrapped.def_vmap
    def as_lanes(size: int, batched: Any, *arguments: Any) -> tuple[Any, Any]:
        def trail(leaf: Array, has_axis: bool) -> Array:
            return transpose(leaf if has_axis else jnp.broadcast_to(leaf, (size, *jnp.shape(leaf))))

        result = wrapped(*jax.tree.map(trail, arguments, tuple(batched)))
        return jax.tree.map(lambda leaf: transpose(leaf, -1, 0), result), jax.tree.map(lambda _: True, result)

    return wrapped


def _fold(combine: Callable[[Array, Array], Array], values: list[Array]) -> Array:
    """Combine as a balanced tree, whose branches the processor overlaps."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    return combine(_fold(combine, values[:half]), _fold(combine, values[half:]))
