"""Other libraries inside the harness: the same system, stopping rule and record."""

import functools
import json
import re
import shutil

import h5py
import hard_cases
import numpy as np
import oracle
import pytest
from amgstudy.cli.reproducing import reproduce
from amgstudy.results import load
from amgstudy.results.findings import series_finding
from faults.faulty import faulty, rows, timed_out
from harness import BUILD, PROGRAM, ROOT, amgscale, launch, solve
from matrix_files import market_array, petsc

# AmgX would solve anything much smaller directly.
SMALL = {"element": "q1", "cells": "5,4,4", "refine": 2, "coefficient": "random", "contrast": 100}
THROUGH_MPI = pytest.mark.parametrize("cuda", ["cuda-off", "cuda-on"], indirect=True)  # peers make no peer stores
TRAFFIC = ["messages", "message_bytes", "offnode_messages", "offnode_message_bytes", "received_bytes", "reductions"]
TIMES = ["seconds", "wait_seconds", "reduction_seconds", "post_seconds"]


@functools.cache
def is_built(solver):
    return solver in json.loads(amgscale("info", "--json").stdout)["solvers"]


@functools.cache
def lacks_cuda(solver):
    return "built without CUDA" in amgscale("solve", solver=solver, refine=1, solves=1).stdout


def need(solver):
    if not is_built(solver):
        pytest.skip(f"this build has no {solver}")
    return solver


@pytest.fixture(params=["hypre", "petsc"])
def peer(request):
    """Options that select a peer on the CPU."""
    return {"solver": need(request.param), "backend": "cpu"}


def check_against_scipy(folder, ranks, options):
    run = solve(ranks, dump=folder, out=folder / "run.h5", **SMALL, **options)
    a, b, x = (oracle.read(folder, name) for name in "Abx")
    assert abs(a - oracle.assemble("q1", (20, 16, 16), "random", 100)).max() < 1e-12
    assert run["residual"] == pytest.approx(oracle.residual(a, b, x), rel=1e-4)
    assert 1e-11 < run["residual"] <= 1e-8
    assert (run["status"], run["solver"], run["backend"]) == ("converged", options["solver"], options["backend"])
    assert 3 < run["iterations"] < 40
    return run


@pytest.mark.parametrize(("ranks", "order"), [(1, "natural"), (3, "random")])
def test_it_solves_our_system(peer, tmp_path, ranks, order):
    run = check_against_scipy(tmp_path, ranks, {**peer, "order": order})
    levels = run["levels"]
    assert (levels[0]["rows"], levels[0]["nonzeros"]) == (run["unknowns"], run["nonzeros"])
    assert levels[0]["active_ranks"] == ranks
    assert 0 < levels[1]["rows"] < levels[0]["rows"]
    assert run["operator_complexity"] == pytest.approx(sum(x["nonzeros"] for x in levels) / run["nonzeros"])


@THROUGH_MPI
@pytest.mark.parametrize(("solver", "ranks"), [("hypre", 1), ("hypre", 2), ("petsc", 1), ("petsc", 2), ("amgx", 1)])
def test_it_solves_our_system_on_a_gpu(cuda, tmp_path, solver, ranks):
    if lacks_cuda(need(solver)):
        pytest.skip(f"this {solver} was built without CUDA")
    run = check_against_scipy(tmp_path, ranks, {"solver": solver, **cuda})
    assert run["peak_device_bytes"] is None
    with h5py.File(tmp_path / "run.h5") as record:
        assert "peak_device_bytes" not in record["summary"].attrs
        if solver != "hypre":
            assert len(record["residual_history"]) == run["iterations"] + 1


@THROUGH_MPI
def test_amgx_takes_options_and_one_rank(cuda):
    options = {"solver": need("amgx"), **SMALL, **cuda}
    assert solve(pc="none", **options)["iterations"] == pytest.approx(solve(pc="none", **SMALL)["iterations"], abs=2)
    assert (
        solve(solver_options="amg:presweeps=3, amg:postsweeps=3", **options)["iterations"]
        < solve(**options)["iterations"]
    )
    for ranks, more, said in [(1, {"solver_options": "amg:presweps=3"}, "presweps"), (2, {}, "one rank only")]:
        done = amgscale("solve", ranks=ranks, **options, **more)
        assert (done.returncode, done.stdout) == (2, "")
        assert said in done.stderr


