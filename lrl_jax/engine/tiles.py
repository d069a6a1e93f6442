"""Work between runs, such as drawing mazes and transfer, done in tiles of one width on every device.

A row's result is then the same, bit for bit, however many rows are computed with it.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from lrl_jax.engine import devices

_GPU_WIDTH = 8192
_CPU_TILE_BYTES, _GPU_TILE_BYTES = 1 << 22, 1 << 29


def map_in_tiles(function: Callable[..., Any], shared: Any, *batches: Any, cpu_width: int = 64) -> Any:
    """`function(shared, *batches)`, for a function that treats each row of the batches on its own."""
    leaves, structure = jax.tree.flatten((shared, batches))
    shared_count = len(jax.tree.leaves(shared))
    shapes = tuple((leaf.shape[number >= shared_count :], leaf.dtype) for number, leaf in enumerate(leaves))
    compiled, width, row_bytes, results_shape = _prepare(function, structure, shapes, shared_count, cpu_width)
    if not jax.tree.leaves(results_shape):
        return results_shape
    total, hands = len(leaves[-1]), devices.device_count()
    counts = np.array([len(range(device, total, hands)) for device in range(hands)], np.int32)
    capacity = max(width, devices.capacity_for(int(counts.max()), row_bytes))

    def deal(batch: np.ndarray) -> np.ndarray:
        dealt = devices.blank((hands, capacity, *batch.shape[1:]), batch.dtype)
        for device, count in enumerate(counts):
            dealt[device, :count] = batch[device::hands]
        return dealt

    copies = jax.tree.map(lambda leaf: np.stack([leaf] * len(counts)), shared)
    results = devices.spread(_each_tile, (compiled, width), copies, jax.tree.map(deal, batches), counts)
    return jax.tree.map(lambda packed: devices.collect(packed, total), results)


@functools.lru_cache(maxsize=256)
def _prepare(
    function: Callable[..., Any], structure: Any, shapes: tuple, shared_count: int, cpu_width: int
) -> tuple[Any, int, int, Any]:
    width, most_bytes = (cpu_width, _CPU_TILE_BYTES) if devices.on_cpu() else (_GPU_WIDTH, _GPU_TILE_BYTES)
    leaves = [
        jax.ShapeDtypeStruct((width,) * (n >= shared_count) + shape, dtype) for n, (shape, dtype) in enumerate(shapes)
    ]
    shared, batches = jax.tree.unflatten(structure, leaves)
    compiled = jax.jit(function)
    with jax.enable_x64(False):
        results = compiled.eval_shape(shared, *batches)
    row_bytes = devices.row_bytes((batches, results))
    return compiled, min(width, 1 << max(0, (most_bytes // row_bytes).bit_length() - 1)), row_bytes, results


def _each_tile(fixed: tuple[Any, int], shared: Any, batches: tuple, count: Array) -> Any:
    function, width = fixed
    capacity = len(jax.tree.leaves(batches)[0])

    def compute(tile: Array) -> Any:
        rows = jnp.minimum(tile * width + jnp.arange(width), count - 1)  # padding repeats a real row
        return function(shared, *jax.tree.map(lambda batch: batch[rows], batches))

    def store(tile: Array, results: Any) -> Any:
        place = functools.partial(lax.dynamic_update_slice_in_dim, start_index=tile * width, axis=0)
        return jax.tree.map(place, results, compute(tile))

    shapes = jax.eval_shape(compute, np.int32(0))
    blank = jax.tree.map(lambda result: lax.empty((capacity, *result.shape[1:]), result.dtype), shapes)
    return lax.fori_loop(0, (count + width - 1) // width, store, blank)
