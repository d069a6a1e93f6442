"""Expands the one-agent round into operations on lane vectors, so that the kernel holds no copy of a learner.

Each array of the jaxpr becomes a NumPy array of objects, whose entries are constants or lane vectors.
Indexing and reshaping then happen while tracing, and only elementwise operations remain.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend import core
from numpy.typing import NDArray

from lrl_jax.engine.xla import Job
from lrl_jax.learners.protocol import Episode, Run

Entries = NDArray[np.object_]


class Table(NamedTuple):
    """The maze cells, which stay in memory. `read` takes a lane vector of flat indexes."""

    read: Callable[[Any], Any]


def entries(shape: Sequence[int], entry: Callable[[tuple[int, ...]], Any]) -> Entries:
    array = np.empty(shape, object)
    for index in np.ndindex(*shape):
        array[index] = entry(index)
    return array


def unrolled_round(job: Job, run: Run, as_vector: Callable[[Any], Any]) -> Callable[[Job, Run], tuple[Run, Episode]]:
    """`play` for a job and run shaped like these, but made of `Entries`, and with a `Table` of cells.

    `as_vector` turns a constant or a lane vector into a lane vector.
    """
    cells = jax.ShapeDtypeStruct(job.maze.cells.shape, job.maze.cells.dtype)
    job, run = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape[:-1], leaf.dtype), (job, run))
    job = job._replace(maze=job.maze.replace(cells=cells))
    closed, shapes = jax.make_jaxpr(lambda j, r: j.learner.play(j.maze, j.key, r), return_shape=True)(job, run)

    def play(job: Job, run: Run) -> tuple[Run, Episode]:
        arguments = jax.tree.leaves((job, run), is_leaf=lambda node: isinstance(node, Table))
        return jax.tree.unflatten(jax.tree.structure(shapes), _evaluate(closed, arguments, as_vector))

    return play


def _evaluate(closed: core.ClosedJaxpr, arguments: Sequence[Any], as_vector: Callable[[Any], Any]) -> list[Any]:
    jaxpr = closed.jaxpr
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*map(_constant, closed.consts), *arguments], strict=True))

    def read(atom: Any) -> Any:
        dtype = atom.aval.dtype
        return _constant(np.asarray(atom.val, dtype)) if isinstance(atom, core.Literal) else known[atom]

    for equation in jaxpr.eqns:
        results = _apply(equation, [read(atom) for atom in equation.invars], as_vector)
        known.update(zip(equation.outvars, results, strict=True))
    return [read(atom) for atom in jaxpr.outvars]


def _apply(equation: core.JaxprEqn, inputs: list[Any], as_vector: Callable[[Any], Any]) -> list[Any]:
    options, result = equation.params, equation.outvars[0].aval
    shape = result.shape  # type: ignore[attr-defined]
    match equation.primitive.name:
        case "jit":
            return _evaluate(options["jaxpr"], inputs, as_vector)
        case "optimization_barrier":
            return inputs
        case "iota":
            return [_constant(np.indices(shape, options["dtype"])[options["dimension"]])]
        case "reshape" | "squeeze":
            return [inputs[0] if isinstance(inputs[0], Table) else inputs[0].reshape(shape)]
        case "slice":
            strides = options["strides"] or [1] * len(shape)
            return [inputs[0][tuple(map(slice, options["start_indices"], options["limit_indices"], strides))]]
        case "broadcast_in_dim":
            new_axes = [axis for axis in range(len(shape)) if axis not in options["broadcast_dimensions"]]
            return [np.broadcast_to(np.expand_dims(inputs[0], new_axes), shape)]
        case "gather" | "dynamic_slice" if isinstance(inputs[0], Table):
            return [entries(shape, lambda _: inputs[0].read(as_vector(inputs[1].item())))]
    if any(atom.aval.shape and atom.aval.ndim != len(shape) for atom in equation.invars):  # type: ignore[attr-defined]
        raise NotImplementedError(f"The kernel has no rule for {equation.primitive.name}.")
    spread = [np.broadcast_to(value, shape) for value in inputs]
    return [entries(shape, lambda index: _elementwise(equation, [value[index] for value in spread], as_vector))]


def _elementwise(equation: core.JaxprEqn, operands: list[Any], as_vector: Callable[[Any], Any]) -> Any:
    if all(isinstance(operand, np.generic) for operand in operands):
        with jax.ensure_compile_time_eval():
            return np.asarray(equation.primitive.bind(*operands, **equation.params))[()]
    # Constants become vectors too: Mosaic silently drops the sign of a scalar that is selected.
    return equation.primitive.bind(*map(as_vector, operands), **equation.params)


def _constant(value: Any) -> Entries:
    return entries(np.shape(value), np.asarray(value).__getitem__)
