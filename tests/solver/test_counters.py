"""The ledger against counts that were made without it."""

import functools
import json
import re

import h5py
import numpy as np
import oracle
import pytest
from harness import BUILD, PROGRAM, graphs_loop, launch, on_gpu, on_host, solve
from matrix_files import laplacian, petsc

WRAPPER = BUILD / "tests" / "libcounting_mpi.so"
DEEP = {"element": "q1", "cells": "5,4,4", "refine": 2, "coefficient": "random", "coarse_rows": 20, "rank_rows": 8}
PHASES = ["assemble", "setup_cold", "solve_cold", "setup", "solve", "solve", "solve_profiled"]
TRAFFIC = ["messages", "message_bytes", "offnode_messages", "offnode_message_bytes", "received_bytes", "reductions"]


@functools.cache
def counters(path, phase):
    """h5py takes milliseconds over a table of so many columns, and a test asks for hundreds of totals."""
    with h5py.File(path) as record:
        return record["counters"][phase][:]


def total(record, phase, counter, **where):
    rows = counters(record.filename, phase)
    for name, value in where.items():
        rows = rows[rows[name] == (value.encode() if isinstance(value, str) else value)]
    return rows[counter].sum()


def through_mpi(record, phase, counter, **where):
    by_peers = 0 if counter.startswith("offnode") else total(record, phase, f"peer_{counter}", **where)
    return total(record, phase, counter, **where) - by_peers


@pytest.fixture(scope="module")
def counted_run(tmp_path_factory):
    """Several tests read each of these folders. Ranks pair up as nodes."""

    @functools.cache
    def run(ranks, **machine):
        folder = tmp_path_factory.mktemp("counted")
        env = {"LD_PRELOAD": WRAPPER, "COUNTING_MPI_OUT": folder / "seen", "COUNTING_MPI_NODE_RANKS": 2}
        solve(ranks, env, solves=2, out=folder / "run.h5", **DEEP, **machine)
        return folder

    return run


@pytest.fixture(params=[2, 4])
def counted(request, machine, counted_run):
    """A record, and for each rank what the wrapper saw between barriers."""
    folder = counted_run(request.param, **machine)
    lines = [(folder / f"seen.{rank}").read_text().splitlines() for rank in range(request.param)]
    with h5py.File(folder / "run.h5") as record:
        yield record, [[json.loads(line) for line in rank] for rank in lines]


def test_mpi_sees_what_the_ledger_says(counted):
    record, seen = counted
    assert record["summary"].attrs["nodes"] == len(seen) // 2
    assert (total(record, "solve", "offnode_messages") > 0) == (len(seen) > 2)
    for rank, stretches in enumerate(seen):
        inside = dict(enumerate(stretches[1::2]))
        assert len(inside) == len(PHASES)
        for counter in TRAFFIC:
            booked = [through_mpi(record, phase, counter, rank=rank) for phase in PHASES]
            # The early records are written inside the cold set-up, and agree on their success there.
            early = len(record["levels"]) if counter == "reductions" else 0
            assert [inside[i][counter] - early * (phase == "setup_cold") for i, phase in enumerate(PHASES)] == booked
            # The final check compares its checksums on a communicator of their own, which the wrapper leaves out.
            seen_in_all = sum(x[counter] for x in stretches) + (counter == "reductions")
            assert seen_in_all == sum(booked) + total(record, "output", counter, rank=rank)
        assert not any(inside[i]["harness_calls"] for i, phase in enumerate(PHASES) if phase != "setup_cold")
        assert total(record, "solve", "messages", rank=rank) > 0
        # Each iteration has two for CG, and one that leads into the replicated levels.
        iterations, last_divided = record["summary"].attrs["iterations"], sum(record["levels"]["replicated"] == 0) - 1
        assert total(record, "solve", "reductions", rank=rank, level=0) == 2 * iterations + 2
        assert total(record, "solve", "reductions", rank=rank, level=last_divided) == iterations
        assert total(record, "solve", "reductions", rank=rank) == 3 * iterations + 2
        by_peers = record["summary"].attrs["transport"] == "peer"
        within_node = total(record, "solve", "messages", rank=rank) - total(
            record, "solve", "offnode_messages", rank=rank
        )
        assert total(record, "solve", "peer_messages", rank=rank) == by_peers * within_node
        assert total(record, "solve", "peer_reductions", rank=rank) == (by_peers and len(seen) == 2) * 3 * iterations


