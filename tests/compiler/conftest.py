import jax
import numpy as np
import pytest

from lrl_jax.compiler.columns import Columns
from lrl_jax.compiler.cpu import CpuKernel
from lrl_jax.compiler.program import Program
from lrl_jax.compiler.style import THREADS, vectors
from lrl_jax.compiler.worker import new_queue
from lrl_jax.core.loop import Once

GUARD = 0x5A5A5A5A


def run_compiled(function, batches, style, machine=None):
    """`function` on each row of the batches. The words on either side of the results must stay as they are."""
    tables, jobs = tuple(Columns.of(batch, batch_axes=1) for batch in batches), len(batches[0])
    program, filled = Program.of(Once(function), tables), []
    for columns, batch in zip(tables, batches, strict=True):
        filled.append(np.empty((jobs, columns.width), np.int32))
        columns.write(filled[-1], batch, slice(None))
    rows = np.repeat(np.arange(jobs, dtype=np.int32)[None], len(tables), 0)
    results = np.full((jobs + 2, program.results.width), GUARD, np.int32)
    queue = new_queue(jobs, [(columns.width, 0) for columns in tables])
    CpuKernel(program, style, machine)(2, queue, results[1:], np.empty(0), rows, *filled)
    assert (results[[0, -1]] == GUARD).all()
    return results[1:-1], program.results


@pytest.fixture
def compiled():
    def run(function, *batches, style=vectors(8), machine=None):  # noqa: B008
        words, columns = run_compiled(function, batches, style, machine)
        return columns.read(words)

    return run


@pytest.fixture
def agrees():
    """Checks a function against XLA, and that vectors, one lane and the GPU's code give the same bits."""

    def check(function, *batches, rtol=2e-5, atol=1e-6):
        words, columns = run_compiled(function, batches, vectors(16))
        for style in (vectors(4), THREADS):
            np.testing.assert_array_equal(run_compiled(function, batches, style)[0], words)
        # A call for each job: vmap changes what an index out of range does.
        each = map(jax.jit(function), *batches)
        expected = jax.tree.map(lambda *rows: np.stack(rows), *jax.device_get(list(each)))
        for found, wanted in zip(jax.tree.leaves(columns.read(words)), jax.tree.leaves(expected), strict=True):
            assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
            if found.dtype.kind == "f":
                np.testing.assert_allclose(found, wanted, rtol, atol)
            else:
                np.testing.assert_array_equal(found, wanted)

    return check
