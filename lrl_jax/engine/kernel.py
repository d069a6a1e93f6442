"""The lane compiler as a back end. JAX hands its buffers to the compiled code."""

from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from lrl_jax.compiler.compiling import compiled_once
from lrl_jax.compiler.cpu import CpuKernel, in_huge_pages
from lrl_jax.compiler.cuda import BLOCK, GpuKernel
from lrl_jax.compiler.machines import this_processor
from lrl_jax.compiler.program import Program
from lrl_jax.compiler.style import vectors
from lrl_jax.engine import devices
from lrl_jax.engine.dealing import Done, Queue, blank_outputs

_JOBS_PER_LANE = 48  # with fewer, the wait for the longest job outweighs a wider tile
_EVENING_OUT = 6  # chains differ less in length than single jobs do, so each counts as up to this many
_CACHED_BYTES = 1 << 10  # of state in a lane, up to which two vectors of lanes fit the nearest cache
_LARGE_BYTES = 1 << 20  # beyond which an idle lane costs memory's time
_MOST_TILE_BYTES = 1 << 27
_GPU_WORKSPACE_BYTES = 1 << 31
_BLOCKS_PER_MULTIPROCESSOR = 32  # no GPU runs more at once


def cpu_lanes(program: Program, chains: int, chain: int = 1) -> int:
    """One vector, or two for a long queue of small jobs: the processor works on one while the other waits."""
    lanes, state, jobs = this_processor().vector_lanes, program.state_bytes, chains * min(chain, _EVENING_OUT)
    has_registers = lanes != 8 or not program.advance.bodies  # AVX2's 16 hold two vectors of a simple round only
    if has_registers and state <= _CACHED_BYTES and jobs >= 2 * lanes * _JOBS_PER_LANE * devices.parallelism():
        return 2 * lanes
    fewest = -(-chains // devices.parallelism()) if state > _LARGE_BYTES else lanes
    while lanes > 1 and (lanes * state > _MOST_TILE_BYTES or lanes >= 2 * fewest):
        lanes //= 2
    return lanes


class OnCpu:
    def __init__(self, program: Program, lanes: int) -> None:
        self.results, self._handed = program.results, program.tables[0]
        self._kernel = CpuKernel(program, vectors(lanes))

    def __call__(self, queue: Queue, chains: int) -> Done:
        return buffer_callback(self._run, blank_outputs(queue, self.results, chains, self._handed))(queue)

    def _run(self, context: Any, done: Done, queue: Queue) -> None:
        (progress, rows, tables), outputs = jax.tree.map(np.asarray, (queue, done))
        self._kernel(devices.threads_per_device(), progress, *map(in_huge_pages, outputs), rows, *tables)


class OnGpu:
    def __init__(self, program: Program, multiprocessors: int) -> None:
        self.results, self._handed, self.kernel = program.results, program.tables[0], GpuKernel(program)
        fitting = _GPU_WORKSPACE_BYTES // max(self.kernel.tile_bytes, 1)
        self._most_blocks = max(1, min(multiprocessors * _BLOCKS_PER_MULTIPROCESSOR, fitting))

    def __call__(self, queue: Queue, chains: int) -> Done:
        blocks = min(self._most_blocks, -(-(chains or queue.rows.shape[1]) // BLOCK))
        shapes = (blocks, max(self.kernel.tile_bytes // 4, 1)), queue.progress.shape
        outputs = [jax.ShapeDtypeStruct(shape, np.int32) for shape in shapes]
        outputs += blank_outputs(queue, self.results, chains, self._handed)
        return Done(*buffer_callback(self._launch, outputs, input_output_aliases={0: 1})(*queue)[2:])

    def _launch(self, context: Any, outputs: list, progress: Any, rows: Any, tables: tuple) -> None:
        """The threads count through `progress`, which is the second output too."""
        pointers = [buffer.__cuda_array_interface__["data"][0] for buffer in (*outputs, rows, *tables)]
        self.kernel.launch(context.stream, outputs[0].shape[0], pointers)


@compiled_once
def compiled(kind: type[OnCpu | OnGpu], program: Program, size: int) -> OnCpu | OnGpu:
    return kind(program, size)