def test_staging(counted, machine):
    record, seen = counted
    staged = not on_host(machine) and machine["gpu_aware"] == "off"
    for rank, stretches in enumerate(seen):
        for phase in record["counters"]:
            sent = through_mpi(record, phase, "message_bytes", rank=rank) - total(
                record, phase, "control_bytes", rank=rank
            )
            assert total(record, phase, "d2h_halo_bytes", rank=rank) == staged * sent
            received = through_mpi(record, phase, "received_bytes", rank=rank)
            assert total(record, phase, "h2d_halo_bytes", rank=rank) == staged * received
        timed = stretches[1::2][PHASES.index("solve")]
        if on_gpu(machine) and not staged:
            assert timed["unreadable_buffers"] == timed["buffers"] > 0
        else:
            assert not any(x["unreadable_buffers"] for x in stretches)


def test_patterns_replay_the_messages(counted):
    record, _ = counted
    messages, exchanges = record["patterns/messages"][:], record["patterns/exchanges"][:]
    for phase in ("assemble", "setup_cold", "solve_cold"):
        for level in record["levels"]["level"]:
            used = exchanges["pattern"][(exchanges["phase"] == phase.encode()) & (exchanges["level"] == level)]
            sizes = [size for pattern in used for size in messages["bytes"][messages["pattern"] == pattern]]
            control = total(record, phase, "control_bytes", level=level)
            assert sum(sizes) == total(record, phase, "message_bytes", level=level) - control
            assert len(sizes) == total(record, phase, "messages", level=level) - control // 4


def test_each_level_makes_the_exchanges_that_the_manual_lists(tmp_path):
    options = DEEP | {"element": "fd7", "coarsening": "classical", "rank_rows": 1}
    run = solve(2, backend="cpu", out=tmp_path / "run.h5", **options)
    with h5py.File(tmp_path / "run.h5") as record:
        exchanges = record["patterns/exchanges"][:]
    in_iterations = exchanges[(exchanges["phase"] == b"solve_cold") & (exchanges["operation"] != b"check")]
    divided = sum(not level["replicated"] for level in run["levels"])
    assert 4 <= divided < len(run["levels"])
    assert (np.bincount(in_iterations["level"]) / run["iterations"]).tolist() == [4, 5, *[7] * (divided - 3), 5]


def test_the_wrapper_covers_every_call_that_communicates():
    def mpi_symbols(*arguments):
        return set(re.findall(r" (MPI_[A-Z][a-z_]+)\b", launch(["nm", "-D", *arguments]).stdout))

    local = re.compile(r"MPI_(Comm_|Type_|Errhandler_|Get_|Test|Wait|Init|Finalize|Abort|Recv$|Iprobe$)")
    used = {name for name in mpi_symbols("--undefined-only", PROGRAM) if not local.match(name)}
    assert "MPI_Isend" in used
    assert used <= mpi_symbols("--defined-only", WRAPPER)


def test_flops_agree_with_the_dumped_operators(backend, tmp_path):
    run = solve(dump=tmp_path, out=tmp_path / "run.h5", **DEEP, **backend)
    matrices, prolongators = oracle.hierarchy(tmp_path)
    its = run["iterations"]
    # Flops a row beside the product, over a cycle's smoothing steps: 1 for the factor, and 2 a term or dot.
    # The product itself has 3 a row for the diagonal's shift.
    smoothing = {0: (1, 5 + 2), 1: (3, 5 + 5 + 7), 2: (5, 5 + 7 + 5 + 7 + 7)}
    assert len(prolongators) >= 2
    with h5py.File(tmp_path / "run.h5") as record:
        for level, (a, p) in enumerate(zip(matrices, prolongators, strict=False)):
            n, (steps, per_row) = a.shape[0], smoothing[min(level, 2)]
            expected = {
                "smooth": steps * (2 * a.nnz + 3 * n) + per_row * n,
                "residual": (2 * a.nnz + 3 * n) + 3 * n,
                "restrict": 2 * p.nnz,
                "prolong": 2 * p.nnz + 2 * n,
            }
            assert {op: total(record, "solve", "flops", level=level, operation=op) / its for op in expected} == expected
            pairs = np.diff(p.indptr)[a.indices].sum()
            pairs += (np.diff(p.indptr) * np.diff((pattern(a) @ pattern(p)).indptr)).sum()
            scaling = 2 * p.shape[1]
            assert total(record, "setup", "flops", level=level, operation="galerkin") == 2 * pairs + scaling
        a = matrices[0]
        assert total(record, "solve", "flops", operation="product") == its * (2 * a.nnz + 2 * a.shape[0])
        assert total(record, "solve", "flops", operation="coarse_solve") == its * 2 * matrices[-1].shape[0] ** 2
        assert [x["flops"] for x in run["levels"]] == [
            total(record, "solve", "flops", level=level) for level in range(len(matrices))
        ]


