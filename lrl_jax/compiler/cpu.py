"""A program on a CPU's vectors, with a thread for each core."""

import concurrent.futures
import ctypes
import functools
import mmap
import sys
import uuid
import weakref
from collections.abc import Callable

import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numpy.typing import NDArray

from lrl_jax.compiler.flow import Code
from lrl_jax.compiler.machines import Machine, add_attribute, build, this_processor
from lrl_jax.compiler.program import Program
from lrl_jax.compiler.style import Style
from lrl_jax.compiler.worker import CHAIN, JOBS, write_worker

_ALIGNMENT, _HUGE_PAGE = 64, 1 << 21
_X86_FLUSH, _ARM_FLUSH = 0x8040, 1 << 24  # MXCSR's FTZ and DAZ, and FPCR's FZ

_queues_at_work = weakref.WeakValueDictionary[int, NDArray]()


def aligned(size: int, dtype: type = np.uint8) -> NDArray:
    """Unwritten memory that begins on a cache line."""
    memory = np.empty(size * np.dtype(dtype).itemsize + _ALIGNMENT, np.uint8)
    return np.ndarray(size, dtype, memory, -memory.ctypes.data % _ALIGNMENT)


def in_huge_pages(array: NDArray) -> NDArray:
    """Asks Linux for them, as NumPy does for its own. Small pages cost about 100 ns a maze to map and to free."""
    if sys.platform == "linux" and array.nbytes > 2 * _HUGE_PAGE:
        skipped = -array.ctypes.data % mmap.PAGESIZE
        span = ctypes.c_void_p(array.ctypes.data + skipped), ctypes.c_size_t(array.nbytes - skipped)
        ctypes.CDLL(None).madvise(*span, mmap.MADV_HUGEPAGE)
    return array


def module_for(program: Program, style: Style, machine: Machine) -> tuple[ir.Module, int]:
    """The function `run`, which takes the worker's arguments, and the bytes of a tile."""
    module = ir.Module()
    worker, bytes_per_lane = write_worker(module, program, style._replace(plain_stores=machine.vector_lanes == 8))
    worker.linkage = "internal"
    worker.attributes.add("noinline")
    add_attribute(worker, "prefer-vector-width", "512")
    if machine.processor.startswith("znver") and machine.vector_lanes == 8:
        # These cores look only a short way ahead. Code for an in-order one has its independent work interleaved.
        add_attribute(worker, "tune-cpu", "bonnell")
    run = ir.Function(module, worker.function_type, "run")
    code = Code(ir.IRBuilder(run.append_basic_block()), 1, style)
    flush = _flush_on_x86 if machine.triple.startswith("x86_64") else _flush_on_arm
    restore = flush(code)
    code.builder.call(worker, run.args)
    restore()
    code.builder.ret_void()
    return module, bytes_per_lane * style.stride


class CpuKernel:
    def __init__(self, program: Program, style: Style, machine: Machine | None = None) -> None:
        self.style, machine = style, machine or this_processor()
        module, self.tile_bytes = module_for(program, style, machine)
        library = llvm.JITLibraryBuilder().add_object_img(build(module, machine)).add_current_process()
        self._library = library.export_symbol("run").link(_linker(), uuid.uuid4().hex)
        signature = ctypes.CFUNCTYPE(None, ctypes.c_int32, *[ctypes.c_void_p] * (5 + len(program.tables)))
        self.run = signature(self._library["run"])

    def __call__(self, threads: int, queue: NDArray[np.int32], *arrays: NDArray) -> None:
        """`arrays` are the worker's arguments from `results` on."""
        queue, jobs = queue.copy(), int(queue[JOBS])
        _queues_at_work[id(queue)] = queue

        def work() -> None:
            tile = aligned(self.tile_bytes)
            self.run(0, *(array.ctypes.data for array in (tile, queue, *arrays)))

        helpers = min(threads, -(-jobs // int(queue[CHAIN] * self.style.lanes))) - 1
        with concurrent.futures.ThreadPoolExecutor(max(helpers, 1)) as pool:
            helping = [pool.submit(work) for _ in range(helpers)]
            work()
        for helper in helping:
            helper.result()
        if queue[JOBS] != jobs:
            raise InterruptedError("the kernel was stopped")


def stop_kernels() -> None:
    """End every call that is under way, after its present round, with an error."""
    for reference in _queues_at_work.valuerefs():
        if (queue := reference()) is not None:
            queue[JOBS] = 0


@functools.cache
def _linker() -> llvm.LLJIT:
    """JITLink keeps code next to its constants, so that they are addressed without a register."""
    return llvm.create_lljit_compiler(use_jit_link=True)


def _flush_on_x86(code: Code) -> Callable[[], object]:
    """Numbers below 2⁻¹²⁶ count as zero, as in XLA: a fading trace would otherwise slow some processors down."""
    word, builder = ir.IntType(32), code.builder
    before, during = code.variable(word), code.variable(word)
    code.function("llvm.x86.sse.stmxcsr", ir.VoidType(), before)
    builder.store(builder.or_(builder.load(before, typ=word), word(_X86_FLUSH)), during)
    code.function("llvm.x86.sse.ldmxcsr", ir.VoidType(), during)
    return lambda: code.function("llvm.x86.sse.ldmxcsr", ir.VoidType(), before)


def _flush_on_arm(code: Code) -> Callable[[], object]:
    before = code.function("llvm.aarch64.get.fpcr", ir.IntType(64))
    code.function("llvm.aarch64.set.fpcr", ir.VoidType(), code.builder.or_(before, ir.IntType(64)(_ARM_FLUSH)))
    return lambda: code.function("llvm.aarch64.set.fpcr", ir.VoidType(), before)
