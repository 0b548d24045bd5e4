"""Penalties, kept Dirichlet rows, a negative sign and floating parts, with each method and each peer; and graphs."""

import json

import h5py
import numpy as np
import oracle
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from graph_growth import power_law
from hard_systems import layers, noise, penalised, rounded, walled_box, with_identity_rows, without_mean
from harness import amgscale, build_facts, solve
from matrix_files import laplacian, petsc, solve_files

METHODS = [{"ksp": ksp} for ksp in ("cg", "pipecg", "gmres", "gcr")]
DIGITS = (6, 9, 12, "fp32")


@pytest.fixture
def run(tmp_path):
    """Solves each system with each set of options in one job. Gives A, b, the result and x of each."""

    def solve_all(systems, variants, ranks, machine):
        pairs = [(a, b, options) for a, b in systems for options in variants]
        cases = {i: {"matrix": petsc(a), "rhs": petsc(b), "dump": True} | o for i, (a, b, o) in enumerate(pairs)}
        results = solve_files(tmp_path, cases, ranks, coarse_rows=50, **machine)
        return [(a, b, results[i], oracle.read(tmp_path / str(i), "x")) for i, (a, b, _) in enumerate(pairs)]

    return solve_all


@pytest.fixture(params=["hypre", "petsc"])
def peer(request, tmp_path):
    if request.param not in build_facts()["solvers"]:
        pytest.skip(f"this build has no {request.param}")

    def solve_one(a, b):
        (path := tmp_path / "system").write_bytes(petsc(a) + petsc(b))
        files = {"matrix": path, "rhs": path, "dump": tmp_path, "overwrite": True}
        done = amgscale("solve", "--json", ranks=2, backend="cpu", solver=request.param, solves=1, **files)
        return done.returncode, json.loads(done.stdout), oracle.read(tmp_path, "x")

    return solve_one


def direct_error(a, b, x):
    exact = sla.spsolve(sp.csc_matrix(sp.diags(1 / a.diagonal()) @ a), b / a.diagonal())
    return abs(x - exact).max() / abs(exact).max()


def assert_solved(a, b, result, x):
    assert result.get("outcome", result.get("status")) == "converged"
    assert result["residual"] <= 1e-8
    assert result["residual"] == pytest.approx(oracle.residual(a, b, x), abs=1e-10)


def with_parts(digits):
    """Three parts that float, and one that does not."""
    boxes = [walled_box(20, 9), walled_box(14, 77), walled_box(3, 5)]
    a = sp.csr_matrix(sp.block_diag([*boxes, laplacian(8, 2)]))
    return rounded(a, digits), np.concatenate([*(without_mean(box.shape[0]) for box in boxes), noise(64)])


def signs_and_kept_columns():
    matrices = [-walled_box(24)[1:, 1:], with_identity_rows(24), with_identity_rows(24, -1)]
    return [(a, noise(a.shape[0])) for a in matrices]


def test_any_penalty_gives_the_direct_solution(run, backend):
    variants = [*METHODS, {"pc": "asm"}, {"pc": "jacobi"}] if backend["backend"] == "cpu" else METHODS[:1]
    for a, b, result, x in run([penalised(30, penalty) for penalty in (1e3, 1e6, 1e10, 1e30)], variants, 2, backend):
        assert result["outcome"] == "converged"
        assert direct_error(a, b, x) <= 1e-6


def test_a_mild_penalty_gives_the_accuracy_of_a_large_one(run):
    """Restarted GMRES leaves a smooth residual, so its error shows a loose rule first."""
    variants = [{"ksp": "gmres", "pc": pc} for pc in ("asm", "jacobi")]
    for a, b, result, x in run([penalised(30, penalty) for penalty in (10, 30, 100)], variants, 1, {"backend": "cpu"}):
        assert result["outcome"] == "converged"
        assert direct_error(a, b, x) <= 1e-7


def test_a_negative_sign_and_kept_columns(run, backend):
    for a, b, result, x in run(signs_and_kept_columns(), METHODS[:1], 3, backend):
        assert_solved(a, b, result, x)
        assert result["iterations"] <= 25


def test_rounded_neumann_matrices_take_the_iterations_of_exact_ones(run, backend):
    systems = [(rounded(walled_box(30), digits), without_mean(900)) for digits in (17, *DIGITS)]
    systems += [with_parts(digits) for digits in (17, *DIGITS)]
    systems += [(rounded(third * laplacian(8, neumann=True), 6), without_mean(512)) for third in (1, 1 / 3, 2 / 3)]
    assert {np.sign(a.sum()) for a, _ in systems[1:5]} == {-1, 1}  # so that some are indefinite
    found = run(systems, METHODS[:1], 3, backend)
    for case in found:
        assert_solved(*case)
    for exact, *others in (found[:5], found[5:10], found[10:]):
        assert max(other[2]["iterations"] for other in others) <= exact[2]["iterations"] + 2


