"""Chunks computed by the workers of a dask.distributed cluster. Only the caller touches the store."""

import asyncio
import collections
import concurrent.futures
import contextlib
import logging
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from typing import Any

import xarray as xr

from lrl_jax.conformance.points import stamped
from lrl_jax.core.errors import InputError
from lrl_jax.sweep.backlog import Backlog, Block, Piece
from lrl_jax.sweep.capacity import Capacity, capacity_here
from lrl_jax.sweep.chunks import Order, compute, release
from lrl_jax.sweep.store.maker import rehearsed

TIMEOUT_SECONDS = 10

_POLL_SECONDS = 0.5
_DEPTH = 2  # chunks for each thread: one is ready when another ends, and results never pile up on the workers
_MOST_DEATHS = 3
_RESUME = "and run the sweep again: a store keeps its finished chunks."


class ClusterWarning(UserWarning):
    """The sweep goes on, but the cluster needs looking at."""


def compute_on(cluster: Any, backlog: Backlog, order_for: Callable[[Block], Order]) -> Generator[xr.Dataset]:
    """Chunks as they finish, each cut to suit its worker. `cluster` is a client, or a scheduler's address."""
    with _connected(cluster) as client, _explaining_failures(client):
        dispatcher = _Dispatcher(client, backlog, order_for)
        try:
            while backlog or dispatcher.running:
                dispatcher.hand_out()
                for piece, chunk, seconds in dispatcher.collect():
                    yield chunk
                    backlog.finished(piece, seconds)
        finally:
            dispatcher.release()


class _Dispatcher:
    def __init__(self, client: Any, backlog: Backlog, order_for: Callable[[Block], Order]) -> None:
        self._client, self._backlog, self._order_for = client, backlog, order_for
        self._capacities: dict[str, Any] = {}
        """A future for each worker."""
        self._demand: Any = None
        """While there are no workers, a task that makes an adaptive cluster start one."""
        self.running: dict[Any, tuple[str, Piece]] = {}
        self._deaths = collections.Counter[Any]()
        """How many workers were lost with each block in hand, which is known by its first run."""

    def hand_out(self) -> None:
        client, threads = self._client, self._client.nthreads()
        self._notice_losses(threads)
        self._backlog.hands = max(1, sum(threads.values()))
        for worker in threads.keys() - self._capacities.keys():
            self._capacities[worker] = client.submit(_capacity_of_worker, workers=worker, pure=False)
        held = collections.Counter(worker for worker, _ in self.running.values())
        # Nothing is queued while a worker is still starting, or it might find that nothing was left for it.
        ready = [worker for worker, capacity in self._capacities.items() if capacity.done()]
        depth = _DEPTH if len(ready) == len(threads) else 1
        turns = [(turn, worker) for worker in ready for turn in range(held[worker], depth * threads[worker])]
        for _, worker in sorted(turns):
            if self._backlog:
                try:
                    capacity = self._capacities[worker].result(TIMEOUT_SECONDS)
                except TimeoutError:  # the worker has just been lost, which the next round will notice
                    return
                piece = self._backlog.take(capacity)
                future = client.submit(_Parcel(self._order_for(piece.block)), workers=worker, pure=False)
                self.running[future] = worker, piece

    def collect(self) -> Iterator[tuple[Piece, xr.Dataset, float]]:
        """The chunks that are finished after a short wait, and the seconds that each took."""
        from distributed import wait

        starting = [capacity for capacity in self._capacities.values() if not capacity.done()]
        if awaited := [*self.running, *starting]:
            with contextlib.suppress(TimeoutError):
                wait(awaited, _POLL_SECONDS, concurrent.futures.FIRST_COMPLETED)
        elif not self._capacities:
            time.sleep(_POLL_SECONDS)
        for future in [future for future in self.running if future.done()]:
            with contextlib.suppress(TimeoutError):  # its worker has just been lost
                chunk, seconds = future.result(TIMEOUT_SECONDS)
                yield self.running.pop(future)[1], chunk, seconds

    def release(self) -> None:
        """A notebook keeps the traceback of an interrupted call, whose futures would keep the workers busy."""
        self.running, self._capacities, self._demand = {}, {}, None

    def _notice_losses(self, workers: dict[str, int]) -> None:
        """What a lost worker held is cut again for the next. Dask would keep it waiting for the same address."""
        lost: dict[str, int] = {}
        for future, (worker, piece) in list(self.running.items()):
            if worker not in workers and not future.done():
                del self.running[future]
                self._backlog.put_back(piece)
                self._deaths[first_run := tuple(int(part[0]) for part in piece.block)] += 1
                lost[worker] = max(lost.get(worker, 0), self._deaths[first_run])
        for worker, deaths in lost.items():
            if deaths > _MOST_DEATHS:
                raise _deadly_work(worker)
            _warn(f"The worker at {worker} was lost, and others will redo its chunks. Its log may say why.")
        self._capacities = {worker: each for worker, each in self._capacities.items() if worker in workers}
        if workers:
            self._demand = None
        elif self._demand is None:
            address, self._demand = self._client.scheduler.address, self._client.submit(int, pure=False)
            _warn(f"The scheduler has no workers, so the sweep is waiting. Start one with: dask worker {address}")