@pytest.mark.parametrize("pc", ["jacobi", "none"])
def test_the_stopping_rule_is_ours(peer, pc):
    """Without AMG, both run the same recurrence."""
    options = {"pc": pc, "rtol": 1e-6, "element": "fd7", "refine": 4, "coefficient": "checkerboard", "contrast": 3}
    ours, theirs = solve(backend="cpu", **options), solve(2, **peer, **options)
    assert theirs["iterations"] == ours["iterations"]
    assert theirs["residual"] == pytest.approx(ours["residual"], rel=0.01)
    assert theirs["rhs_norm"] == pytest.approx(ours["rhs_norm"], rel=1e-12)


def test_ranks_may_own_nothing(peer):
    run = solve(8, refine=1, rtol=1e-12, **peer)
    assert run["error_max"] == pytest.approx(solve(refine=1, rtol=1e-12, backend="cpu")["error_max"], rel=1e-6)
    assert solve(4, element="fd7", refine=1, rhs="ones", **peer)["unknowns"] == 1


def test_what_is_not_reported_stays_empty(peer, tmp_path):
    ours = solve(backend="cpu", **SMALL)
    run = solve(2, out=tmp_path / "run.h5", solves=3, **peer, **SMALL)
    assert set(run) == set(ours)
    assert set(run["levels"][0]) == set(ours["levels"][0])
    known = {name for name, value in run["levels"][0].items() if value not in (None, "")}
    assert known == {"level", "rows", "nonzeros", "active_ranks", "replicated", "imbalance", *TRAFFIC, *TIMES}
    with h5py.File(tmp_path / "run.h5") as record:
        assert set(record["counters"]) == {"solve", "solve_profiled"}
        assert set(record["counters/solve"].dtype.names) == {"rank", "level", "operation", *TRAFFIC, *TIMES}
        assert "flops" not in record["levels"].dtype.names
        assert record["solve_seconds"].shape == (2, 3)
        assert record["options"].attrs["precision"] == "double"
        assert record["summary"].attrs["solver_version"].count(".") == 2
        assert peer["solver"] in record["provenance"].attrs["libraries"].lower()
        history = record["residual_history"][:]
    if peer["solver"] == "petsc":
        assert len(history) == run["iterations"] + 1
        np.testing.assert_allclose(history[[0, -1]], [1, run["residual"]], rtol=1e-4)


def of_the_library(path):
    with h5py.File(path) as record:
        counters = record["counters/solve"][:]
    return counters[counters["operation"] == b"library"]


