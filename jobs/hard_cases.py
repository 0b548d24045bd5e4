#!/usr/bin/env python3
"""Writes the matrices of `jobs/benchmark.py hard`. It needs NumPy and SciPy.

    jobs/hard_cases.py FOLDER [ROWS]

Each case gives NAME.bin, in PETSc's binary format, and NAME_b.mtx. The beam also gives its coordinates in beam_xyz.mtx.
"""

import itertools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

Matrix = Any  # one of SciPy's sparse matrices
Axes = Sequence[np.ndarray]  # the nodes' positions along each axis of a tensor grid


def integral(axes: Axes, left: int, right: int) -> Matrix:
    """Of the product of two multilinear functions' derivatives, along the axes `left` and `right`."""
    product = sp.identity(1)
    for axis, nodes in enumerate(axes):
        widths = np.diff(nodes)
        shape = (len(widths), len(nodes))
        slope = sp.diags(1 / widths) @ sp.diags([-1.0, 1.0], [0, 1], shape)
        middle = sp.diags([0.5, 0.5], [0, 1], shape)
        factor = (slope if axis == left else middle).T @ sp.diags(widths) @ (slope if axis == right else middle)
        if axis not in (left, right):  # what the midpoint rule misses
            factor = factor + slope.T @ sp.diags(widths**3 / 12) @ slope
        product = sp.kron(product, factor, "csr")
    return product


def diffusion(axes: Axes, tensor: np.ndarray | None = None) -> Matrix:
    weights = np.eye(len(axes)) if tensor is None else tensor
    return sum(weights[i, j] * integral(axes, i, j) for i, j in zip(*np.nonzero(weights), strict=True))


def without(a: Matrix, fixed: np.ndarray) -> Matrix:
    free = np.flatnonzero(~fixed.ravel())
    return sp.csr_matrix(a)[free][:, free]


def on_boundary(shape: Sequence[int]) -> np.ndarray:
    return np.pad(np.zeros([size - 2 for size in shape], bool), 1, constant_values=True)


def on_first_face(axes: Axes) -> np.ndarray:
    return np.asarray(np.indices([len(nodes) for nodes in axes])[0] == 0)


def boundary_layer(rows: int) -> Matrix:
    """Bilinear elements whose heights grow by a factor of 10,000 across a square."""
    cells = round(rows**0.5)
    heights = np.cumsum([0, *np.geomspace(1, 1e4, cells)])
    axes = [np.linspace(0, 1, cells + 1), heights / heights[-1]]
    return without(diffusion(axes), on_first_face(axes))


def thin_plate(rows: int) -> Matrix:
    """Trilinear elements that are 40 times as wide as they are thick."""
    cells = round((2.5 * rows) ** (1 / 3))
    axes = [*[np.linspace(0, 1, cells + 1)] * 2, np.linspace(0, 0.01, int(0.4 * cells) + 1)]
    return without(diffusion(axes), on_first_face(axes))


def rotated(rows: int) -> Matrix:
    """Anisotropy of 1,000, at 30 degrees to the grid."""
    nodes = round(rows**0.5) + 1
    turn = np.array([[3**0.5, -1], [1, 3**0.5]]) / 2
    a = diffusion([np.linspace(0, 1, nodes)] * 2, turn @ np.diag([1, 1e-3]) @ turn.T)
    return without(a, on_boundary([nodes, nodes]))


def tets(rows: int) -> Matrix:
    """Linear elements on a grid with displaced nodes, whose cubes are cut into six. The rows are in random order."""
    side, random = round(rows ** (1 / 3)) + 2, np.random.default_rng(0)
    grid = np.argwhere(np.ones([side] * 3))
    origins = np.flatnonzero((grid < side - 1).all(axis=1))
    points = grid + random.uniform(-0.2, 0.2, grid.shape)
    a = 0
    for x, y, z in itertools.permutations([1, side, side**2]):
        corners = origins[:, None] + [0, x, x + y, x + y + z]
        frames = np.concatenate([points[corners], np.ones((*corners.shape, 1))], axis=2)
        slopes = np.linalg.inv(frames)[:, :3] * np.sqrt(abs(np.linalg.det(frames)) / 6)[:, None, None]
        columns = np.broadcast_to(corners[:, None], slopes.shape).ravel()
        gradient = sp.csr_matrix(
            (slopes.ravel(), columns, np.arange(0, slopes.size + 1, 4)), (3 * len(origins), side**3)
        )
        a = a + gradient.T @ gradient
    inner = without(a, on_boundary([side] * 3))
    order = random.permutation(inner.shape[0])
    return inner[order][:, order]


def beam_axes(rows: int) -> Axes:
    cells = round((rows / 12) ** (1 / 3))
    return [np.linspace(0, 4, 4 * cells + 1), *[np.linspace(0, 1, cells + 1)] * 2]


def elasticity(axes: Axes) -> Matrix:
    """With Poisson's ratio 0.3, and the first face clamped."""
    first, shear = 0.577, 0.385
    a = sp.kron(shear * diffusion(axes), sp.identity(3), "csr")
    for i, j in itertools.product(range(3), repeat=2):
        pair = np.outer(np.eye(3)[i], np.eye(3)[j])
        a = a + sp.kron(integral(axes, i, j), sp.csr_matrix(first * pair + shear * pair.T), "csr")
    return without(a, np.repeat(on_first_face(axes), 3))


def free_nodes(axes: Axes) -> np.ndarray:
    along, *across = axes
    return np.array(list(itertools.product(along[1:], *across)))


def beam(rows: int) -> Matrix:
    """A beam of 4 by 1 by 1."""
    return elasticity(beam_axes(rows))


def beam_coordinates(rows: int) -> np.ndarray:
    return free_nodes(beam_axes(rows))


CASES: dict[str, Callable[[int], Matrix]] = {
    case.__name__.replace("_", "-"): case for case in (boundary_layer, thin_plate, rotated, tets, beam)
}


def write(folder: Path, name: str, rows: int) -> None:
    a = sp.csr_matrix(CASES[name](rows))
    a.sort_indices()
    integers = np.concatenate([[1211216, *a.shape, a.nnz], np.diff(a.indptr), a.indices], dtype=">i4", casting="unsafe")
    (folder / f"{name}.bin").write_bytes(integers.tobytes() + a.data.astype(">f8").tobytes())
    b = np.random.default_rng(2).standard_normal(a.shape[0])
    if name == "beam":
        b = -1.0 * (np.arange(a.shape[0]) % 3 == 2)  # its own weight
        scipy.io.mmwrite(folder / "beam_xyz.mtx", beam_coordinates(rows))
    scipy.io.mmwrite(folder / f"{name}_b.mtx", b[:, None])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or sys.argv[1].startswith("-") or not all(map(str.isdecimal, sys.argv[2:])):
        sys.exit(__doc__)
    target = Path(sys.argv[1])
    if target.exists() and any(target.iterdir()):
        sys.exit(f"{target} is not empty")
    target.mkdir(parents=True, exist_ok=True)
    for each in CASES:
        write(target, each, int(sys.argv[2]) if sys.argv[2:] else 2_000_000)