class _Parcel:
    """Keeps dask from looking inside an order for tasks and futures."""

    def __init__(self, order: Order) -> None:
        self.order, self.release = order, release()

    def __call__(self) -> tuple[xr.Dataset, float]:
        """A worker imports the user's code for itself, so it may have another copy, or an older one."""
        for name in self._traced_otherwise() if release() == self.release else self._computing_otherwise():
            raise InputError(f"A worker has other code for '{name}': update it, and restart it.")
        began = time.perf_counter()
        return compute(self.order), time.perf_counter() - began

    def _traced_otherwise(self) -> Iterator[str]:
        digests: dict[tuple, str] = {}
        for point in self.order.points.values():
            sent = point.tasks, point.learner, point.method
            if any(part.code_stamp for part in sent):
                for part, here in zip(sent, stamped(point, digests), strict=False):
                    if part.code_stamp and here and here.code_stamp != part.code_stamp:
                        yield part.name

    def _computing_otherwise(self) -> Iterator[str]:
        """With other libraries or another kind of device, only outputs can be compared."""
        for mark, point in self.order.marked:
            if not mark.agrees_with(mark.model_copy(update=rehearsed(mark.section, stamped(point)))):
                yield mark.name


def _capacity_of_worker() -> Capacity:
    from distributed import get_worker

    worker = get_worker()
    return capacity_here(worker.memory_manager.memory_limit, worker.state.nthreads)


@contextlib.contextmanager
def _connected(cluster: Any) -> Iterator[Any]:
    if not isinstance(cluster, str):
        yield cluster
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs dask: install lrl_jax with its `cluster` extra.") from None
    try:
        client = Client(cluster, timeout=TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the scheduler at {cluster}: {error}") from None
    log = logging.getLogger("distributed.client")
    log.addFilter(_is_news)
    try:
        with client:
            yield client
    finally:
        log.removeFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    """A client that is closed while it looks for a lost scheduler logs that as a long traceback."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


@contextlib.contextmanager
def _explaining_failures(client: Any) -> Iterator[None]:
    from distributed import KilledWorker

    if client.status != "running":
        raise InputError("The dask client is closed: make a new one.")
    address = client.scheduler.address
    try:
        yield
    except KilledWorker as error:
        raise _deadly_work(error.last_worker.address) from None
    except Exception as error:
        may_be_the_link = isinstance(error, OSError | concurrent.futures.CancelledError)
        if client.status == "running" and (not may_be_the_link or _answers(client)):
            raise
        raise InputError(f"The scheduler at {address} was lost. Start it and its workers, {_RESUME}") from None


def _deadly_work(worker: str) -> InputError:
    return InputError(
        f"Workers keep dying on the same work, last at {worker}. Look in their logs for the cause, such as a lack of "
        f"memory, put it right, {_RESUME}"
    )


def _answers(client: Any) -> bool:
    try:
        client.sync(client.scheduler.identity, callback_timeout=2)
    except OSError:
        return False
    return True


def _warn(message: str) -> None:
    warnings.warn(message, ClusterWarning, stacklevel=3)