def pattern(a):
    ones = a.copy()
    ones.data[:] = 1
    return ones


def test_model_bytes_of_a_product_in_compressed_rows(backend, tmp_path):
    """The check of the residual reads A, x and b, and writes r."""
    run = solve(out=tmp_path / "run.h5", **DEEP, **backend)
    with h5py.File(tmp_path / "run.h5") as record:
        moved = total(record, "solve", "model_bytes", operation="check")
    assert moved == (8 + 4) * run["nonzeros"] + (4 + 3 * 8) * run["unknowns"]


def test_model_bytes_of_a_product_in_slices(tmp_path):
    """Each slice of a tridiagonal matrix has two starts, and three strips with a base. Only the first and the last
    need offsets, since their pattern would lead outside the vector."""
    slices = 10
    (tmp_path / "a").write_bytes(petsc(laplacian(32 * slices, 1)))
    run = solve(backend="cpu", matrix=tmp_path / "a", precision="double", coarse_rows=20, out=tmp_path / "run.h5")
    with h5py.File(tmp_path / "run.h5") as record:
        moved = total(record, "solve", "model_bytes", operation="product")
    offsets, vectors = 2 * 3 * 32 * 2, 2 * 8 * run["unknowns"]
    assert moved / run["iterations"] == slices * (2 * 4 + 3 * (4 + 32 * 8)) + offsets + vectors


def test_an_iteration_in_fp32_counts_its_differences_and_its_true_residuals(tmp_path):
    """Nine and a half digits take three runs of at most four, and the true residual follows each."""
    run = solve(backend="cpu", element="q1", cells="7,7,7", refine=3, rhs="ones", rtol=3e-10, out=tmp_path / "run.h5")
    n, entries = run["unknowns"], run["nonzeros"]
    with h5py.File(tmp_path / "run.h5") as record:
        assert total(record, "solve", "flops", operation="product") == run["iterations"] * (3 * entries + (3 + 2) * n)
        assert total(record, "solve", "model_bytes", operation="check") == 3 * ((8 + 4) * entries + (4 + 3 * 8) * n)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_solve_allocates_nothing_and_only_a_replicated_matrix_visits_the_host(machine, tmp_path, ranks):
    options = {"refine": 3, "coarse_rows": 50, **machine}
    run = solve(ranks, out=tmp_path / "run.h5", **options)
    with h5py.File(tmp_path / "run.h5") as record:
        assert total(record, "setup", "allocations") > 0
        for phase in ("solve_cold", "solve"):
            assert total(record, phase, "allocations") == total(record, phase, "driver_allocations") == 0
        for phase in ("assemble", "setup", "solve"):
            for way in ("h2d", "d2h"):
                messages = sum(total(record, phase, f"{way}_{cause}_bytes") for cause in ("halo", "coarse"))
                assert total(record, phase, f"{way}_bytes") - messages < 8000 * (ranks if phase == "solve" else 1)
        # Each rank gets the entries of the first replicated level, and each row's length, key and floor.
        first = next((level for level in run["levels"] if level["replicated"]), {"rows": 0, "nonzeros": 0})
        gathered = 0 if on_host(machine) else 12 * first["nonzeros"] + 20 * first["rows"]
        assert total(record, "setup", "d2h_coarse_bytes") == gathered
        assert total(record, "setup", "h2d_coarse_bytes") == ranks * gathered
    if on_host(machine):
        assert not any(level["h2d_count"] or level["d2h_count"] for level in run["levels"])
    elif ranks == 1:
        copies = [run["levels"][0][name] for name in ("h2d_count", "d2h_count")]
        if graphs_loop(machine):
            assert copies == [1, 3]
        else:
            # The host reads the state after each iteration only if it is told to.
            assert solve(graph="step", **options)["levels"][0]["d2h_count"] == 2 + run["iterations"]
            assert copies[0] == 1
            assert 3 < copies[1] < run["iterations"]
