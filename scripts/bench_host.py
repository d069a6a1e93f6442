"""The caller's own processor time for each run: all threads' time, less that inside the compiled kernels.

Part of it is paid once a chunk, and a GPU's chunks are larger than a CPU's: `--gpu-chunks` cuts them as for a GPU.
Pin it to one core, with `taskset -c 0`, to compare each job's speed with plain C.
"""

import argparse
import time
from typing import Any

import lrl_jax
from lrl_jax.engine import devices, engine
from lrl_jax.sweep import capacity, running

JOBS: dict[str, dict[str, Any]] = {
    "none": {"seeds": 400_000, "transfer": {"method": "none"}},
    "both_biases": {"seeds": 40_000, "transfer": {"method": "both_biases"}},
    "moving_goal": {"seeds": 400_000, "tasks": {"family": "moving_goal"}, "transfer": {"method": "none"}},
    "one life": {"seeds": 1, "transfer": {"method": "recommended"}, "lifetime": {"length": 10_000}},
    "1,000 lives": {"seeds": 1000, "transfer": {"method": "recommended"}, "lifetime": {"length": 400}},
    "1,000 lives with probes": {"seeds": 1000, "transfer": {"method": "both_biases"}, "lifetime": {"length": 200}},
}


class KernelClock:
    """Processor time while a launch is under way. A GPU's driver spends it waiting."""

    def __init__(self) -> None:
        self.seconds, self._untimed = 0.0, engine.interruptible
        engine.interruptible = self._timed  # type: ignore[assignment]

    def _timed(self, *arguments: Any, **options: Any) -> Any:
        began, done = time.process_time(), self._untimed(*arguments, **options)
        self.seconds += time.process_time() - began
        return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=float, default=1, help="scale the seeds by this")
    parser.add_argument("--gpu-chunks", action="store_true")
    given, clock = parser.parse_args(), KernelClock()
    if given.gpu_chunks:
        capacity.CORE_BYTES = capacity.GPU_BYTES // devices.parallelism()
        running.SECONDS_UNSTORED = 3600  # a GPU fills its memory first
    print("| Job | Runs | The caller's ns a run | Millions of steps a second |\n|---|---|---|---|")
    for name, job in JOBS.items():
        spec = {"tasks": {"family": "random_mazes"}, "learner": {"kind": "trace"}} | job
        spec["seeds"] = round(job["seeds"] * given.times) if job["seeds"] > 1 else 1
        lrl_jax.run(spec)
        clock.seconds, processor, wall = 0, time.process_time(), time.perf_counter()
        result = lrl_jax.run(spec)
        own, wall = time.process_time() - processor - clock.seconds, time.perf_counter() - wall
        runs = result["steps"].size * (11 if name == "both_biases" else 2 if "probes" in name else 1)
        steps = sum(
            int(result[kind].sum()) for kind in ("total_steps", "source_steps", "probe_steps") if kind in result
        )
        print(f"| {name} | {runs:,} | {1e9 * own / runs:,.0f} | {steps / wall / 1e6:,.1f} |", flush=True)


if __name__ == "__main__":
    main()
