"""AMG: coarse matrices, iteration counts, and independence of ranks and back ends."""

import functools
import math

import h5py
import numpy as np
import oracle
import pytest
import scipy.sparse as sp
from harness import graphs_loop, solve
from matrix_files import solve_files

# Four levels from 4,000 unknowns, of which the last two are replicated on a device.
DEEP = {"element": "fd7", "cells": "5,4,4", "refine": 2, "coefficient": "random", "coarse_rows": 20, "rank_rows": 20}
SLOW = {**DEEP, "pc": "none", "contrast": 1e6}
SMALL = {"element": "q2", "refine": 3, "coarse_rows": 20}


def sizes(run):
    return [(level["rows"], level["nonzeros"], level["p_nonzeros"]) for level in run["levels"]]


@functools.cache
def on_one_cpu(**options):
    return solve(backend="cpu", **options)


def assert_same_as_one_cpu(run, options):
    expected = on_one_cpu(**options)
    assert sizes(run) == sizes(expected)
    assert abs(run["iterations"] - expected["iterations"]) <= 1


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize("options", [DEEP, SMALL], ids=["deep", "q2"])
def test_coarse_matrices_are_galerkin_products(machine, tmp_path, ranks, options):
    run = solve(ranks, precision="double", dump=tmp_path, **options, **machine)
    matrices, prolongators = oracle.hierarchy(tmp_path)
    assert len(matrices) >= 3
    assert [(a.shape[0], a.nnz) for a in matrices] == [size[:2] for size in sizes(run)]
    oracle.assert_galerkin(matrices, prolongators)
    assert_same_as_one_cpu(run, options)


@pytest.mark.parametrize(("element", "ranks"), [("q2", 2), ("q2", 5), ("q1", 5), ("q1", 8), ("fd7", 2), ("fd7", 8)])
def test_ranks_do_not_change_the_hierarchy(backend, element, ranks):
    refine = 2 if element == "q2" else 3
    options = {"element": element, "cells": "3,3,3", "refine": refine, "coarse_rows": 20, "rhs": "ones"}
    run = solve(ranks, **options, **backend)
    assert len(run["levels"]) >= 3
    assert_same_as_one_cpu(run, options)


@pytest.mark.long
def test_64_ranks():
    """test_scale.py has levels that merge on as many."""
    options = {"element": "q2", "refine": 4, "coarse_rows": 500}
    run = solve(64, backend="cpu", **options)
    assert_same_as_one_cpu(run, options)
    assert [(level["active_ranks"], level["replicated"]) for level in run["levels"]] == [(64, 0), (64, 1), (64, 1)]


def test_ranks_merge_on_a_level_whose_rows_are_too_long_to_replicate(backend):
    options = {"element": "q2", "refine": 4, "rank_rows": 66, "coarse_rows": 100}
    run = solve(12, **options, **backend)
    assert_same_as_one_cpu(run, options)
    assert [(level["active_ranks"], level["replicated"]) for level in run["levels"]] == [(12, 0), (6, 0), (12, 1)]


@pytest.mark.parametrize(
    ("options", "ranks", "unknowns"),
    [
        ({"element": "q2", "refine": 1}, 8, 27),
        ({"element": "q1", "refine": 2, "grid": "8,1,1"}, 8, 27),
        ({"element": "q2", "refine": 0}, 4, 1),
        ({"element": "fd7", "refine": 1}, 4, 1),
    ],
)
def test_ranks_that_own_nothing(machine, options, ranks, unknowns):
    run = solve(ranks, rhs="ones", **options, **machine)
    assert run["unknowns"] == unknowns
    assert_same_as_one_cpu(run, {**options, "grid": "auto", "rhs": "ones"})


@pytest.mark.parametrize("ranks", [1, 2])
def test_ten_runs_are_identical(backend, tmp_path, ranks):
    solutions = set()
    for job in ("first", "second"):
        (tmp_path / job).mkdir()
        solve_files(tmp_path / job, dict.fromkeys(range(5), DEEP | {"dump": True}), ranks, **backend)
        solutions |= {(tmp_path / job / str(case) / "x.mtx").read_bytes() for case in range(5)}
    assert len(solutions) == 1


ITERATIONS = {("q2", 4): [15, 21, 12], ("q1", 5): [12, 15, 12], ("fd7", 5): [14, 15, 16]}


@pytest.mark.parametrize(("element", "refine"), ITERATIONS)
def test_iterations(fast, tmp_path, element, refine):
    """For a constant, a checkerboard and a random coefficient. A change of the method must change these on purpose."""
    cases = {name: {"coefficient": name} for name in ("constant", "checkerboard", "random")}
    found = solve_files(tmp_path, cases, element=element, refine=refine, rhs="ones", **fast).values()
    assert [each["iterations"] for each in found] == pytest.approx(ITERATIONS[element, refine], abs=1)


