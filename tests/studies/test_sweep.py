"""Sweeps, in local processes and on a Dask cluster on loopback."""

import os
import signal
import statistics
import subprocess
from pathlib import Path

import pytest
from support import EVALKIT, ROOT, cli, refusal, start, wait_for, write

import evalkit
from evalkit.studies.grid import read_cells

GRID = """format = 1
[[grid]]
task = "periods"
recipes = ["tfidf-lr", "ordinal-dater"]
train_sizes = [30, 60, "all"]
seeds = [0, 1, 2]
"""


def cells(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("cells/*.json")}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    evalkit.sweep(write(folder / "grid.toml", GRID), folder, jobs=2)
    assert "ordinal-dater" in (folder / "curve.svg").read_text()
    return (folder / "table.md").read_text()


def test_a_cell_is_the_mean_and_spread_of_plain_runs(table):
    runs = [evalkit.run_baseline("tfidf-lr", "periods", split="dev", train_size=30, seed=seed) for seed in range(3)]
    values = [evalkit.score(run, split="dev")[0].value for run in runs]
    assert f"{statistics.mean(values):.3f} ± {statistics.stdev(values):.3f}" in table


def test_finished_cells_survive_a_kill(table):
    killed = subprocess.Popen([*EVALKIT, "baseline", "sweep", write("grid.toml", GRID)], start_new_session=True)
    wait_for(lambda: len(cells("sweep")) >= 3)
    os.killpg(killed.pid, signal.SIGKILL), killed.wait()
    finished = cells("sweep")
    cli("baseline", "sweep", "grid.toml")
    assert len(finished) < 18 and finished.items() < cells("sweep").items()
    assert Path("sweep/table.md").read_text() == table


def test_a_failed_cell_does_not_stop_the_rest():
    grid = write("grid.toml", GRID.replace('30, 60, "all"', "5000, 30").replace("0, 1, 2", "0"))
    assert cli("baseline", "sweep", grid, code=1).stdout.count("failed") == 2 and len(cells("sweep")) == 2


def test_a_users_table_is_refused_before_any_cell_runs():
    write("paper/table.tex", "mine")
    assert "table.tex: evalkit did not write" in refusal("baseline", "sweep", write("grid.toml", GRID), "-o", "paper")
    assert Path("paper/table.tex").read_text() == "mine" and not cells("paper")


def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(table):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        victim = next(iter(cluster.workers.values())).pid
        sweeping = start("baseline", "sweep", write("grid.toml", GRID), "--scheduler", cluster.scheduler_address)
        wait_for(lambda: len(cells("sweep")) >= 2)
        os.kill(victim, signal.SIGKILL)
        assert len(cells("sweep")) < 18
        assert sweeping.wait(120) == 0, sweeping.stderr.read()
    assert Path("sweep/table.md").read_text() == table


def test_the_papers_grid_is_sound():
    pytest.importorskip("torch")
    assert len(read_cells(ROOT / "examples/sweeps/paper.toml", [])) > 100
