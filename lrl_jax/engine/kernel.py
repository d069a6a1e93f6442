"""The fused GPU back end, on Pallas Mosaic GPU: one agent to a thread, with its state in registers."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.mosaic import gpu as mgpu
from jax.experimental.pallas import mosaic_gpu as plgpu
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import arith, memref, vector

from lrl_jax.engine.unroll import Entries, Table, entries, unrolled_round
from lrl_jax.engine.xla import Job
from lrl_jax.learners.protocol import Episode, Run

THREADS = 128
"""The CUDA threads in one Mosaic warpgroup. Lane counts are multiples of it."""

_ONE_EACH = plgpu.Layout.WG_STRIDED((THREADS,), vec_size=1)


def advance(job: Job, run: Run, rounds: int, logged: bool) -> tuple[Run, Episode | None]:
    """`xla.advance`, as one kernel."""
    play, lanes = unrolled_round(job, run, _as_vector), job.key.shape[-1]
    cells = jax.new_ref(job.maze.cells.reshape(-1))  # inline_mgpu counts as a write, which an input may not have
    inputs, structure = jax.tree.flatten((job._replace(maze=job.maze.replace(cells=None)), run))
    state, run_structure = jax.tree.flatten(run)
    logs = [jax.ShapeDtypeStruct((rounds, lanes), jnp.int32)] * (len(Episode._fields) * logged)

    def body(*refs: Any) -> None:
        mine = pl.ds(lax.axis_index("warpgroup") * THREADS, THREADS)
        in_refs, out_refs = refs[: len(inputs)], refs[len(inputs) :]
        job, run = jax.tree.unflatten(structure, [_load(ref, mine) for ref in in_refs])
        job = job._replace(maze=job.maze.replace(cells=Table(lambda index: _gather(cells, index))))

        def one_round(number: Any, registers: list[list[Any]]) -> list[list[Any]]:
            arrays = [_shaped(vectors, leaf.shape[:-1]) for vectors, leaf in zip(registers, state, strict=True)]
            run, episode = play(job, jax.tree.unflatten(run_structure, arrays))
            for ref, value in zip(out_refs[len(state) :], episode, strict=False):
                ref[number, mine] = _as_vector(value.item())
            return _registers(run)

        for ref, vectors in zip(out_refs, lax.fori_loop(0, rounds, one_round, _registers(run)), strict=False):
            for index, value in zip(np.ndindex(*ref.shape[:-1]), vectors, strict=True):
                ref[(*index, mine)] = value

    outputs = plgpu.kernel(
        body,
        out_type=(*(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in state), *logs),
        grid=(lanes // THREADS,),
        grid_names=("warpgroup",),
        compiler_params=plgpu.CompilerParams(lowering_semantics=plgpu.LoweringSemantics.Lane, approx_math=True),
    )(*inputs)
    return jax.tree.unflatten(run_structure, outputs[: len(state)]), Episode(*outputs[len(state) :]) if logged else None


def _as_vector(value: Any) -> Any:
    return plgpu.layout_cast(jnp.full(THREADS, value) if isinstance(value, np.number | np.bool) else value, _ONE_EACH)


def _load(ref: Any, mine: Any) -> Entries:
    return entries(ref.shape[:-1], lambda index: plgpu.load(ref.at[(*index, mine)], layout=_ONE_EACH, optimized=False))


def _registers(run: Run) -> list[list[Any]]:
    return [[_as_vector(value) for value in array.flat] for array in jax.tree.leaves(run)]


def _shaped(vectors: list[Any], shape: tuple[int, ...]) -> Entries:
    remaining = iter(vectors)
    return entries(shape, lambda _: next(remaining))


@plgpu.inline_mgpu(
    arg_types=(plgpu.RefType(), _ONE_EACH),
    return_type=plgpu.ShapeDtypeStruct((THREADS,), np.dtype(np.int32), layout=_ONE_EACH),
)
def _gather(_: Any, table: Any, index: Any) -> Any:
    """Each thread's own entry of `table`, which Pallas cannot express."""
    (held,) = index.registers.flat
    word = memref.load(table, [arith.index_cast(ir.IndexType.get(), vector.extract(held, [], [0]))])
    registers = entries(index.registers.shape, lambda _: vector.broadcast(held.type, word))
    return mgpu.FragmentedArray(_registers=registers, _layout=index.layout, _is_signed=True)
