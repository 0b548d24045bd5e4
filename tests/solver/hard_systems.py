"""Systems as applications write them: with penalties, kept Dirichlet rows, or walls all round and rounded values."""

import numpy as np
import scipy.sparse as sp
from matrix_files import laplacian


def walled_box(n, stretch=60.0):
    """Finite volumes on n by n cells, whose widths grow by `stretch` in all. The constants are its null space."""
    widths = np.geomspace(1, stretch, n)
    difference = sp.diags([-1.0, 1.0], [0, 1], shape=(n - 1, n))
    line = difference.T @ sp.diags(2 / (widths[:-1] + widths[1:])) @ difference
    return sp.csr_matrix(sp.kron(line, sp.diags(widths)) + sp.kron(sp.diags(widths), line))


def layers(weak, across):
    """Ten layers that are tied strongly to each other, and weakly by the matrix `across` within each."""
    return sp.csr_matrix(sp.kronsum(laplacian(10, 1, neumann=True), weak * across))


def noise(n, seed=1):
    return np.random.default_rng(seed).standard_normal(n)


def without_mean(n, seed=1):
    b = noise(n, seed)
    return b - b.mean()


def rounded(a, digits):
    """As a text file of so many digits leaves it, or as "fp32" does."""
    a = a.copy()
    a.data = a.data.astype(np.float32).astype(float) if digits == "fp32" else np.char.mod(f"%.{digits - 1}e", a.data)
    return sp.csr_matrix((a.data.astype(float), a.indices, a.indptr), a.shape)


def penalised(n, penalty):
    """x is 1 on one edge and 0 on the opposite one."""
    place = np.arange(n * n)
    edges = float(penalty) * ((place < n) | (place >= n * n - n))
    return sp.csr_matrix(walled_box(n, 2) + sp.diags(edges)), np.where(place < n, penalty, 1 / n**2)


def with_identity_rows(n, sign=1):
    """The first n rows are the identity's, and their columns are kept."""
    fixed = 1.0 * (np.arange(n * n) < n)
    a = sp.csr_matrix(sign * sp.diags(1 - fixed) @ walled_box(n) + sp.diags(fixed))
    a.eliminate_zeros()
    return a
