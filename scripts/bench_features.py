"""Time each feature in a fresh process: its first call, its second, and both again at ten times the job.

With --commands, time each sweep through `lrl sweep`, with an empty and a full compilation cache, and `lrl report`.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import features
from matplotlib import pyplot

import lrl_jax


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    began, result = time.perf_counter(), call()
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")
    return time.perf_counter() - began, result


def steps_played(result: Any) -> int:
    """Sources that several points share count once, and a second call does not evolve `meta_prior` again."""
    own = sum(int(result[name].sum()) for name in ("total_steps", "probe_steps") if name in result)
    sources = result["source_steps"].isel(epsilon=0, missing_dims="ignore")
    return own + (0 if "meta_prior" in result.attrs["spec"] else int(sources.sum()))


def in_python(name: str) -> list[str]:
    cells, work = [], []
    for n in (1, 10):
        sweep = features.sweeps(n).get(name)
        call = partial(lrl_jax.run, sweep()) if sweep else features.analyses(n)[name]()
        first = timed(call)[0]
        second, result = timed(call)
        steps, peak = steps_played(result) if sweep else 0, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        cells += [f"{first:.2f}", f"{second:.3f}", f"{steps / second / 1e6:.1f}" * bool(steps), f"{peak / 2**20:.2f}"]
        work.append(second / (steps or n))
        del result
    return [*cells, f"{work[1] / work[0]:.2f}"]


def as_commands(times: int, name: str) -> list[str]:
    spec, lines = features.sweeps(times)[name](), []
    for key, value in spec.items():
        entries = {f"{key}.{inner}": part for inner, part in value.items()} if isinstance(value, dict) else {key: value}
        lines += [f"{path} = {json.dumps(part)}" for path, part in entries.items()]
    Path("spec.toml").write_text("\n".join(lines))
    run = partial(subprocess.run, capture_output=True, check=True)
    commands = ("sweep spec.toml --out cold", "sweep spec.toml --out warm", "report warm")
    return [
        f"{timed(partial(run, [Path(sys.executable).with_name('lrl'), *each.split()]))[0]:.1f}" for each in commands
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="time the features whose names contain one of these")
    parser.add_argument("--commands", action="store_true")
    parser.add_argument("--times", type=int, default=1, help="with --commands, a factor on each job")
    given = parser.parse_args()
    measure: Callable[[str], list[str]]
    if given.commands:
        measure, names = partial(as_commands, given.times), list(features.sweeps(1))
        headings = ["Cold, s", "Warm, s", "Report, s"]
    else:
        measure, names = in_python, [*features.sweeps(1), *features.analyses(1)]
        headings = ["First, s", "Second, s", "M steps/s", "Peak GB"]
        headings += [*(f"×10: {heading}" for heading in headings), "Growth ÷ the job's"]
    print("| Feature |", " | ".join(headings), "|\n" + "|---" * (len(headings) + 1) + "|")
    for name in names:
        if any(part in name for part in given.only):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                os.environ["XDG_CACHE_HOME"] = folder  # so that nothing has been compiled yet
                with multiprocessing.get_context("spawn").Pool(1) as process:
                    print(f"| {name} |", " | ".join(process.apply(measure, (name,))), "|", flush=True)


if __name__ == "__main__":
    main()
