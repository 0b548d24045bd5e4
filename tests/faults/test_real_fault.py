"""A real fault: device buffers given to an MPI that is not GPU-aware. These tests need a GPU."""

import os
import re

import pytest
from faulty import amgstudy, replay, rows, run_solve, shell
from harness import amgscale
from solver.conftest import available


@pytest.fixture
def unaware_gpu(request):
    available("cuda-off")
    request.getfixturevalue("unaware_mpi")


@pytest.fixture
def shrunk(unaware_gpu, tmp_path):
    done = run_solve(2, backend="cuda", gpu_aware="unchecked", out=tmp_path / "run.h5")
    assert re.search(r"crashed with SIGSEGV in exchange 1 of device buffers", done.stderr), done.stderr
    amgstudy("reproduce", tmp_path / "run.h5", "--out", tmp_path, "--shrink", "--repeats", 1, env={"GPU": "cuda"})
    shell("make", "-C", tmp_path / "shrunk", env={"GPU": "cuda"})
    return tmp_path / "shrunk"


def test_the_probe_diagnoses_an_unaware_mpi(unaware_gpu):
    done = amgscale("probe", "mpi", ranks=2, backend="cuda", largest=1024)
    assert done.returncode
    assert "Passed    staged buffers" in done.stdout
    assert re.search(r"crashed with SIGSEGV .* device buffers .* 8 bytes to rank \d.* is not reported by", done.stderr)


def test_the_shrunk_reproducer_fails_there_and_passes_under_an_aware_mpi(shrunk):
    assert (len(rows(shrunk, "rank")), len(rows(shrunk, "message"))) == (2, 1)
    assert re.search("FAULT crash .* device buffers", replay(shrunk).stderr)
    assert "With staged buffers: passed.\nWith host buffers: passed." in (shrunk / "report.txt").read_text()
    if not (script := os.environ.get("AMGSCALE_TEST_AWARE_MPI")):
        pytest.skip("the reproducer fails as it should, but AMGSCALE_TEST_AWARE_MPI names no other MPI to try")
    done = shell("bash", "-c", 'source "$1" && mpirun -n 2 "$2" --buffers device', "bash", script, shrunk / "repro")
    assert "repro: passed" in done.stdout


def test_a_whole_record_replays_on_a_gpu(cuda, tmp_path):
    assert run_solve(2, backend="cuda", gpu_aware="off", out=tmp_path / "run.h5").returncode == 0
    amgstudy("reproduce", tmp_path / "run.h5", "--out", tmp_path)
    shell("make", "-C", tmp_path, env={"GPU": "cuda"})
    done = replay(tmp_path, *(["--buffers", "staged"] if cuda["gpu_aware"] == "off" else []))
    assert "repro: passed" in done.stdout
    assert f"started with {'staged' if cuda['gpu_aware'] == 'off' else 'device'} buffers" in done.stderr


def test_a_kernel_runs_beside_the_exchanges(cuda, tmp_path):
    assert run_solve(2, backend="cuda", gpu_aware="off", out=tmp_path / "run.h5").returncode == 0
    amgstudy("reproduce", tmp_path / "run.h5", "--out", tmp_path, "--level", 1, "--kernel", "--no-barriers")
    shell("make", "-C", tmp_path, env={"GPU": "cuda"})
    assert rows(tmp_path, "kernel") == [[1]]
    done = replay(tmp_path, *(["--buffers", "staged"] if cuda["gpu_aware"] == "off" else []))
    assert "repro: passed" in done.stdout, done.stderr
