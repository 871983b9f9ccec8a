from conftest import run_python_on_ranks

from lexprop.parallel.world import World


def test_run_on_node_root_first_fills_cache_once(tmp_path):
    code = """
import pathlib, sys, time
from lexprop.parallel.launch import Job
world, cache = Job().world, pathlib.Path(sys.argv[1])
with world.run_on_node_root_first():
    if not cache.exists():
        time.sleep(0.2)
        print("compiling on", world.rank)
        cache.touch()
"""
    assert run_python_on_ranks(3, code, tmp_path / "cache").out == "compiling on 0\n"


def test_world_by_default_divides_cores_among_ranks(monkeypatch):
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):
        monkeypatch.delenv(name, raising=False)
    code = "from lexprop.parallel.launch import Job; print(f'{Job().world.threads} ', end='')"
    thread_counts = list(map(int, run_python_on_ranks(2, code).out.split()))
    assert len(thread_counts) == 2
    assert sum(thread_counts) <= max(2, World().threads)
