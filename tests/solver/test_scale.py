"""Nothing piles up on many ranks, by the counts of a simulated run."""

import json
import shutil
from collections import Counter

import h5py
import pytest
from harness import ROOT, launch, solve


@pytest.mark.long
def test_64_simulated_ranks(tmp_path):
    if not shutil.which("smpicc"):
        pytest.skip("SimGrid is not installed")
    words = ["solve", "--element=fd7", "--refine=3", "--weak", "--solves=1", "--rank-rows=100", "--coarse-rows=20"]
    env = {"CFLAGS": "-O0", "AMGSCALE_NETWORK_ONLY": 1}  # compiling is most of the work, and no time is looked at
    done = launch([ROOT / "jobs" / "simulate", 64, *words, "--json", f"--out={tmp_path}/run.h5"], env=env)
    assert done.returncode == 0, done.stderr
    run = json.loads(done.stdout)
    assert (run["ranks"], run["nodes"]) == (64, 8)
    assert [(x["active_ranks"], x["replicated"]) for x in run["levels"]] == [(64, 0), (16, 0), (4, 0), (64, 1)]
    alone = solve(backend="cpu", element="fd7", cells="4,4,4", refine=3, coarse_rows=20)
    assert [x["nonzeros"] for x in run["levels"]] == [x["nonzeros"] for x in alone["levels"]]
    assert run["iterations"] == alone["iterations"]

    with h5py.File(tmp_path / "run.h5") as record:
        messages, setup = record["patterns/messages"][:], record["counters/setup"][:]
    # Four merged ranks are a row of the grid, with at most 4 * 3 * 3 - 1 around them.
    assert max(Counter(messages[["pattern", "receiver"]].tolist()).values()) <= 35
    setup = setup[setup["rank"] == 0]
    collectives = [setup["reductions"][setup["level"] == level].sum() for level in range(4)]
    assert collectives[0] <= 29 + 3  # and three for the solver around the hierarchy
    assert max(collectives[1:]) <= 29