def test_iterations_with_anisotropy(backend):
    run = solve(element="fd7", refine=5, coefficient="anisotropic", contrast=100, rhs="ones", **backend)
    assert run["iterations"] <= 35


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("pc", ["none", "jacobi"])
def test_plain_cg_follows_the_textbook(machine, tmp_path, pc, ranks):
    run = solve(ranks, element="q1", refine=4, coefficient="random", contrast=10, pc=pc, dump=tmp_path, **machine)
    a, b = oracle.read(tmp_path, "A"), oracle.read(tmp_path, "b")
    m = sp.diags(1 / a.diagonal() if pc == "jacobi" else np.ones(len(b)))
    r, p, rz, iterations = b, 0 * b, 1.0, 0
    while np.linalg.norm(r) > 1e-8 * np.linalg.norm(b):
        z = m @ r
        p, rz = z + (r @ z / rz) * p, r @ z
        q = a @ p
        r, iterations = r - rz / (p @ q) * q, iterations + 1
    assert abs(run["iterations"] - iterations) <= 1
    assert len(run["levels"]) == 1


def test_an_underestimated_eigenvalue_falls_back_to_gershgorin(backend):
    options = {"element": "q2", "refine": 3, "coefficient": "anisotropic", "contrast": 10, "rhs": "ones", **backend}
    for ranks in (1, 2):
        runs = [solve(ranks, lanczos_steps=1, solves=solves, **options) for solves in (1, 2)]
        assert runs[0]["gershgorin_retry"]
        assert runs[0]["levels"][0]["flops"] == runs[1]["levels"][0]["flops"]
    assert not solve(**options)["gershgorin_retry"]


@pytest.mark.parametrize(("lanes", "ranks"), [(4, 1), (32, 2), (64, 1)])
def test_teams_of_any_width(tmp_path, lanes, ranks):
    options = {"element": "q2", "refine": 2, "coefficient": "random", "rtol": 1e-2}
    run = solve(ranks, {"AMGSCALE_EMULATED_LANES": lanes}, backend="emulated", dump=tmp_path, **options)
    oracle.assert_galerkin(*oracle.hierarchy(tmp_path))
    assert_same_as_one_cpu(run, options)


@pytest.mark.parametrize("coefficient", ["checkerboard", "random"])
def test_mixed_precision_costs_no_iterations_at_high_contrast(fast, coefficient):
    options = {"element": "q1", "refine": 5, "coefficient": coefficient, "contrast": 1e8, "rhs": "ones", **fast}
    assert solve(**options)["iterations"] <= solve(precision="double", **options)["iterations"] + 1


def test_the_formats_are_named(backend):
    for precision, name in (("mixed", "fixed16"), ("double", "fp64")):
        levels = solve(element="fd7", precision=precision, **backend)["levels"]
        assert levels[0]["a_format"] == "sell " + name
        assert levels[-1]["a_format"] == "dense fp64"


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize("precision", ["mixed", "double"])
def test_cusparse_runs_the_same_solve(cuda, ranks, precision):
    run = solve(ranks, spmv="cusparse", precision=precision, **DEEP, **cuda)
    assert_same_as_one_cpu(run, DEEP)
    assert all(level["a_format"].startswith("cusparse") for level in run["levels"][:-1])
    assert run["levels"][0]["library_calls"] == 5 * run["iterations"] * ranks
    assert not any(level["allocations"] for level in run["levels"])


@pytest.mark.parametrize("options", [DEEP, SLOW, {**SLOW, "max_it": 256}])
def test_a_graph_changes_neither_results_nor_counts(machine, tmp_path, options):
    """Without AMG the loop pauses for the host on the way, or just as it ends."""
    runs, histories = {}, []
    for graph in ("on", "step", "off"):
        status = 3 if "max_it" in options else 0
        runs[graph] = solve(graph=graph, out=tmp_path / graph, status=status, **options, **machine)
        with h5py.File(tmp_path / graph) as record:
            histories.append(list(record["residual_history"]))
    iterations = runs["off"]["iterations"]
    assert (iterations >= 256) == ("pc" in options)
    assert histories[0] == histories[1] == histories[2]
    assert len(histories[0]) == iterations + 1

    def count(graph, name):
        return [level[name] for level in runs[graph]["levels"]]

    for name in ("flops", "model_bytes", "launches", "d2h_count"):
        assert count("step", name) == count("off", name)
    assert (count("on", "flops"), count("on", "model_bytes")) == (count("off", "flops"), count("off", "model_bytes"))
    if graphs_loop(machine):
        assert sum(count("on", "launches")) == sum(count("off", "launches")) + iterations
        assert count("off", "d2h_count")[0] - count("on", "d2h_count")[0] == iterations - math.ceil(iterations / 256)


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_order_of_rows_changes_only_rounding(backend, tmp_path, ranks):
    runs = {x: solve(ranks, order=x, dump=tmp_path / x, **DEEP, **backend) for x in ("natural", "random")}
    assert_same_as_one_cpu(runs["random"], DEEP)
    natural, random = ([oracle.read(tmp_path / order, name) for name in "Abx"] for order in runs)
    assert (natural[0] != random[0]).nnz == 0
    assert np.array_equal(natural[1], random[1])
    assert oracle.residual(*random) <= 1e-8
    # The dump lists entries as they are stored, so it shows how far apart consecutive rows lie.
    rows = np.loadtxt(tmp_path / "random" / "A.mtx", comments="%", usecols=0)[1:]
    assert np.median(abs(np.diff(rows)[np.diff(rows) != 0])) > len(natural[1]) / 10
