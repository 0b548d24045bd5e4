"""Random definite matrices, file formats, partitions and rank counts, against SciPy. The seeds are fixed."""

import gzip
import io

import numpy as np
import oracle
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg
from matrix_files import partitions, petsc, solve_files

RTOL = 1e-9


def random_system(rng):
    """Links within a band or anywhere, of either sign, a dominant diagonal, and rows and columns scaled."""
    n = int(2 ** rng.uniform(0, 9.5))
    rows = rng.integers(0, n, int(n * rng.uniform(0, 5)))
    columns = (rows + rng.integers(1, rng.choice([4, n + 1]), len(rows))) % n
    values = 10 ** rng.uniform(-2, 0, len(rows)) * np.where(rng.random(len(rows)) < rng.choice([0, 0.3]), 1, -1)
    links = sp.csr_matrix((values, (rows, columns)), shape=(n, n))
    links += links.T
    scale = 10 ** (rng.choice([0, 2]) * rng.uniform(-1, 1, n) + rng.uniform(-15, 15))
    a = sp.diags(scale) @ (links + sp.diags(np.ravel(abs(links).sum(axis=1)) + 0.01)) @ sp.diags(scale)
    return sp.csr_matrix(sp.tril(a) + sp.tril(a, -1).T), scale * rng.standard_normal(n)


def random_file(thing, rng):
    if rng.random() < 0.4:
        data = petsc(thing, rng.choice([4, 8]))
    else:
        buffer = io.BytesIO()
        symmetry = rng.choice(["general", "symmetric"]) if sp.issparse(thing) else "general"
        scipy.io.mmwrite(buffer, thing if sp.issparse(thing) else thing[:, None], symmetry=symmetry, precision=17)
        data = buffer.getvalue()
    return gzip.compress(data, 1) if rng.random() < 0.3 else data


def random_case(a, b, ranks, rng):
    """Cuts that coincide leave ranks empty."""
    cuts = np.sort(rng.choice(rng.integers(0, len(b) + 1, ranks), ranks - 1))
    return {
        "matrix": random_file(a, rng),
        "rhs": random_file(b, rng),
        "blocks": [0, *cuts, len(b)],
        "partition": rng.choice(partitions()),
        "ksp": rng.choice(["cg", "cg", "pipecg", "gmres", "gcr"]),
        "pc": rng.choice(["amg", "amg", "amg", "asm"]),
        "coarse_rows": rng.choice([1, 10, 1000]),
        "rank_rows": rng.choice([1, 20, 2000]),
        "dump": True,
    }


def check_random_systems(folder, seed, count, ranks, machine):
    rng = np.random.default_rng(seed)
    systems = [random_system(rng) for _ in range(count)]
    cases = {number: random_case(a, b, ranks, rng) for number, (a, b) in enumerate(systems)}
    for number, found in solve_files(folder, cases, ranks, rtol=RTOL, **machine).items():
        a, b = systems[number]
        assert found.get("outcome") == "converged", (number, found)
        read_a, read_b, x = (oracle.read(folder / str(number), name) for name in "Abx")
        assert (read_a != a).nnz == 0, number
        assert np.array_equal(read_b, b), number
        assert oracle.residual(a, b, x) <= 1.01 * RTOL, number
        exact = scipy.sparse.linalg.spsolve(a.tocsc(), b)
        assert (x - exact) @ a @ (x - exact) <= 1e-8 * exact @ b, number


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_rank_counts(ranks, tmp_path):
    check_random_systems(tmp_path, ranks, 60 // ranks, ranks, {"backend": "cpu"})


def test_machines(machine, tmp_path):
    check_random_systems(tmp_path, 3, 8, 3, machine)
