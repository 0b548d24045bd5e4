#!/usr/bin/env python3
"""Shows how work and processor time grow with the rows of a random graph, for the table in docs/performance.md.

    AMGSCALE_LIBRARY=build/release/libamgscale.so PYTHONPATH=analysis jobs/graph_growth.py 20000 200000 2000000

It runs on one CPU rank, and needs NumPy and SciPy. A bare product with the same matrix shows what the caches cost.
"""

import argparse
import functools
import time
from collections.abc import Callable
from typing import Any

import amgscale
import numpy as np
import scipy.sparse as sp

Matrix = Any  # one of SciPy's sparse matrices


def grounded_laplacian(first: np.ndarray, second: np.ndarray) -> Matrix:
    """Of the graph with these links, each counted once. Its first node is left out."""
    nodes = max(first.max(), second.max()) + 1
    links = sp.csr_matrix((1.0 * (first != second), (first, second)), (nodes, nodes))
    links = (links + links.T > 0).astype(float)
    return sp.csr_matrix(sp.diags(np.ravel(links.sum(axis=1))) - links)[1:, 1:]


def uniform(rows: int) -> Matrix:
    """Erdos and Renyi's graph with four links a node, and a path that connects all nodes."""
    random = np.random.default_rng(1)
    path = random.permutation(rows + 1)
    first, second = random.integers(rows + 1, size=(2, 4 * (rows + 1)))
    return grounded_laplacian(np.append(path[:-1], first), np.append(path[1:], second))


def power_law(rows: int) -> Matrix:
    """Each node makes three links. Each leads to a random end of an earlier node's link."""
    new = np.repeat(np.arange(1, rows + 1), 3)
    link, end = np.divmod((np.random.default_rng(1).random(len(new)) * 6 * (new - 1)).astype(int), 2)
    old = np.where(new == 1, 0, np.where(end, -1, new[link]))
    while (waiting := np.flatnonzero(old < 0)).size:
        old[waiting] = old[link[waiting]]
    return grounded_laplacian(new, old)


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def measure(a: Matrix) -> dict[str, float]:
    """All but the iterations are for one entry of A. The set-up is a warm one."""
    b, repeats = np.ones(a.shape[0]), max(1, min(9, 10_000_000 // a.nnz))
    with amgscale.Solver(a, backend="cpu") as solver:
        found = {}
        for phase, work in (("setup", solver.setup), ("solve", functools.partial(solver.solve, b))):
            found[f"{phase} ns"] = 1e9 * least_seconds(work, repeats)
            found[f"{phase} flops"] = solver.number(f"counters/{phase}/flops")
            found[f"{phase} bytes"] = solver.number(f"counters/{phase}/model_bytes")
        found["product ns"] = 1e9 * least_seconds(lambda: a @ b, 5 * repeats)
        return {"iterations": solver.iterations} | {name: value / a.nnz for name, value in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="+", type=int, metavar="ROWS")
    sizes = parser.parse_args().sizes
    for graph in (uniform, power_law):
        for rows in sizes:
            figures = ", ".join(f"{name} {value:.4g}" for name, value in measure(graph(rows)).items())
            print(f"{graph.__name__}, {rows:,} rows: {figures}", flush=True)


if __name__ == "__main__":
    main()
