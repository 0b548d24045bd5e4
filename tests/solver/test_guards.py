"""Matrices that break the plain recipe. SciPy checks each answer."""

import numpy as np
import oracle
import pytest
import scipy.sparse as sp
from harness import amgscale, on_gpu, solve
from matrix_files import laplacian, petsc, solve_files


@pytest.fixture(params=[1, 4])
def run(request, backend, tmp_path):
    def solve_matrix(a, b, converges=True, **options):
        a = sp.csr_matrix(a)
        path = tmp_path / "system"
        path.write_bytes(petsc(a) + petsc(b))
        files = {"matrix": path, "rhs": path, "dump": tmp_path, "overwrite": True}
        result = solve(request.param, status=0 if converges else 3, **files, **options, **backend)
        if converges and np.any(b):
            assert oracle.residual(a, b, oracle.read(tmp_path, "x")) <= 1.001e-8
        return result | {"level_rows": [level["rows"] for level in result["levels"]]}

    return solve_matrix


def random_vector(n):
    return np.random.default_rng(7).standard_normal(n)


def test_identity(run):
    result = run(sp.identity(100_000), random_vector(100_000))
    assert result["level_rows"] == [100_000]
    assert result["iterations"] <= 3


def test_identity_rows_and_disconnected_parts(run):
    a = sp.block_diag([laplacian(12), sp.identity(3000), laplacian(30, 2), 5 * laplacian(2, 1)])
    result = run(a, random_vector(a.shape[0]), coarse_rows=50)
    assert result["level_rows"][1] < (a.shape[0] - 3000) / 4
    assert result["iterations"] <= 25


def test_a_penalty_on_dirichlet_rows(run):
    a = laplacian(60, 2, neumann=True) + sp.diags(1e30 * (np.arange(3600) < 60))
    assert run(a, np.ones(3600))["iterations"] <= 25


def test_coarsening_that_stalls_is_not_solved_densely(run):
    """Pairs become single rows with no links, far too many for a dense inverse."""
    result = run(sp.kron(sp.identity(40_000), laplacian(2, 1)), random_vector(80_000))
    assert result["level_rows"] == [80_000, 40_000]


def test_pure_neumann(run):
    a = sp.block_diag([laplacian(14, neumann=True), laplacian(3, 1, neumann=True)])
    assert run(a, a @ random_vector(a.shape[0]))["iterations"] <= 25


def test_an_inconsistent_system_never_converges(run):
    run(laplacian(10, neumann=True), np.ones(1000), converges=False, max_it=60)


def test_one_dense_row(run, tmp_path):
    n = 20**3
    border = np.full((1, n), -0.01)
    a = sp.bmat([[laplacian(20) + 0.01 * sp.identity(n), border.T], [border, [[0.01 * n + 1]]]], format="csr")
    result = run(a, np.ones(n + 1))
    matrices, prolongators = oracle.hierarchy(tmp_path, a)
    assert result["level_rows"][1] > n / 20
    assert matrices[1].nnz < 40 * matrices[1].shape[0]
    assert result["iterations"] <= 25
    oracle.assert_galerkin(matrices, prolongators)


def test_rows_and_columns_scaled(run):
    scale = sp.diags(10.0 ** np.random.default_rng(3).uniform(-6, 6, 20**3))
    assert run(scale @ laplacian(20) @ scale, scale @ np.ones(20**3))["iterations"] <= 20


@pytest.mark.parametrize("factor", [1e-60, 1e-30, 1e30, 1e60])
def test_entries_beyond_the_range_of_fp32(run, factor):
    assert run(factor * laplacian(12), np.full(12**3, 1 / factor))["iterations"] <= 20


@pytest.mark.parametrize("ranks", [1, 4])
def test_rows_in_random_order(ranks, backend, tmp_path):
    if backend["backend"] == "emulated":
        backend["transport"] = "mpi"  # its small mailboxes would take hundreds of rounds for such halos
    order = np.random.default_rng(5).permutation(300**2)
    a = laplacian(300, 2)[order][:, order]
    result = solve_files(tmp_path, {"case": {"matrix": petsc(a), "dump": True}}, ranks, **backend)["case"]
    assert oracle.residual(a, np.ones(300**2), oracle.read(tmp_path / "case", "x")) <= 1.001e-8
    assert result["iterations"] <= 25
    planes, has_pages = result["offset_planes"], backend["backend"] == "emulated" or on_gpu(backend)
    assert (planes > 1, planes > 1.02) == (ranks == 1, ranks == 1 and not has_pages)


