"""Spreading work over devices with `pmap`, and the compiler options that it runs under."""

import functools
import math
import os
import threading
from collections.abc import Callable, Hashable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lrl_jax.core.errors import InputError

# These are XLA's internals: one that a release rejects is left out.
_CPU_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # The code is as fast as at level 3, and compiles sooner.
    "xla_backend_optimization_level": 1,
    # Tiles are too small to share between threads, and barriers must outlive the fusion pass.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,cse_barrier_expander",
}
_ALIGNMENT = 64


def use_all_cores(cores: int | None = None) -> None:
    """Make each CPU core a JAX device. Call it before anything else runs on JAX; it does no harm on a GPU."""
    cores = cores or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count())
    try:
        jax.config.update("jax_num_cpu_devices", cores)
    except RuntimeError:
        if on_cpu() and device_count() != cores:
            raise InputError("use_all_cores() must come before any JAX work: restart, and call it first.") from None


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def device_count() -> int:
    return jax.local_device_count()


def device_kind() -> str:
    return jax.local_devices()[0].device_kind


def spread(function: Callable[..., Any], fixed: Hashable, *arguments: Any) -> Any:
    """`function(fixed, *arguments)` on each device, for arguments whose first axis is the devices."""
    leaves, structure = jax.tree.flatten(arguments)
    identity = function, fixed, structure, tuple((leaf.shape, leaf.dtype) for leaf in leaves)
    with _lock_for(identity):
        compiled = _compile(*identity)
    return compiled(*arguments)


def blank(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An unwritten array, aligned so that a CPU device uses it in place and its padding is never even paged in."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _ALIGNMENT)


def collect(packed: jax.Array, count: int) -> np.ndarray:
    """The `count` rows that were dealt to the devices in turn, back in order on the host."""
    rows = np.empty((count, *packed.shape[2:]), packed.dtype)
    for device, shard in enumerate(packed.addressable_shards):
        own = rows[device :: len(packed)]
        own[:] = np.asarray(shard.data).reshape(packed.shape[1:])[: len(own)]
    return rows


def capacity_for(count: int, row_bytes: int, free_bytes: int = 1 << 22) -> int:
    """Room for `count` rows. Few sizes are used, and up to `free_bytes` costs little, so that little recompiles."""
    free = 1 << max(0, (free_bytes // max(row_bytes, 256)).bit_length() - 1)
    return max(free, 1 << max(0, count - 1).bit_length())


def row_bytes(batch: Any) -> int:
    return sum(leaf.dtype.itemsize * math.prod(leaf.shape[1:]) for leaf in jax.tree.leaves(batch))


@functools.lru_cache(maxsize=256)
def _lock_for(identity: Hashable) -> threading.Lock:
    """Threads that want the same code wait for one compilation."""
    return threading.Lock()


@functools.lru_cache(maxsize=256)
def _compile(function: Callable[..., Any], fixed: Hashable, structure: Any, shapes: tuple) -> Any:
    arguments = jax.tree.unflatten(structure, [jax.ShapeDtypeStruct(*shape) for shape in shapes])
    with jax.enable_x64(False):
        return jax.pmap(functools.partial(function, fixed)).lower(*arguments).compile(_options())


@functools.cache
def _options() -> dict[str, Any]:
    def accepted(name: str) -> bool:
        try:
            jax.jit(jnp.negative).lower(np.float32(0)).compile({name: _CPU_OPTIONS[name]})
        except jax.errors.JaxRuntimeError:
            return False
        return True

    return {name: _CPU_OPTIONS[name] for name in filter(accepted, _CPU_OPTIONS)} if on_cpu() else {}
