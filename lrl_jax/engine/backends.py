"""Choosing a back end. The kernel runs only where it compiles and agrees with XLA on that very device."""

import functools
import logging
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from lrl_jax.core.errors import InputError
from lrl_jax.engine import xla
from lrl_jax.engine.dealing import Pool, Runs, deal
from lrl_jax.engine.queue import Advance, Queue

Backend = Literal["auto", "xla", "kernel"]

_LANES, _ROUNDS = 256, 128
_AGREEING_SHARE = 0.97  # an approximate exp flips a move now and then, and that lane then goes its own way

_objections: dict[Any, str | None] = {}


def choose(wish: Backend, runs: Runs, logged: bool) -> tuple[str, Advance]:
    """The name and the `advance` of the back end for these runs."""
    if wish == "xla":
        return "xla", xla.advance
    identity = jax.tree.structure(runs), runs.mazes.rows.shape, runs.mazes.rows.starts.shape[1:], logged
    if identity not in _objections:
        _objections[identity] = _objection_to_kernel(runs, logged)
    if _objections[identity] is None:
        return "kernel", _kernel()
    if wish == "kernel":
        raise InputError(f"backend = 'kernel' cannot be used: {_objections[identity]}.")
    logging.getLogger("lrl_jax").info("XLA runs instead of the kernel: %s.", _objections[identity])
    return "xla", xla.advance


def agreeing_share(advance: Advance, runs: Runs, logged: bool) -> float:
    """The share of the first runs on which `advance` does as XLA does, over a short horizon."""
    queue = sample_queue(runs)

    @functools.partial(jax.jit, static_argnums=0)
    def play(advance: Advance, queue: Queue) -> Any:
        return advance(*queue.begin(jnp.arange(_LANES)), _ROUNDS, logged)  # type: ignore[arg-type]

    def agree(ours: np.ndarray, reference: np.ndarray) -> np.ndarray:
        tolerance = 1e-3 if ours.dtype.kind == "f" else 0
        return np.isclose(ours, reference, tolerance, tolerance).reshape(-1, _LANES).all(0)

    both = jax.device_get((play(advance, queue), play(xla.advance, queue)))
    return float(np.all(jax.tree.leaves(jax.tree.map(agree, *both)), axis=0).mean())


def sample_queue(runs: Runs) -> Queue:
    """One queue of the first runs, which come round again if there are few."""
    sample = Runs(*(Pool(pool.rows, np.resize(pool.which, _LANES)) for pool in runs))
    return jax.tree.map(lambda queues: queues[0, :_LANES] if queues.ndim > 1 else queues[0], deal(sample, 1))


def _objection_to_kernel(runs: Runs, logged: bool) -> str | None:
    if runs.learners.rows.indexes_by_data or runs.mazes.rows.starts.shape[1] > 1:
        return "it runs only the trace learner, on mazes with one start"
    if not _on_gpu():
        return "there is no GPU"
    try:
        share = agreeing_share(_kernel(), runs, logged)
    except Exception as error:  # Mosaic's failures have no common type, and any of them leaves XLA to do the work
        return f"it does not compile here ({type(error).__name__}: {str(error)[:200]})"
    return None if share >= _AGREEING_SHARE else f"it agrees with XLA on only {share:.0%} of a sample of runs"


def _on_gpu() -> bool:
    return jax.default_backend() == "gpu"


def _kernel() -> Advance:
    from lrl_jax.engine import kernel  # Mosaic's interface differs between JAX releases, so this import may fail

    return kernel.advance
