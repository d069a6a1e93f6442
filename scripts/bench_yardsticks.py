"""Time `lrl_jax.run` beside the yardsticks, taking turns, and print the median ratios.

FOLDER holds `yardsticks/` and `prototypes/`. On a CPU each contestant is a process pinned to one core (Linux).
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

OURS = """
import json, sys, lrl_jax
lrl_jax.use_all_cores()
from lrl_jax.experiment.benchmark import measure_speed, workloads
spec, unit = workloads(int(sys.argv[2]))[sys.argv[1]]
figures = measure_speed(spec.replace(tasks=spec.tasks.replace(size=int(sys.argv[3]))), unit, repeats=1)
print(json.dumps({unit + "_per_second": figures["per_second"]}))
"""


class Contestant(NamedTuple):
    command: tuple
    cores: int = 1


def speed(contestant: Contestant, folder: Path, pinned: bool) -> float:
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: contestant.cores]))
    command = [*(["taskset", "-c", cores] if pinned else []), *map(str, contestant.command)]
    environment = os.environ | {"PYTHONPATH": str(folder / "yardsticks"), "PYTHONDONTWRITEBYTECODE": "1"}
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return next(value for key, value in json.loads(printed).items() if key.endswith("_per_second"))


def contests(folder: Path, build: Path, gpu: bool) -> dict[str, tuple[Contestant, dict[str, list[Contestant]]]]:
    """Ours, and each rival at the batch sizes from which it is given its best."""

    def ours(workload: str, seeds: int, size: int = 8, cores: int = 1) -> Contestant:
        return Contestant((sys.executable, "-c", OURS, workload, seeds, size), cores)

    def python(name: str, batches: list[int], *more: int) -> list[Contestant]:
        return [Contestant((sys.executable, folder / name, batch, *more)) for batch in batches]

    def c(name: str, *arguments: int) -> list[Contestant]:
        source = folder / "yardsticks" / f"{name}.c"
        subprocess.run(["cc", "-O3", "-march=native", "-ffast-math", source, "-o", build / name, "-lm"], check=True)
        return [Contestant((build / name, *arguments))]

    textbook, textbook_reinforce = "yardsticks/textbook.py", "yardsticks/textbook_reinforce.py"
    if gpu:
        million = {
            "limit.py": python("yardsticks/limit.py", [2**20]),
            "textbook.py": python(textbook, [2**16, 2**18, 2**20]),
        }
        return {
            "trace, a million runs": (ours("trace", 2**20), million),
            "trace, 256 runs": (ours("trace", 256), {"textbook.py": python(textbook, [256])}),
            "REINFORCE": (ours("reinforce", 2**16), {"textbook_reinforce.py": python(textbook_reinforce, [2**16])}),
        }
    table = {
        f"trace {size}×{size}": (
            ours("trace", seeds, size),
            {"scalar.c": c("scalar", seeds // 5, size), "textbook.py": python(textbook, batches, size)},
        )
        for size, seeds, batches in [
            (8, 20_000, [4, 16, 64, 256]),
            (9, 20_000, [4, 16, 64, 256]),
            (30, 2000, [2, 8, 32]),
        ]
    }
    table["trace 8×8"][1]["tiles.py"] = python("prototypes/tiles.py", [8192], 32) + python(
        "prototypes/tiles.py", [8192], 64
    )
    rivals = {
        "scalar_reinforce.c": c("scalar_reinforce"),
        "textbook_reinforce.py": python(textbook_reinforce, [4, 16, 64]),
    }
    return table | {
        "trace 8×8, two cores": (ours("trace", 20_000, cores=2), {"ours on one core": [ours("trace", 20_000)]}),
        "REINFORCE": (ours("reinforce", 4096), rivals),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--only", default="", help="run the contests whose names contain this")
    given = parser.parse_args()

    def timed(contestant: Contestant) -> float:
        return speed(contestant, given.folder, pinned=not given.gpu)

    print("| Work | Ours, millions a second | Yardstick | Its millions a second | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as build:
        for name, (ours, rivals) in contests(given.folder, Path(build), given.gpu).items():
            if given.only in name:
                best = {rival: max(tries, key=timed) if tries[1:] else tries[0] for rival, tries in rivals.items()}
                rounds = [[timed(contestant) for contestant in (ours, *best.values())] for _ in range(given.rounds)]
                medians = [statistics.median(column) / 1e6 for column in zip(*rounds, strict=True)]
                for column, rival in enumerate(best, 1):
                    ratio = statistics.median(speeds[0] / speeds[column] for speeds in rounds)
                    print(f"| {name} | {medians[0]:.3g} | {rival} | {medians[column]:.3g} | {ratio:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