def test_its_patterns_have_every_message_that_is_counted(peer, tmp_path):
    run = solve(3, out=tmp_path / "run.h5", node_ranks=2, **peer, **SMALL)
    with h5py.File(tmp_path / "run.h5") as record:
        messages, exchanges = record["patterns/messages"][:], record["patterns/exchanges"][:]
    used = exchanges["pattern"][exchanges["operation"] == b"library"]
    sent = np.concatenate([messages[messages["pattern"] == number] for number in used])
    for row in of_the_library(tmp_path / "run.h5"):
        own = sent[sent["sender"] == row["rank"]]
        assert (len(own), own["bytes"].sum()) == (row["messages"], row["message_bytes"])
        assert (own["receiver"] // 2 != row["rank"] // 2).sum() == row["offnode_messages"] > 0
        assert sent["bytes"][sent["receiver"] == row["rank"]].sum() == row["received_bytes"]
        assert 0 < row["reduction_seconds"] < row["wait_seconds"] < row["seconds"]
        assert row["reductions"] >= 2 * run["iterations"]
    # Each iteration repeats the same exchanges, and the commonest has all ranks.
    assert len(set(used)) < len(used) / 5
    most_used = messages[messages["pattern"] == np.bincount(used).argmax()]
    assert len(set(most_used["sender"])) == 3
    reproduce(tmp_path / "run.h5", tmp_path / "repro")
    assert len(rows(tmp_path / "repro", "exchange")) == len(exchanges)


def test_its_lost_efficiency_is_factored(peer, tmp_path):
    """A wrapper adds 40 ms to every sum, which a busy machine's waits for halos do not reach."""
    slow = {"LD_PRELOAD": BUILD / "tests" / "libslow_mpi.so", "SLOW_PART": "reductions", "SLOW_US": 40_000}
    options = {"element": "fd7", "refine": 3, "weak": True, "rtol": 1e-3, **peer}
    runs = [solve(1, out=tmp_path / "1.h5", **options), solve(2, slow, out=tmp_path / "2.h5", **options)]
    (curve,) = load(tmp_path).curves
    losses = curve.losses(curve.points[1])
    work = [run["iterations"] * sum(level["nonzeros"] for level in run["levels"]) / run["ranks"] for run in runs]
    assert losses.factors["work"] == pytest.approx(work[0] / work[1])
    assert np.prod(list(losses.factors.values())) == pytest.approx(curve.efficiency(curve.points[1]))
    assert "The largest loss is communication, mostly in reductions." in series_finding(curve).headline


def test_the_counts_are_those_of_petscs_own_log(tmp_path):
    """Two logs differ by four solves. Their totals have four digits."""
    names = ("Msg Count", r"Msg Len \(bytes\)", "Reductions")

    def totals(solves):
        options = {"solver_options": f"-log_view :{tmp_path}/log", "solves": solves, "overwrite": True}
        solve(3, solver=need("petsc"), backend="cpu", out=tmp_path / "run.h5", **SMALL, **options)
        log = (tmp_path / "log").read_text()
        found = [re.search(rf"^MPI {name}:(.*)", log, re.MULTILINE)[1].split() for name in names]
        return np.array([float(found[0][-1]), float(found[1][-1]), float(found[2][0])])

    of_a_solve = (totals(5) - totals(1)) / 4
    counted = of_the_library(tmp_path / "run.h5")
    assert of_a_solve[[0, 2]].tolist() == [counted["messages"].sum(), counted["reductions"].max()]
    assert of_a_solve[1] == pytest.approx(counted["message_bytes"].sum(), rel=1e-3)


@pytest.mark.parametrize(
    ("action", "options", "text"),
    [
        ("corrupt", {"verify_halos": True}, "rank 0 found that a message arrived corrupt in MPI_"),
        ("drop", {"timeout": 2}, "rank 0 timed out after 2 s in MPI_"),
        ("crash", {}, "rank 1 crashed with SIGSEGV in MPI_Isend"),
    ],
)
def test_a_fault_inside_it_is_named_and_reaches_the_reproducer(peer, tmp_path, action, options, text):
    """Only the library's set-up has messages of this size.

    hypre has one tag for all, so if only one rank's is dropped, its next message is taken for it, with an MPI error.
    """
    env = faulty(action, above=4000, **({} if action == "drop" else {"sender": 1}))
    done = amgscale("solve", ranks=2, env=env, out=tmp_path / "run.h5", element="fd7", refine=4, **peer, **options)
    assert {"corrupt": done.returncode == 5, "drop": timed_out(done)}.get(action, done.returncode), done.stderr
    assert re.search(rf"{text}.* \(setup_cold, level 0, library\)", done.stderr), done.stderr
    reproduce(tmp_path / "run.h5", tmp_path / "repro")
    assert any(row[3] > 4000 for row in rows(tmp_path / "repro", "message"))


def test_an_mpi_error_inside_hypre_is_named():
    """PETSc has its errors returned, and reports them itself."""
    peer = {"solver": need("hypre"), "backend": "cpu"}
    done = amgscale("solve", ranks=2, env=faulty("error", above=4000, sender=1), element="fd7", refine=4, **peer)
    assert "rank 1 met an MPI error in MPI_Isend, in exchange" in done.stderr, done.stderr


def test_checking_its_messages_changes_no_count(peer):
    plain, checked = (solve(2, **peer, **SMALL, **more) for more in ({}, {"verify_halos": True}))
    assert [plain["levels"][0][name] for name in TRAFFIC] == [checked["levels"][0][name] for name in TRAFFIC]
    assert plain["residual"] == checked["residual"]


def test_options_reach_it_and_its_record_repeats_the_run(peer, tmp_path):
    text = {"hypre": "num_sweeps = 4,\nrelax-type=8", "petsc": "-mg_levels_ksp_max_it 6"}[peer["solver"]]
    run = solve(out=tmp_path / "run.h5", solver_options=text, **peer, **SMALL)
    assert run["iterations"] < solve(**peer, **SMALL)["iterations"]
    assert solve(config=tmp_path / "run.h5")["residual"] == run["residual"]
    with h5py.File(tmp_path / "run.h5") as record:
        settings = record["provenance"].attrs["solver_settings"]
    assert {"hypre": "num_sweeps=4 relax_type=8", "petsc": text}[peer["solver"]] in settings


def test_a_looser_test_in_the_library_does_not_pass_ours():
    loose = {"solver": need("petsc"), "backend": "cpu", "solver_options": "-ksp_type preonly", **SMALL}
    run = solve(status=3, max_it=1, **loose)
    assert (run["status"], run["iterations"]) == ("not_converged", 1)
    assert run["residual"] > 1e-3


def test_petsc_ignores_options_in_the_environment():
    options = {"solver": need("petsc"), "backend": "cpu", **SMALL}
    assert (
        solve(env={"PETSC_OPTIONS": "-mg_levels_ksp_max_it 9"}, **options)["residual"] == solve(**options)["residual"]
    )


@pytest.mark.parametrize(("options", "said"), [({"max_it": 2}, "--max-it"), ({"rtol": 1e-20}, "the library gave up")])
def test_it_may_not_converge(peer, options, said):
    run = solve(2, status=3, **peer, **SMALL, **options)
    assert run["status"] == "not_converged"
    assert said in run["message"]


@pytest.mark.parametrize(
    ("solver", "text", "said"),
    [
        ("hypre", "relax_tpye=3", "did you mean relax_type?"),
        ("hypre", "relax_type", "write relax_type=VALUE"),
        ("hypre", "relax_type=1.5", "a whole number"),
        ("hypre", "relax_wt=0,8", "no setting '8'"),
        ("hypre", "strong_threshold=7", "refuses strong_threshold=7"),
        ("petsc", "-pc_type nonesuch", "nonesuch"),
        ("petsc", "-mg_levels_pc_type nonesuch", "nonesuch"),
        ("petsc", "-pc_gamg_threshold much", "much"),
        ("petsc", "-pc_gamg_treshold 0.1", "no use of -pc_gamg_treshold"),
        ("petsc", "pc_type=gamg", "'-name value'"),
        ("amgscale", "anything", "needs --solver"),
    ],
)
def test_bad_options_get_one_message(solver, text, said):
    done = amgscale("solve", "--json", ranks=2, solver=need(solver), solver_options=text, backend="cpu", **SMALL)
    assert (done.returncode, done.stdout, done.stderr.count("amgscale: ")) == (2, "", 1), done.stderr
    assert said in done.stderr


def test_it_cannot_use_the_emulated_device(peer):
    done = amgscale("solve", solver=peer["solver"], backend="emulated")
    assert (done.returncode, done.stdout) == (4, "")
    assert "cannot reach the memory" in done.stderr


@pytest.mark.parametrize(("module", "said"), [(None, "-DAMGSCALE_HYPRE=ON"), (b"no library", "cannot be loaded")])
def test_a_missing_peer_is_named(tmp_path, module, said):
    program = shutil.copy(PROGRAM, tmp_path)
    if module:
        (tmp_path / "amgscale-hypre.so").write_bytes(module)
    done = launch([program, "solve", "--solver", "hypre"], 2)
    assert (done.returncode, done.stderr.count(said)) == (4, 1)


def test_an_installed_program_finds_its_peers(peer, tmp_path):
    if not (BUILD / "cmake_install.cmake").exists():
        pytest.skip("the program was built elsewhere")
    assert launch(["cmake", "--install", BUILD, "--prefix", tmp_path]).returncode == 0
    done = launch([tmp_path / "bin" / "amgscale", "solve", "--json", "--refine=2", "--solver", peer["solver"]])
    assert json.loads(done.stdout)["solver"] == peer["solver"]


def test_hypre_converges_by_default_where_weighted_jacobi_does_not(shared_data):
    options = {"solver": need("hypre"), "backend": "cpu"}
    assert solve(matrix=shared_data / "matrices" / "ani4.mtx", **options)["iterations"] <= 30
    assert solve(element="q1", refine=4, coefficient="anisotropic", **options)["iterations"] <= 60


def test_hypre_takes_the_unknowns_of_a_node():
    options = {"solver": need("hypre"), "backend": "cpu", "element": "fd7", "cells": "2,2,2", "refine": 3}
    plain, blocked = solve(**options), solve(solver_options="num_functions=3", **options)
    assert plain["levels"][1]["nonzeros"] != blocked["levels"][1]["nonzeros"]


def test_it_gets_the_hints_of_a_system(peer, tmp_path):
    xyz = hard_cases.beam_coordinates(1500)
    (tmp_path / "a.bin").write_bytes(petsc(hard_cases.beam(1500)))
    (tmp_path / "xyz.mtx").write_bytes(market_array(*xyz.shape, xyz.T.ravel()))
    plain = solve(matrix=tmp_path / "a.bin", **peer)
    hinted = solve(2, matrix=tmp_path / "a.bin", coordinates=tmp_path / "xyz.mtx", out=tmp_path / "r.h5", **peer)
    assert hinted["iterations"] < 0.7 * plain["iterations"]
    with h5py.File(tmp_path / "r.h5") as record:
        assert ("num_functions=3" in record["provenance"].attrs["solver_settings"]) == (peer["solver"] == "hypre")


def test_the_record_identifies_the_library(peer, tmp_path):
    solve(out=tmp_path / "run.h5", refine=2, **peer)
    with h5py.File(tmp_path / "run.h5") as record:
        facts = record["provenance"].attrs
        assert len({facts["program"], facts["solver_library"], ""}) == 3


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("--solver hypre --backend emulated", 4, "cannot reach the memory"),
        ("--solver amgx --ranks 8", 2, "one rank only"),
        ("--solver amgx --backend cpu", 4, "needs the cuda back end"),
        ("--backend cpu --transport peer", 4, "always uses MPI"),
        ("--backend cpu --spmv cusparse", 4, "needs the cuda back end"),
    ],
)
def test_plan_refuses_what_no_build_can_run(words, status, cause):
    done = amgscale("plan", *words.split())
    assert (done.returncode, done.stdout, cause in done.stderr) == (status, "", True), done.stderr