def test_pages_spare_a_plane_beside_an_exchange(cuda, tmp_path):
    cases = {order: {"order": order} for order in ("natural", "random")}
    natural, random = solve_files(tmp_path, cases, 2, element="q1", cells="5,5,5", refine=4, **cuda).values()
    assert (random["outcome"], random["iterations"]) == ("converged", natural["iterations"])
    assert 1 < random["offset_planes"] < 1.06


def test_rows_too_long_for_fast_scratch(run, tmp_path):
    """Four rows have weak links at random, through which their rows of R (A P) reach most of 4,000 aggregates."""
    n = 8000
    rng = np.random.default_rng(11)
    hubs = np.repeat(np.arange(0, 8, 2), 5000)
    weak = sp.csr_matrix((np.full(len(hubs), -1e-5), (hubs, rng.integers(8, n, len(hubs)))), shape=(n, n))
    links = weak + sp.diags([np.arange(n - 1) % 2 - 1.0], [1])
    links = links + links.T
    a = sp.csr_matrix(links + sp.diags(0.01 - np.ravel(links.sum(axis=1))))
    run(a, random_vector(n))
    matrices, prolongators = oracle.hierarchy(tmp_path, a)
    assert np.diff(matrices[1].indptr).max() > 2048
    oracle.assert_galerkin(matrices, prolongators)


def test_a_product_larger_than_its_sample_suggests(run, tmp_path):
    """On one rank, set-up samples one row in eight of A P. Only the others have distant links."""
    n = 4096
    sampled = [8 * item + oracle.hash_key(item) % 8 for item in range(n // 8)]
    others = np.setdiff1d(np.arange(n), sampled)
    far = sp.csr_matrix((np.full(len(others), -1e-3), (others, np.roll(others, 1000))), shape=(n, n))
    a = laplacian(n, 1) + far + far.T + 0.01 * sp.identity(n)
    run(a, random_vector(n))
    oracle.assert_galerkin(*oracle.hierarchy(tmp_path, a))


def test_zero_right_hand_side(run, tmp_path):
    assert run(laplacian(6), np.zeros(216))["iterations"] == 0
    assert not oracle.read(tmp_path, "x").any()


def test_an_indefinite_matrix_is_named(run):
    a = laplacian(8) - 2 * sp.identity(512)
    assert "not positive definite" in run(a, random_vector(512), converges=False)["message"]


@pytest.mark.parametrize("ksp", ["pipecg", "gmres", "gcr"])
def test_other_methods_with_extreme_entries_and_an_exact_first_step(run, ksp):
    assert run(1e60 * laplacian(8), np.full(512, 1e-60), ksp=ksp, precision="mixed")["iterations"] <= 20
    assert run(sp.identity(64), np.ones(64), ksp=ksp, pc="none")["iterations"] <= 2


RING = sp.csr_matrix([[1, -0.7, 0, 0.7], [-0.7, 1, -0.7, 0], [0, -0.7, 1, -0.7], [0.7, 0, -0.7, 1]])


def test_incomplete_cholesky_survives_negative_and_zero_pivots(run):
    """The ring is positive definite, but its last pivot without fill is negative. The chain's is zero."""
    a = sp.block_diag([RING] * 7 + [laplacian(12, 1, neumann=True)])
    assert run(a, a @ random_vector(a.shape[0]), pc="asm")["iterations"] <= a.shape[0]


def test_only_the_blocks_with_a_bad_pivot_are_shifted(run):
    """A tridiagonal block's factor is exact unless it is shifted, and only those blocks have a load."""
    a = sp.block_diag([RING] * 12 + [laplacian(4, 1)] * 12)
    assert run(a, random_vector(96) * (np.arange(96) >= 48), pc="asm", blocks=2)["iterations"] == 1


def test_a_block_that_no_shift_can_factor_is_refused(backend, tmp_path):
    a = laplacian(4).tolil()
    a[0, 1] = a[1, 0] = 1e200
    (tmp_path / "a").write_bytes(petsc(a))
    done = amgscale("solve", ranks=2, matrix=tmp_path / "a", pc="asm", **backend)
    assert done.returncode == 2
    assert "cannot factor a block" in done.stderr
