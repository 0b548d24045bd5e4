#!/usr/bin/env python3
"""Shows how time and memory grow with the size of a matrix file, and prints a Markdown table. Needs SciPy.

The matrices have the 7-point pattern and random values of 17 digits. Each has ten times the entries of the one before.
"""

import argparse
import gzip
import json
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp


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


def measure(command: list[str], path: Path, repeats: int) -> tuple[float, float, float]:
    """The least seconds of reading and of the whole command, and the largest rank's bytes."""
    runs = []
    for _ in range(repeats):
        began = time.perf_counter()
        words = [*command, "solve", f"--matrix={path}", "--backend=cpu", "--solves=1", "--json"]
        summary = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)
        runs.append((summary["read_seconds"], time.perf_counter() - began, summary["peak_host_bytes"]))
    read, whole, peak = map(min, zip(*runs, strict=True))
    return read, whole, peak


def main() -> None:
    forms = ["Matrix Market", "Matrix Market, unsorted", "Matrix Market, gzip", "PETSc binary"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--command", default="amgscale", help="such as 'mpirun -n 2 build/release/amgscale'")
    parser.add_argument("--rows", type=int, default=4_000_000, help="of the largest matrix; its text takes 1 GB")
    parser.add_argument("--format", choices=forms, action="append", help="all of them by default")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Format | Entries | File, MB | Reading, s | Whole run, s | Peak memory, MB |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix")
        for form in arguments.format or forms:
            for share in (100, 10, 1):
                a = matrix(arguments.rows // share)
                write(a, form, path)
                read, whole, peak = measure(shlex.split(arguments.command), path, arguments.repeats)
                sizes = f"{form} | {a.nnz:,} | {path.stat().st_size / 1e6:,.1f}"
                print(f"| {sizes} | {read:.3g} | {whole:.3g} | {peak / 1e6:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
