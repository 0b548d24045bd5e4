"""What SciPy makes of a dump, and an assembly of the model problems that shares nothing with the C code."""

import itertools

import numpy as np
import scipy.io
import scipy.sparse as sp


def read(folder, name):
    found = scipy.io.mmread(str(folder / f"{name}.mtx"))
    return sp.csr_matrix(found) if sp.issparse(found) else found.ravel()


def hierarchy(folder, fine=None):
    """The matrices of all levels, and the prolongators between them."""
    count = len(list(folder.glob("P*.mtx")))
    matrices = [read(folder, "A") if fine is None else fine] + [read(folder, f"A{i + 1}") for i in range(count)]
    return matrices, [read(folder, f"P{i}") for i in range(count)]


def assert_galerkin(matrices, prolongators):
    for a, p, coarse in zip(matrices[:-1], prolongators, matrices[1:], strict=True):
        size = (abs(p).T @ abs(a) @ abs(p)).max()
        assert abs(p.T @ a @ p - coarse).max() <= 1e-13 * size


def residual(a, b, x):
    return np.linalg.norm(b - a @ x) / np.linalg.norm(b)


def line_element(element):
    """The stiffness and mass of a unit interval, by integrating Lagrange polynomials."""
    nodes = np.linspace(0, 1, 3 if element == "q2" else 2)
    basis = [np.polynomial.Polynomial.fromroots(np.delete(nodes, i)) for i in range(len(nodes))]
    basis = [f / f(node) for f, node in zip(basis, nodes, strict=True)]
    stiffness = np.array([[(f.deriv() * g.deriv()).integ()(1) for g in basis] for f in basis])
    mass = np.array([[(f * g).integ()(1) for g in basis] for f in basis])
    return stiffness, np.diag(mass.sum(axis=1)) if element == "fd7" else mass


def hash_key(key):
    """The hash of docs/problems.md."""
    mask = 2**62 - 1
    h = (key + 0x9E3779B97F4A7C15) & mask
    h = ((h ^ h >> 30) * 0xBF58476D1CE4E5B9) & mask
    h = ((h ^ h >> 27) * 0x94D049BB133111EB) & mask
    return h ^ h >> 31


def cell_fraction(number):
    return hash_key(~number) % 2**32 / 2**32


def assemble(element, cells, coefficient, contrast):
    """Cell by cell, with the boundary nodes removed afterwards."""
    k, m = line_element(element)
    degree = len(k) - 1
    kz = contrast if coefficient == "anisotropic" else 1
    local = (np.kron(m, np.kron(m, k)) + np.kron(m, np.kron(k, m)) + kz * np.kron(k, np.kron(m, m))) / min(cells)
    shape = [degree * n + 1 for n in reversed(cells)]
    numbers = np.arange(np.prod(shape)).reshape(shape)
    rows, columns, values = [], [], []
    for number, cell in enumerate(itertools.product(*map(range, reversed(cells)))):
        nodes = numbers[tuple(slice(degree * c, degree * (c + 1) + 1) for c in cell)].ravel()
        blocks = sum(int(8 * (c + 0.5) / n) for c, n in zip(cell, reversed(cells), strict=True))
        power = {"checkerboard": blocks % 2, "random": cell_fraction(number)}.get(coefficient, 0)
        rows.append(np.repeat(nodes, len(nodes)))
        columns.append(np.tile(nodes, len(nodes)))
        values.append(contrast**power * local.ravel())
    a = sp.csr_matrix((np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))))
    inner = numbers[1:-1, 1:-1, 1:-1].ravel()
    return a[inner][:, inner]
