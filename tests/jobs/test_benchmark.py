"""The benchmark's order of runs and its arithmetic, on a stand-in that reports given times."""

import sys

import pytest
from harness import ROOT, launch

# Ours takes 10 ms and 20 in fp64. hypre's first setting has the faster set-up, and its second the faster solve.
STAND_IN = """\
#!/usr/bin/env bash
case "$*" in
  *solver=amgx*) exit 3 ;;
  *solver=hypre*agg_interp_type*) solve=40 setup=90 ;;
  *solver=hypre*) solve=50 setup=30 ;;
  *double*|*kokkos*) solve=20 setup=10 ;;
  *) solve=10 setup=10 ;;
esac
cat <<END
{"solve_seconds": ${solve}e-3, "setup_seconds": ${setup}e-3, "iterations": 7, "solvers": ["amgscale", "hypre", "amgx"],
 "peak_device_bytes": 1, "device": "none", "solver": "a", "solver_version": "1", "copy_bandwidth": 1000,
 "levels": [{"model_bytes": 5, "rows": 1, "nonzeros": 1}]}
END
"""


def benchmark(folder, table):
    program, launcher = folder / "amgscale", folder / "launcher"
    program.write_text(STAND_IN)
    launcher.write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
    program.chmod(0o755)
    launcher.chmod(0o755)
    options = [f"--program={program}", f"--launcher={launcher}", "--repeats=2", "--tries=2"]
    return launch([sys.executable, ROOT / "jobs" / "benchmark.py", table, *options])


def test_the_solvers_take_turns(tmp_path):
    runs = benchmark(tmp_path, "cpu").stderr.splitlines()[:6]
    assert ["hypre" in run for run in runs] == [False, True, True] * 2
    assert runs[:3] == runs[3:]


@pytest.mark.parametrize(
    ("table", "status", "cells"),
    [
        ("cpu", 0, "1 | 10.0 (7) / 10.0 | 40.0 (7) / 30.0 | 4.00 | 3.00"),
        ("gpu", 0, "10.0 (7) / 10.0 | 20.0 (7) / 10.0 | 40.0 (7) / 30.0 | failed | 4.00 | 3.00 | 2.00 | 50.0%"),
        ("order", 0, "10.0 (7) / 10.0 | 40.0 (7) / 30.0 | failed | 4.00 | 3.00"),
        ("kokkos", 1, "10.0 (7) / 10.0 | 20.0 (7) / 10.0 | yes | 2.00 (misses 1.30) | 1.00"),
    ],
)
def test_a_peer_gets_its_best_solve_and_its_best_set_up(tmp_path, table, status, cells):
    done = benchmark(tmp_path, table)
    assert done.returncode == status, done.stderr
    assert done.stdout.splitlines()[2].split(" | ", 1)[1] == cells + " |"
