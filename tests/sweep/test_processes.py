"""Sweeps in other processes: killed, doubled, and on a cluster."""

import importlib
import json
import os
import random
import signal
import subprocess
import sys
import time

import jax
import pytest
import xarray as xr

import lrl_jax
from lrl_jax.sweep import capacity, running
from lrl_jax.sweep.store.folder import Store

SWEEP = """
import json, os, sys, jax, lrl_jax
lrl_jax.use_all_cores(int(sys.argv[3]))
jax.config.update("jax_compilation_cache_dir", os.environ["XDG_CACHE_HOME"])
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
from lrl_jax.sweep import capacity
capacity.CORE_BYTES = capacity.GPU_BYTES = 5000
lrl_jax.run(json.loads(sys.argv[1]), sys.argv[2])
"""
# A test run in the background inherits an ignored SIGINT, which a terminal's command does not have.
COMMAND = "import signal, lrl_jax.cli; signal.signal(signal.SIGINT, signal.default_int_handler); lrl_jax.cli.main()"
SECTIONS = 'tasks.family = "random_mazes"\nlearner.kind = "trace"\ntransfer.method = "none"'
ON_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


def start(spec, folder, devices=2):
    return subprocess.Popen([sys.executable, "-c", SWEEP, json.dumps(spec), folder, str(devices)])


def chunks(folder):
    return len(list(folder.glob("*.nc")))


@pytest.mark.slow
def test_a_sweep_killed_at_20_random_moments_equals_one_left_alone(maze_spec, tmp_path):
    spec, moments = maze_spec(seeds=3000, record=["weights"]), random.Random(0)
    for _ in range(20):
        before, process = chunks(tmp_path), start(spec, tmp_path)
        while chunks(tmp_path) == before and process.poll() is None:
            time.sleep(0.002)
        time.sleep(moments.uniform(0, 0.05))
        process.kill()
        assert process.wait() == -signal.SIGKILL
    xr.testing.assert_identical(lrl_jax.run(spec, tmp_path), lrl_jax.run(spec))


@pytest.mark.slow
def test_two_processes_on_one_folder_do_no_harm_and_one_device_equals_two(maze_spec, tmp_path):
    spec = maze_spec(seeds=100, record=["weights"])
    processes = [start(spec, tmp_path, devices) for devices in (2, 1)]
    assert [process.wait() for process in processes] == [0, 0]

    expected = lrl_jax.run(spec)
    xr.testing.assert_identical(lrl_jax.load(tmp_path), expected)
    for chunk in Store(tmp_path).chunks(Store(tmp_path).manifest()):
        assert (chunk.weights[0].values == expected.weights.sel(seed=chunk.seed).values).all()


@pytest.mark.slow
def test_ctrl_c_ends_the_command_with_advice_and_keeps_its_chunks(tmp_path):
    (tmp_path / "spec.toml").write_text(f"seeds = 5_000_000\n{SECTIONS}")
    command = [sys.executable, "-c", COMMAND, "sweep", "spec.toml", "--out", "."]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    while not chunks(tmp_path) and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    printed = process.communicate()[1]

    assert process.returncode == 130 and "run it again to resume" in printed and "Traceback" not in printed
    assert lrl_jax.load(tmp_path, partial=True).sizes["seed"] > 0


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_runs_that_would_take_minutes(tmp_path):
    endless = "learner.goals = 1_000_000\nlearner.budget = [1, 30_000_000]\ntasks.goal_reward = -1"
    (tmp_path / "spec.toml").write_text(f"seeds = 4\n{SECTIONS}\n{endless}")
    command = [sys.executable, "-c", COMMAND, "sweep", "spec.toml", "--out", "."]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not chunks(tmp_path) and process.poll() is None:
            time.sleep(0.01)
        time.sleep(1)  # the second point uses the code that the first compiled, so its runs are now under way
        process.send_signal(signal.SIGINT)
        try:
            printed = process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert process.returncode == 130 and "Traceback" not in printed
    assert running.stored_runs(lrl_jax.read_spec(tmp_path / "spec.toml"), tmp_path) == 4


@pytest.mark.slow
def test_the_command_works_through_a_scheduler(maze_spec, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "spec.toml").write_text(f"seeds = 8\n{SECTIONS}")
    with distributed.LocalCluster(n_workers=1, **ON_LOOPBACK) as cluster, cluster.get_client() as client:
        words = ["sweep", "spec.toml", "--out", ".", "--scheduler", cluster.scheduler_address]
        subprocess.run([sys.executable, "-c", COMMAND, *words], cwd=tmp_path, check=True)
        assert all(client.run(lambda: "lrl_jax.sweep.chunks" in sys.modules).values())
    xr.testing.assert_identical(lrl_jax.load(tmp_path), lrl_jax.run(maze_spec()))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::lrl_jax.sweep.cluster.ClusterWarning")
def test_a_cluster_that_loses_a_worker_gives_the_same_result(maze_spec, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    spec, write, killed = maze_spec(seeds=600, record=["weights"]), Store.write, []
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **ON_LOOPBACK) as cluster,
        cluster.get_client() as client,
    ):
        client.run(lambda: setattr(capacity, "CORE_BYTES", 20_000))
        victim = next(iter(client.run(os.getpid).values()))

        def write_and_kill(*arguments):
            write(*arguments)
            if not killed:
                killed.append(os.kill(victim, signal.SIGKILL))

        monkeypatch.setattr(Store, "write", write_and_kill)
        result = lrl_jax.run(spec, tmp_path, client=cluster.scheduler_address)
    assert killed and chunks(tmp_path) > 4
    xr.testing.assert_identical(result, lrl_jax.run(spec))


@pytest.mark.slow
@pytest.mark.parametrize("on_another_device", [False, True])
def test_a_worker_with_other_code_for_a_users_method_is_refused(maze_spec, tmp_path, monkeypatch, on_another_device):
    distributed = pytest.importorskip("distributed")
    monkeypatch.delitem(sys.modules, "far", raising=False)
    if on_another_device:
        monkeypatch.setattr("lrl_jax.engine.devices.device_kind", lambda: "another")
    source = "from lrl_jax.transfer import WarmStart\nGAIN = 1\nclass Far(WarmStart):\n"
    (tmp_path / "far.py").write_text(source + "    def absorb(self, memory, outcome): return GAIN * outcome.weights")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("far")
    spec = maze_spec(transfer={"method": module.Far})
    with distributed.LocalCluster(n_workers=1, **ON_LOOPBACK) as cluster, cluster.get_client() as client:
        here = lrl_jax.run(spec).assign_attrs(device=jax.devices()[0].device_kind)
        xr.testing.assert_identical(lrl_jax.run(spec, client=client), here)
        module.GAIN = 2
        with pytest.raises(lrl_jax.InputError, match="A worker has other code for 'far'"):
            lrl_jax.run(spec, client=client)
