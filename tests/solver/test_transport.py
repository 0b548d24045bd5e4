"""Which way the messages take, and that the way changes nothing else."""

import shutil

import h5py
import pytest
from harness import BUILD, ROOT, amgscale, graphs_loop, on_host, solve

# Levels 0 to 2 are divided and level 3 is replicated. The largest halos take several rounds on `emulated`.
DEEP = {"element": "fd7", "cells": "3,6,6", "refine": 3, "coarse_rows": 40, "rank_rows": 5, "rhs": "ones"}
TINY = {"element": "fd7", "refine": 3, "backend": "emulated"}
SHARING = BUILD / "tests" / "libfaulty_sharing.so"


def chosen(run):
    return run["transport"], run["gpu_aware"], run["graph"]


def counts(path, phase="solve"):
    with h5py.File(path) as record:
        return record["counters"][phase][:]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ("peer", False, "on")),
        ({"gpu_aware": "off"}, ("mpi", False, "on")),
        ({"gpu_aware": "on"}, ("mpi", True, "off")),
        ({"gpu_aware": "off", "graph": "off"}, ("mpi", False, "off")),
        ({"transport": "peer", "gpu_aware": "on", "node_ranks": 1}, ("peer", True, "on")),
        ({"backend": "cpu"}, ("mpi", False, "off")),
    ],
    ids=str,
)
def test_the_record_has_what_was_in_effect(tmp_path, options, expected):
    run = solve(2, out=tmp_path / "run.h5", **TINY | options)
    assert chosen(run) == expected
    with h5py.File(tmp_path / "run.h5") as record:
        assert record["options"].attrs["transport"] == expected[0]
        assert "transport" not in record["notes"].attrs


def test_a_repeated_run_keeps_its_transport_unless_mpi_is_to_be_tested(tmp_path):
    solve(out=tmp_path / "new.h5", **TINY)
    shutil.copy(ROOT / "tests" / "fixtures" / "v1" / "record.h5", tmp_path / "old.h5")

    def repeated(name, **options):
        return solve(config=tmp_path / name, grid="auto", **TINY | options)["transport"]

    assert repeated("new.h5") == "peer"
    assert repeated("new.h5", gpu_aware="off") == repeated("new.h5", backend="cpu") == "mpi"
    assert repeated("new.h5", transport="peer", gpu_aware="off") == "peer"
    assert repeated("old.h5", gpu_aware="auto") == "mpi"


@pytest.mark.parametrize(
    ("options", "status", "reason"),
    [({"backend": "cpu"}, 4, "the cpu back end always uses MPI"), ({"solver": "hypre"}, 2, "needs --solver amgscale")],
)
def test_peer_is_refused_where_it_cannot_work(options, status, reason):
    done = amgscale("solve", transport="peer", **options)
    assert (done.returncode, reason in done.stderr) == (status, True)


@pytest.mark.parametrize(
    ("how", "reason"),
    [("refuse", "rank 1 cannot reach the memory of rank 0"), ("lose", "what rank 1 stored did not arrive at rank 0")],
)
def test_a_link_that_fails_its_test_is_not_used(tmp_path, how, reason):
    env = {"LD_PRELOAD": SHARING, "FAULTY_SHARING": how}
    options = TINY | {"timeout": 3} if how == "lose" else TINY
    assert chosen(solve(2, env, out=tmp_path / "run.h5", **options)) == ("mpi", False, "on")
    with h5py.File(tmp_path / "run.h5") as record:
        assert reason in record["notes"].attrs["transport"]
    if how == "refuse":
        done = amgscale("solve", ranks=2, env=env, transport="peer", **options)
        assert (done.returncode, reason in done.stderr) == (4, True)


def test_the_host_seldom_waits_and_a_cycle_has_few_exchanges(machine, tmp_path):
    run = solve(3, out=tmp_path / "run.h5", **DEEP, **machine)
    assert [level["replicated"] for level in run["levels"]] == [False, False, False, True]
    with h5py.File(tmp_path / "run.h5") as record:
        exchanges = record["patterns/exchanges"][:]
    in_loop = (exchanges["phase"] == b"solve_cold") & (exchanges["operation"] != b"check")
    assert [sum(in_loop & (exchanges["level"] == i)) / run["iterations"] for i in range(4)] == [4, 5, 5, 0]
    if graphs_loop(machine) and machine["gpu_aware"] == "off":
        rows = counts(tmp_path / "run.h5")
        assert max(rows["syncs"][rows["rank"] == rank].sum() for rank in range(3)) <= 5


@pytest.mark.parametrize("nodes", [{}, {"node_ranks": 2}], ids=["one node", "two nodes"])
def test_graphs_change_no_bit_and_no_message(machine, tmp_path, nodes):
    if on_host(machine) or (machine["gpu_aware"] == "on" and not nodes):
        pytest.skip("no graph holds these messages")
    options = DEEP | machine | nodes | {"refine": 2, "rank_rows": 5}
    if machine["gpu_aware"] == "on":
        options["transport"] = "peer"
    seen = set()
    for graph in ("on", "step", "off"):
        run = solve(4, graph=graph, out=tmp_path / graph, **options)
        with h5py.File(tmp_path / graph) as record:
            traffic = [record[name][:].tobytes() for name in ("residual_history", "patterns/exchanges")]
        names = ("messages", "message_bytes", "peer_messages", "offnode_messages", "reductions", "flops")
        seen.add((*traffic, *(counts(tmp_path / graph)[name].sum() for name in names)))
        assert run["nodes"] == (2 if nodes else 1)
    assert len(seen) == 1
    assert run["iterations"] == solve(backend="cpu", **DEEP | {"refine": 2})["iterations"]


def test_a_large_problem_sums_the_norm_of_its_residual(cuda, tmp_path):
    """From two million rows a rank, peers make a third reduction, where the others look ahead."""
    options = {"element": "fd7", "cells": "3,1,1", "refine": 7, "rhs": "ones", **cuda}
    one, two = solve(**options), solve(2, **options)
    assert two["iterations"] == one["iterations"]
    assert two["residual"] == pytest.approx(one["residual"], rel=0.05)
    exact = two["transport"] == "peer"
    runs = 2  # in fp32, the true residual replaces CG's own half way
    assert two["levels"][0]["reductions"] == (2 + exact) * two["iterations"] + 1 + runs * (1 + exact)