def test_thin_layers_converge_whatever_their_walls(run, backend):
    """Rounding leaves the walled ones a last pivot of either sign. The held one's rows sum to 1e-6 of their size."""
    walled, held = laplacian(40, 2, neumann=True), laplacian(40, 2)
    matrices = [layers(3e-6, walled), layers(1e-6, held), layers(1e-6, walled)]
    found = run([(a, without_mean(16_000)) for a in matrices], [{}, {"precision": "double"}], 2, backend)
    for case, most in zip(found, [18] * 4 + [26] * 2, strict=True):  # the last is so near fp64's limit as to restart
        assert_solved(*case)
        assert case[2]["iterations"] <= most


def test_a_floating_part_does_not_diverge_from_a_tolerance_out_of_reach(run, backend):
    """fp64 can bring these residuals to about 1e-8 and 1e-7."""
    b = np.cos(np.pi * (np.arange(16_000) + 0.5) / 16_000)
    systems = [(layers(weak, laplacian(40, 2, neumann=True)), b) for weak in (3e-6, 3e-7)]
    for a, _, result, x in run(systems, [{"rtol": 1e-10}], 2, backend):
        assert "the true residual stopped falling" in result["outcome"]
        assert oracle.residual(a, b, x) <= 1e-6


def test_each_method_solves_floating_parts(run):
    for case in run([with_parts(6)], METHODS[1:], 2, {"backend": "cpu"}):
        assert_solved(*case)


def test_without_a_solution_the_residual_is_the_least_possible(run, backend):
    systems = [(walled_box(24), without_mean(576) + mean) for mean in (1e-6, 0.3)]
    for a, b, result, x in run(systems, METHODS if backend["backend"] == "cpu" else METHODS[:1], 2, backend):
        assert "b's mean is not zero" in result["outcome"]
        assert oracle.residual(a, b, x) == pytest.approx(24 * b.mean() / np.linalg.norm(b), rel=1e-3)


def test_no_method_returns_more_residual_than_it_started_with(run):
    """The null space of the first is not the constants, and the second is indefinite."""
    scale = sp.diags(1 + np.arange(400) % 7.0)
    systems = [(scale @ walled_box(20) @ scale, noise(400)), (laplacian(8) - 2 * sp.identity(512), noise(512))]
    variants = [method | {"pc": pc, "max_it": most} for method in METHODS for pc, most in (("amg", 60), ("none", 2))]
    found = run(systems, variants, 1, {"backend": "cpu"})
    assert any(result["outcome"] != "converged" for _, _, result, _ in found)
    for a, b, result, x in found:
        assert oracle.residual(a, b, x) <= 1 + 1e-9
        assert result["residual"] == pytest.approx(oracle.residual(a, b, x), rel=1e-3, abs=1e-10)


def test_the_work_of_set_up_grows_with_a_graph_and_no_faster(tmp_path):
    """Smoothed in full, the rows of P on level 1 would grow longer with the graph."""

    def flops_an_entry(rows):
        a, path, record = power_law(rows), tmp_path / f"{rows}.bin", tmp_path / f"{rows}.h5"
        path.write_bytes(petsc(a))
        solve(matrix=path, backend="cpu", iterations=1, out=record)
        with h5py.File(record) as file:
            return file["counters/setup"]["flops"].sum() / a.nnz

    assert flops_an_entry(60_000) <= 1.1 * flops_an_entry(6000)


def test_a_peer_gives_the_direct_solution_under_a_penalty(peer):
    for a, b in (penalised(40, 1e4), penalised(40, 1e30)):
        status, _, x = peer(a, b)
        assert status == 0
        assert direct_error(a, b, x) <= 1e-6


def test_a_peer_solves_the_other_systems(peer):
    for a, b in [signs_and_kept_columns()[2], with_parts(6)]:
        assert_solved(a, b, *peer(a, b)[1:])


@pytest.mark.parametrize("digits", [17, 6])
@pytest.mark.parametrize("peer", ["petsc"], indirect=True)
def test_petsc_solves_parts_that_one_aggregate_covers(peer, digits):
    boxes = [walled_box(24, 9), *[walled_box(n, 5) for n in range(2, 8)] * 30]
    a = rounded(sp.csr_matrix(sp.block_diag(boxes)), digits)
    b = np.concatenate([without_mean(box.shape[0], seed) for seed, box in enumerate(boxes)])
    assert_solved(a, b, *peer(a, b)[1:])


def test_a_peer_solves_a_floating_part_of_two_rows(peer):
    a = sp.csr_matrix(sp.block_diag([walled_box(24, 9), [[1.0, -1.0], [-1.0, 1.0]]]))
    b = np.append(without_mean(576), [1, -1])
    assert_solved(a, b, *peer(a, b)[1:])


def test_a_peer_names_the_mean(peer):
    a, b = walled_box(24), without_mean(576) + 1e-6
    status, result, x = peer(a, b)
    assert status == 3
    assert "b's mean is not zero where the rows sum to zero: it is about 1.0e-06" in result["message"]
    assert oracle.residual(a, b, x) <= 1.1e-6
