"""plan, info and the help: commands that need neither a launcher nor a GPU."""

import json
import re

import pytest
from harness import BUILD, ROOT, amgscale, solve


def plan(**options):
    done = amgscale("plan", "--json", *(["--ranks", options.pop("ranks")] if "ranks" in options else []), **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("words", ["--help", "--version", "solve --help", "plan --help", "plan --ranks 8", "info"])
def test_no_mpi_is_started(tmp_path, words):
    env = {"LD_PRELOAD": BUILD / "tests" / "libcounting_mpi.so", "COUNTING_MPI_OUT": tmp_path / "started"}
    done = amgscale(*words.split(), env={**env, "CUDA_VISIBLE_DEVICES": ""})
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout
    assert not list(tmp_path.iterdir())


def test_every_option_is_in_the_help_and_the_manual():
    options = json.loads(amgscale("info", "--json").stdout)["options"]
    manual = (ROOT / "docs" / "options.md").read_text()
    assert set(re.findall(r"^  --([a-z-]+)", amgscale("solve", "--help").stdout, re.MULTILINE)) == set(options)
    assert [name for name in options if f"`--{name}" not in manual] == []


def test_sizes_past_32_bits():
    planned = plan(ranks=512, element="q2", cells="13,13,13", refine=3, weak=True, backend="cuda")
    side = 8 * 208 - 1
    assert (planned["grid"], planned["unknowns"], planned["unknowns_per_rank"]) == ("8,8,8", side**3, 208**3)
    assert planned["unknowns"] > 2**32
    assert planned["nonzeros"] == (4 * side - 5) ** 3
    assert 12 * 64 * 208**3 < planned["peak_device_bytes"] < 40 * 64 * 208**3


@pytest.mark.parametrize(("ranks", "grid"), [(7, "7,1,1"), (12, "3,2,2"), (72, "6,4,3"), (4096, "16,16,16")])
def test_the_most_cubic_grid(ranks, grid):
    assert plan(ranks=ranks)["grid"] == grid


@pytest.mark.parametrize("words", ["--ranks 0", "--ranks", "--ranks 3 --grid 2,2,1", "--ranks 2 --refine 9"])
def test_bad_plans(words):
    """These variables are those of a shell inside a Slurm job, where MPI_Init would fail."""
    done = amgscale("plan", *words.split(), env={"SLURM_STEP_ID": 0, "SLURM_PROCID": 0, "SLURM_JOBID": 1})
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (1, {"element": "q2", "refine": 4, "cells": "3,1,1"}),
        (1, {"element": "q1", "refine": 4, "cells": "3,3,3", "coefficient": "random", "precision": "double"}),
        (2, {"element": "fd7", "refine": 4, "cells": "4,3,3", "weak": True, "coefficient": "checkerboard"}),
        (1, {"element": "fd7", "refine": 5, "pc": "jacobi"}),
        (1, {"element": "fd7", "refine": 5, "ksp": "gmres", "restart": 40}),
        (1, {"element": "fd7", "refine": 5, "ksp": "pipecg", "pc": "none"}),
        (1, {"element": "q1", "refine": 5, "pc": "asm"}),
        (2, {"element": "q1", "refine": 5, "pc": "asm"}),
    ],
)
def test_planned_memory_is_what_a_run_takes(ranks, options):
    """Arrays grow in proportion to the problem, so small cases stand for large ones but for the dense level."""
    options = {**options, "backend": "emulated", "coarse_rows": 100, "rtol": 0.1}
    planned, run = plan(ranks=ranks, **options), solve(ranks, **options)
    assert (planned["unknowns"], planned["nonzeros"]) == (run["unknowns"], run["nonzeros"])
    assert planned["peak_device_bytes"] == pytest.approx(run["peak_device_bytes"], rel=0.15)
