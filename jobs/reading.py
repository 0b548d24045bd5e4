#!/usr/bin/env python3
"""Shows how time and memory grow with the size of a matrix file, and prints a Markdown table. Needs SciPy.

The matrices have the 7-point pattern and random values of 17 digits. Each has ten times the entries of the one before.
Reading is measured by a run that a memory limit ends as soon as the matrix is read and checked.
"""

import argparse
import gzip
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

# A process of its own, since a child starts with its parent's peak memory.
METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def matrix(rows: int) -> Any:
    side = round(rows ** (1 / 3))
    rng = np.random.default_rng(1)
    steps = (1, side, side**2)
    links = sp.diags([-rng.uniform(0.5, 1, rows - step) for step in steps], steps)
    links += links.T
    return sp.csr_matrix(links + sp.diags(1e-3 - np.ravel(links.sum(axis=1))))


def write(a: Any, form: str, path: Path) -> None:
    if form == "PETSc binary":
        with path.open("wb") as file:
            for integers in ([1211216, *a.shape, a.nnz], np.diff(a.indptr), a.indices):
                np.asarray(integers, ">i4").tofile(file)
            a.data.astype(">f8").tofile(file)
        return
    if "unsorted" in form:
        a, order = a.tocoo(), np.random.default_rng(2).permutation(a.nnz)
        a = sp.coo_matrix((a.data[order], (a.row[order], a.col[order])))
    with path.open("wb") as file:
        scipy.io.mmwrite(file, a, symmetry="general", precision=17)
    if "gzip" in form:
        with path.open("rb") as plain, gzip.open(path.with_suffix(".gz"), "wb", compresslevel=1) as packed:
            shutil.copyfileobj(plain, packed)
        path.with_suffix(".gz").replace(path)


def measure(command: list[str], status: int, repeats: int) -> str:
    """The least processor seconds, and the largest rank's megabytes, as two cells."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, "-c", METER, *command], capture_output=True, text=True, check=True)
        returned, seconds, kibibytes = map(float, done.stdout.split())
        if returned != status:
            sys.exit(done.stderr)
        runs.append((seconds, kibibytes))
    seconds, kibibytes = min(runs)
    return f"{seconds:.2f} | {kibibytes * 1024e-6:,.0f}"


def main() -> None:
    forms = ["Matrix Market", "Matrix Market, unsorted", "Matrix Market, gzip", "PETSc binary"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--command", default="amgscale", help="the program; behind a launcher, only the whole run is fully counted"
    )
    parser.add_argument("--rows", type=int, default=4_000_000, help="of the largest matrix; its text takes 1 GB")
    parser.add_argument("--format", choices=forms, action="append", help="all of them by default")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Format | Entries | File, MB | Reading, s | MB | Whole run, s | MB |\n|---|" + 6 * "--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix")
        solve = [*shlex.split(arguments.command), "solve", f"--matrix={path}", "--backend=cpu", "--solves=1"]
        for form in arguments.format or forms:
            for share in (100, 10, 1):
                a = matrix(arguments.rows // share)
                write(a, form, path)
                read = measure([*solve, "--memory-limit=0.1"], 4, arguments.repeats)
                whole = measure(solve, 0, arguments.repeats)
                sizes = f"{form} | {a.nnz:,} | {path.stat().st_size / 1e6:,.1f}"
                print(f"| {sizes} | {read} | {whole} |", flush=True)


if __name__ == "__main__":
    main()