@pytest.mark.parametrize(
    ("abilities", "refused", "cause", "accepted"),
    [
        (".runs_on_gpu = 0", "--backend cuda", "built without CUDA", "--backend cpu"),
        (".global_bytes = 4", "--ranks 4096 --element fd7 --refine 12", "64-bit indices", "--ranks 4096 --refine 9"),
        (".awareness = AWARE_NEVER", "--backend cuda --ranks 2 --gpu-aware on", "needs --gpu-aware off", "--ranks 2"),
        (".awareness = AWARE_ALWAYS", "--backend cuda --ranks 2 --gpu-aware off", "needs --gpu-aware on", "--ranks 2"),
    ],
)
def test_plan_asks_the_build_of_the_library(tmp_path, abilities, refused, cause, accepted):
    source = f"""#include "peer/adapter.h"
        const peer_adapter amgscale_adapter = {{AMGSCALE_VERSION, .runs_on_cpu = 1, .runs_on_gpu = 1, {abilities}}};"""
    (tmp_path / "adapter.c").write_text(source)
    includes = [f"-I{ROOT / folder}" for folder in ("src", "include")]
    built = launch(
        ["mpicc", "-shared", "-fPIC", *includes, tmp_path / "adapter.c", "-o", tmp_path / "amgscale-hypre.so"]
    )
    assert built.returncode == 0, built.stderr
    program = shutil.copy(PROGRAM, tmp_path)
    done = launch([program, "plan", "--solver=hypre", *refused.split()])
    assert (done.returncode, cause in done.stderr) == (4, True), done.stderr
    assert launch([program, "plan", "--solver=hypre", *accepted.split()]).returncode == 0
