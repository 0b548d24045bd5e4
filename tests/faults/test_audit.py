"""--audit sets the driver's account of a solve beside the ledger. The emulated device keeps its own."""

import json
import re

import h5py
import pytest
from harness import BUILD, amgscale, flags, graphs_loop, launch, solve
from solver.conftest import available

SMALL = {"element": "fd7", "refine": 4, "coarse_rows": 20, "rank_rows": 5, "audit": True}


@pytest.fixture(params=[f"{backend}-{mode}" for backend in ("emulated", "cuda") for mode in ("off", "on", "peer")])
def audited(request):
    return SMALL | available(request.param)


def total(audit, counter, column):
    return sum(row[column] for row in audit["counts"] if row["counter"] == counter)


def assert_agreement(summary):
    """The driver's counts are also those of the timed solves."""
    audit = summary["audit"]
    assert audit["agrees"], audit
    assert len(audit["counts"]) == 6 * summary["ranks"]
    for counter in {row["counter"] for row in audit["counts"]}:
        copied = sum(level[counter] - level.get(f"mapped_{counter}", 0) for level in summary["levels"])
        assert total(audit, counter, "driver") == copied, counter
    assert total(audit, "launches", "driver") > summary["iterations"]
    for way in ("h2d", "d2h"):
        unseen = []
        for cause in ("halo", "scalar", "coarse"):
            rows = [row for row in audit["copies"] if (row["direction"], row["cause"]) == (way, cause)]
            booked = sum(level[f"{way}_{cause}_bytes"] for level in summary["levels"])
            unseen.append(booked - sum(row["bytes"] * row["count"] for row in rows))
        assert min(unseen) >= 0
        assert sum(unseen) == sum(level[f"mapped_{way}_bytes"] for level in summary["levels"])


def in_iteration(audit, **wanted):
    return sum(row["count_in_iteration"] for row in audit["copies"] if wanted.items() <= row.items())


def test_one_rank_agrees_and_copies_nothing_in_its_loop(audited):
    summary = solve(**audited)
    assert_agreement(summary)
    if not graphs_loop(audited):
        assert summary["graph"] == "step"  # so the host reads CG's state now and then
        return
    assert summary["audit"]["iteration"] is None
    assert sum(row["count"] for row in summary["audit"]["copies"]) < summary["iterations"] / 2


def test_two_ranks_agree_and_each_copy_of_an_iteration_has_its_cause(audited, tmp_path):
    summary = solve(2, out=tmp_path / "run.h5", graph="off", **audited | {"transport": "mpi"})
    assert_agreement(summary)
    audit = summary["audit"]
    assert audit["iteration"] == 2
    for way in ("h2d", "d2h"):
        assert in_iteration(audit, rank=0, direction=way, cause="scalar") == 2 + (way == "d2h")  # and CG's state
        assert in_iteration(audit, rank=0, direction=way, cause="coarse") == 1
        # CG's product sends one plane of 15 by 15 doubles.
        staged = in_iteration(audit, rank=0, direction=way, cause="halo", level=0, operation="product", bytes=1800)
        assert staged == (audited["gpu_aware"] == "off")
    if audited["gpu_aware"] == "off":
        assert not in_iteration(audit, cause="mpi")
    with h5py.File(tmp_path / "run.h5") as record:
        assert record["audit"].attrs["agrees"]
        assert list(record["audit/counts"]["driver"]) == [row["driver"] for row in audit["counts"]]
        assert list(record["audit/copies"]["bytes"]) == [row["bytes"] for row in audit["copies"]]


@pytest.mark.parametrize("options", [{"graph": "step"}, {"ksp": "gmres"}, {"ksp": "pipecg", "pc": "asm"}], ids=str)
def test_other_solves_agree(audited, options):
    summary = solve(**audited | options)
    assert_agreement(summary)
    assert in_iteration(summary["audit"], direction="d2h", cause="scalar") > 0


def test_the_copies_of_verify_halos_are_no_difference(audited):
    assert_agreement(solve(2, verify_halos=True, **audited))


@pytest.mark.parametrize("graph", ["on", "off"])
def test_the_kernels_of_cusparse_are_listed_apart(cuda, graph):
    summary = solve(spmv="cusparse", graph=graph, **SMALL | cuda)
    assert_agreement(summary)
    assert total(summary["audit"], "launches", "libraries") >= sum(x["library_calls"] for x in summary["levels"]) > 0


@pytest.mark.parametrize("ranks", [1, 2])
def test_work_planted_outside_the_ledger_is_reported(audited, ranks):
    done = launch([BUILD / "tests" / "planted_work", *flags(audited)], ranks)
    assert done.returncode == 0, done.stderr
    summary, table = done.stdout.split("\n", 1)
    audit = json.loads(summary)["audit"]
    assert not audit["agrees"]
    excess = {(row["rank"], row["counter"]): row["driver"] - row["ledger"] for row in audit["counts"]}
    planted = {"d2h_count": 1, "d2h_bytes": 24, "launches": 1, "driver_allocations": 1}
    assert {key: n for key, n in excess.items() if n} == {(ranks - 1, name): n for name, n in planted.items()}
    strays = {(row["cause"], row["direction"], row["bytes"]) for row in audit["copies"] if row["count"] == 1}
    assert {("unbooked", "d2h", 24), ("mpi", "d2h", 16), ("library", "h2d", 8)} <= strays
    assert "DISAGREES" in table
    assert f"DIFFERS, first on rank {ranks - 1}" in table
    assert re.search(r"d2h +unbooked +0 +vector +24 .*NOT ON THE LEDGER", table)


def test_the_terminal_explains_an_iteration():
    options = SMALL | available("emulated-off")
    assert "back through mapped memory" in amgscale("solve", ranks=2, solves=1, **options).stdout
    done = amgscale("solve", ranks=2, solves=1, graph="off", **options)
    assert "the driver agrees with the ledger on every rank" in done.stdout
    assert re.search(r"d2h +halo +0 +product +1,800 +1 +\d+  border values, staged", done.stdout)


def test_an_audit_needs_a_driver():
    done = amgscale("solve", backend="cpu", **SMALL)
    assert done.returncode == 4
    assert "--audit needs --backend cuda" in done.stderr
